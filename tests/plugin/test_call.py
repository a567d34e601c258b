"""The part of the plug-in that needs no framework, against a real Lab. The rest is in plugin/tests."""

import asyncio
import json
import threading

import numpy as np
import pytest
import soundfile

from calls.models import Call
from calls.record.records import events_of, open_call
from calls.record.snapshot import Snapshot
from tests.support.far_ends.base import until
from tests.support.lockstep import sounds_s, tone
from voicelab.audio.pcm import to_pcm16
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.tokens import issue_token
from voicelab_plugin import call as calling
from voicelab_plugin import lab as asking
from voicelab_plugin.call import AgentCall
from voicelab_plugin.lab import Lab, LabError
from voicelab_plugin.settings import AgentSetting, apply
from voicelab_plugin.tracks import Tracks


class Bot:
    def __init__(self, lab):
        self.delay_s, self.sent, self.now_s = 3.0, [], 0.0
        self.settings = [AgentSetting("delay", float, lambda: self.delay_s, self._set, "end_silence_ms", 1000)]
        self.call = AgentCall(
            lab, "pipecat", settings=lambda _: self.settings, send=self._send, now_s=lambda: self.now_s
        )
        self.tracks = Tracks(self.call.file, lambda: self.now_s)

    def _set(self, delay_s):
        self.delay_s = delay_s

    async def _send(self, message):
        self.sent.append(message)

    def hold(self, opening=None):
        """The caller speaks for the first second, and the bot in the third. Gives the upload."""

        async def converse():
            self.call.begin(opening)
            await until(lambda: self.sent or self.call._events)
            keep, self.now_s = self.call.wants_audio, 1.0
            self.tracks.add_caller(to_pcm16(tone(1)), 16_000, 1, keep=keep)
            self.now_s = 2.0
            self.tracks.add_agent(to_pcm16(tone(1.5)), 24_000, 1, keep=keep)
            self.call.note("caller_said", 0.0, end_s=1.0, text="Hello")
            await asyncio.sleep(0.01)
            return self.call.end(self.tracks.close(keep=keep))

        return asyncio.run(converse())


@pytest.fixture
def its_lab(live_url, workspace, operator, monkeypatch):
    monkeypatch.setattr(calling, "SETTINGS_WITHIN_S", 60)
    return Lab(live_url, issue_token(workspace, operator), agent="front desk", version="7")


def opening_of(call_id):
    return {"voicelab_call_id": str(call_id), "voicelab_settings": json.dumps({"end_silence_ms": 200})}


def test_a_production_call_takes_the_live_settings_and_is_stored_once_though_an_answer_is_lost(
    its_lab, workspace, monkeypatch
):
    put_profile(workspace, "default", "", {"end_silence_ms": 400})
    request, lost = Lab.request, []

    def lossy(lab, method, path, **content):
        answer = request(lab, method, path, **content)
        if path.endswith("recording/") and not lost:
            lost.append(path)
            raise LabError("lost", may_pass=True)
        return answer

    monkeypatch.setattr(Lab, "request", lossy)
    monkeypatch.setattr(asking, "RETRY_WAITS_S", (0,))
    bot = Bot(its_lab)

    bot.hold().result(120)

    call = Call.objects.get()
    told, said = events_of(call)
    assert (bot.delay_s, told.settings["end_silence_ms"], said.text, bot.sent) == (0.4, 400, "Hello", [])
    assert (call.agent.name, call.agent_version, call.status, len(lost)) == ("front desk", "7", "done", 1)
    with call.recording.open() as file:
        caller, agent = soundfile.read(file, dtype="float32")[0].T
    assert np.array(sounds_s(caller, 0.3) + sounds_s(agent, 0.3)) == pytest.approx(np.array([(0, 1), (2, 3)]), abs=0.01)
    assert not bot.call.file("caller.wav").parent.exists()


@pytest.mark.parametrize("is_running", [True, False])
def test_a_caller_is_taken_for_the_lab_only_while_the_lab_holds_that_call(its_lab, workspace, is_running):
    placed = open_call(workspace, Snapshot(engine="outside"), source=Call.Source.SCRIPTED)
    if not is_running:
        Call.objects.update(status=Call.Status.FAILED)
    bot = Bot(its_lab)

    upload = bot.hold(opening_of(placed.pk))

    assert (bot.delay_s, "Hello" in json.dumps(bot.sent)) == ((0.2, True) if is_running else (3, False))
    assert (upload is None) == is_running
    if upload:
        upload.result(120)
        assert Call.objects.filter(source=Call.Source.EXTERNAL, status="done").count() == 1


def test_with_the_lab_down_the_agent_keeps_its_settings_and_the_upload_gives_up(dead_address, monkeypatch, caplog):
    monkeypatch.setattr(asking, "RETRY_WAITS_S", (0, 0))
    bot = Bot(Lab(dead_address, "token", agent="front desk"))

    bot.hold().result(60)

    assert bot.delay_s == 3
    assert "was not sent to the Lab" in caplog.text
    assert not bot.call.file("caller.wav").parent.exists()


def test_a_slow_lab_holds_nothing_up_and_its_late_settings_are_not_taken(monkeypatch):
    answer_now = threading.Event()

    def slow(lab, method, path, **content):
        answer_now.wait(60)
        return {"id": "1", "snapshot": {"settings": {"end_silence_ms": {"value": 400, "source": "default"}}}}

    monkeypatch.setattr(Lab, "request", slow)
    monkeypatch.setattr(calling, "SETTINGS_WITHIN_S", 0.01)
    bot = Bot(Lab("http://lab.invalid", "token", agent="front desk"))

    upload = bot.hold()

    assert not upload.done()
    answer_now.set()
    upload.result(60)
    assert bot.delay_s == 3


@pytest.mark.parametrize("value", [-1, "fast", True, None, float("nan"), 1e9])
def test_a_value_that_would_harm_the_agent_is_not_applied(value):
    bot = Bot(Lab(url=""))

    assert (apply(bot.settings, {"end_silence_ms": value}), bot.delay_s) == (["end_silence_ms"], 3)
