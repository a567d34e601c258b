"""What every engine and every line must do, in one real-time call: greet, give way, answer, and leave a whole record.

A rig holds the call for one pairing and returns it. The tests then read only the stored record.
"""

import asyncio
import json
import time
from contextlib import suppress
from functools import partial
from itertools import count

import numpy as np
import pytest
import soundfile
from websockets.sync.client import connect

from calls.audio.clock import WallClock
from calls.models import Call, Scenario
from calls.record.events import AgentSaid, Ended, TalkedOver
from calls.record.records import events_of
from calls.record.snapshot import Snapshot
from calls.scenarios.caller import ScriptedCaller
from calls.scenarios.rehearsal import rehearse
from calls.scenarios.script import Script
from calls.session.dialling import place_test_call
from calls.session.runner import Runner
from calls.session.sharing import hold_scripted_call
from calls.transports.browser import REPORT
from calls.transports.scripted import ScriptedTransport
from calls.vendors.models import VendorAccount
from tests.calls.vendors.stand_ins import API_KEY, STAND_INS, trust_stand_ins
from tests.support.lockstep import LONG_GREETING, Tape, say, sounds_s, step
from tests.support.stand_in_agent import FixedDelayAgent
from tests.support.twilio_side import connect_account, dial_in
from tests.support.waiting import wait_until
from voicelab.audio.pcm import FRAME_S, FRAME_SAMPLES, RATE_HZ, from_pcm16, silence, to_pcm16
from voicelab.inference.servers import endpoints_for
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.tokens import issue_token

SCRIPT = Script(name="contract", steps=(step("cut_in", "Sorry, could you tell me where it is?", 800),))
SETTINGS = {"greeting": LONG_GREETING, "max_reply_tokens": 8}
GREETING_S = 7


def scripted(workspace, **options):
    scenario = Scenario.objects.create(workspace=workspace, name=SCRIPT.name)
    scenario.steps.create(workspace=workspace, **SCRIPT.steps[0].model_dump(include={"action", "text", "after_ms"}))
    call = place_test_call(workspace, scenario=scenario, **options)
    hold_scripted_call(call.pk)
    return Call.objects.get(pk=call.pk)


def cascade_on_the_scripted_line(workspace, request):
    return scripted(workspace, overrides=SETTINGS)


def cascade_on_twilio(workspace, request):
    url = request.getfixturevalue("settings").PUBLIC_URL = request.getfixturevalue("live_url")
    # Only here does the engine warm up with the caller on the line, which is slow on a busy machine.
    request.getfixturevalue("monkeypatch").setattr("calls.scenarios.caller.GREETING_PATIENCE_S", 60)
    connect_account(workspace)
    put_profile(workspace, "default", "", SETTINGS)
    phone, far_end = ScriptedTransport(SCRIPT, partial(rehearse, endpoints_for(workspace.pk)), WallClock()), Tape()

    async def converse():
        await Runner(phone, dial_in(url), Snapshot(), far_end).run()

    asyncio.run(converse())
    call = closed_call()
    ours, theirs = sounds_s(tracks(call)[1], 0.45), far_end.sounds_s("voice", 0.45)
    assert np.array(ours[:2]) == pytest.approx(np.array(theirs[:2]), abs=0.1), "marks place the agent as it was heard"
    return call


def cascade_on_the_browser_line(workspace, request):
    """The page's part, by its protocol: play what arrives, and report that with each frame of the microphone."""
    url = f"{request.getfixturevalue('live_url').replace('http', 'ws')}/ws/talk/call/"
    headers = {"Authorization": f"Bearer {issue_token(workspace, request.getfixturevalue('operator'))}"}
    put_profile(workspace, "default", "", SETTINGS)
    caller = ScriptedCaller(SCRIPT.steps, asyncio.run(rehearse(endpoints_for(workspace.pk), SCRIPT)))
    position, unplayed = 0, silence(0)
    with connect(url, additional_headers=headers, proxy=None, max_queue=None) as socket:
        while json.loads(socket.recv())["type"] != "answered":
            pass
        for due in count(time.monotonic() + FRAME_S, FRAME_S):
            with suppress(TimeoutError):
                while message := socket.recv(max(0, due - time.monotonic())):
                    if isinstance(message, bytes):
                        unplayed = np.concatenate([unplayed, from_pcm16(message)])
                    else:
                        position, unplayed = json.loads(message)["position"], silence(0)
            played, unplayed = unplayed[:FRAME_SAMPLES], unplayed[FRAME_SAMPLES:]
            if (spoken := caller.next_frame(played)) is None:
                break
            socket.send(REPORT.pack(position, 0, len(played), 0) + to_pcm16(spoken))
            position += len(played)
    return closed_call()


def closed_call():
    return wait_until(lambda: Call.objects.exclude(status__in=Call.OPEN).first(), "the call to be closed")


def long_speech(workspace):
    return asyncio.run(rehearse(endpoints_for(workspace.pk), Script(name="voice", steps=(say(LONG_GREETING),))))[0]


def while_serving(stand_in, hold):
    async def converse():
        async with stand_in.serving() as url:
            return await asyncio.to_thread(hold, url)

    return asyncio.run(converse())


def outside_agent_on_the_scripted_line(workspace, request):
    speech = long_speech(workspace)
    agent = FixedDelayAgent(speech, delay_ms=600, greets=True, reply=speech[:RATE_HZ])
    return while_serving(agent, lambda url: scripted(workspace, agent=url))


def vendor_on_the_scripted_line(engine, workspace, request):
    def hold(url):
        VendorAccount.objects.create(workspace=workspace, vendor=engine, api_key=API_KEY, address=url)
        return scripted(workspace, overrides={"engine": engine})

    trust_stand_ins(request.getfixturevalue("monkeypatch"), request.getfixturevalue("tmp_path"))
    speech = long_speech(workspace)
    return while_serving(STAND_INS[engine]((LONG_GREETING, speech), ("Welcome to", speech[:RATE_HZ])), hold)


RIGS = [
    cascade_on_the_scripted_line,
    cascade_on_twilio,
    cascade_on_the_browser_line,
    outside_agent_on_the_scripted_line,
    *(
        pytest.param(partial(vendor_on_the_scripted_line, name), id=f"{name}_on_the_scripted_line")
        for name in STAND_INS
    ),
]


def tracks(call):
    with call.recording.open() as file:
        audio, rate_hz = soundfile.read(file, dtype="float32")
    assert rate_hz == RATE_HZ
    return audio.T


@pytest.mark.usefixtures("model_server", "transactional_db")
@pytest.mark.parametrize("rig", RIGS)
def test_the_voice_greets_gives_way_and_answers_and_the_record_says_so(workspace, request, rig):
    call = rig(workspace, request)

    assert (call.status, call.failure) == ("done", "")
    caller, voice = tracks(call)
    events = events_of(call)
    [(cut_in_s, caller_end_s)], (greeting, *answer) = sounds_s(caller, 1), sounds_s(voice, 0.45)
    assert greeting[0] < cut_in_s < greeting[1] < greeting[0] + GREETING_S
    assert answer[-1][0] > caller_end_s
    assert events[-1] == Ended(at_s=call.duration_s, by="caller")
    assert len(caller) / RATE_HZ == call.duration_s
    assert not call.parts.exists()
    if call.snapshot["engine"] != "outside":
        said = next(event for event in events if isinstance(event, AgentSaid))
        overlap = next(event for event in events if isinstance(event, TalkedOver))
        assert said.cut_off
        assert LONG_GREETING.startswith(said.text)
        assert said.text != LONG_GREETING
        assert overlap.at_s + overlap.talk_over_s == pytest.approx(greeting[1], abs=0.3)
