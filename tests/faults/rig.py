"""A Lab to break, and an agent that knows what really passed on each call."""

import io
import os
import signal
from contextlib import contextmanager, suppress

import httpx
import soundfile

from tests.support.lab import Lab
from tests.support.lockstep import tone
from tests.support.stand_in_agent import FixedDelayAgent
from tests.support.waiting import wait_until
from voicelab.audio.pcm import FRAME_S

PREPARE = """
from calls.models import Scenario
from voicelab.profiles.editing import put_profile
put_profile(workspace, "workspace", "", {"greeting": "Hello.", "max_reply_tokens": 16})
question, silence = {"text": "Where is the shop?"}, {"action": "stay_silent", "after_ms": 120_000}
scripts = {
    "short": [question],
    "unhurried": [{**question, "after_ms": 4000}],
    "medium": [question] * 3,
    "talkative": [question] * 30,
    "endless": [question, silence],
}
for name, steps in scripts.items():
    scenario = Scenario.objects.create(workspace=workspace, name=name)
    for step in steps:
        scenario.steps.create(workspace=workspace, **step)
"""


class BreakableLab(Lab):
    """`voicelab up`, idle, with the scenarios of PREPARE."""

    def __enter__(self):
        self.load_demo(then=PREPARE)
        return self.start()

    def end_every_call(self):
        call_ids = [call["id"] for call in self.api.get("/api/calls/").json()["results"]]
        for call_id in call_ids:
            self.hang_up(call_id)
        return list(map(self.reviewed, call_ids))

    def place(self, scenario, agent=None):
        """Gives the call's id. Without `agent`, the Lab's own engine answers."""
        placed = self.pages.post(
            "/lab/place-call/", data={"scenario": scenario, "agent_url": agent.url if agent else ""}
        )
        assert placed.is_redirect, placed.text
        return placed.headers["location"].strip("/").rpartition("/")[2]

    def hang_up(self, call_id):
        self.api.post(f"/api/calls/{call_id}/hang-up/").raise_for_status()

    def call(self, call_id):
        """Empty while the Lab cannot answer."""
        with suppress(httpx.TransportError):
            if (answer := self.api.get(f"/api/calls/{call_id}/")).status_code != 503:
                return answer.raise_for_status().json()
        return {}

    def wait_until_answered(self, call_id):
        wait_until(lambda: self.call(call_id).get("duration_s"), "the call to be answered")

    def reviewed(self, call_id):
        wait_until(lambda: self.call(call_id).get("review"), "the review")
        return self.call(call_id)

    def recorded_s(self, call_id):
        recording = self.api.get(f"/api/calls/{call_id}/recording/").raise_for_status()
        return soundfile.info(io.BytesIO(recording.content)).duration

    def kill(self, word):
        """Kill a supervised process, and the processes of its pool, with no chance to clean up."""
        os.killpg(self.child(word).pid, signal.SIGKILL)

    def frozen(self, word):
        return _stopped(-self.child(word).pid)

    def unsupervised(self):
        """What is killed meanwhile stays dead until afterwards."""
        return _stopped(self.process.pid)


@contextmanager
def _stopped(pid):
    """A negative `pid` names a process group."""
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


class Witness(FixedDelayAgent):
    def __init__(self):
        super().__init__(tone(0.5), delay_ms=400, greets=True)

    def count(self, event):
        return sum(message["event"] == event for message in self.received)

    @property
    def times_dialled(self):
        return self.count("start")

    @property
    def heard_s(self):
        return self.count("media") * FRAME_S

    def wait_to_hear(self, more_s):
        until_s = self.heard_s + more_s
        wait_until(lambda: self.heard_s >= until_s, f"{more_s} s more of the call")
