"""A Lab to break, and an agent that knows what really passed on each call."""

import io
from contextlib import contextmanager, suppress

import httpx
import psutil
import soundfile
from anyio.from_thread import start_blocking_portal

from calls.audio.pcm import FRAME_S
from tests.calls.lockstep import tone
from tests.calls.stand_in_agent import FixedDelayAgent
from tests.support.lab import Lab
from tests.support.waiting import wait_until

PREPARE = """
from calls.models import Scenario
from voicelab.first_run import prepare_home
from voicelab.profiles.editing import put_profile
workspace, _ = prepare_home()
put_profile(workspace, "workspace", "", {"greeting": "Hello.", "max_reply_tokens": 16})
question, silence = {"text": "Where is the shop?"}, {"action": "stay_silent", "after_ms": 120_000}
for name, steps in (("short", [question]), ("medium", [question] * 3), ("endless", [question, silence])):
    scenario = Scenario.objects.create(workspace=workspace, name=name)
    for step in steps:
        scenario.steps.create(workspace=workspace, **step)
"""


class BreakableLab(Lab):
    """`voicelab up`, with the scenarios `short`, `medium` and `endless`."""

    def __enter__(self):
        self.start()
        for demo_call in self.api.get("/api/calls/").json()["results"]:
            self.hang_up(demo_call["id"])
        self.shell(PREPARE)
        return self

    def shell(self, code):
        return self.run("shell", "--no-imports", "-c", code).stdout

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

    def kill(self, *words):
        """Kill a supervised process, and the processes of its pool, with no chance to clean up."""
        child = self.child(*words)
        for process in [*child.children(recursive=True), child]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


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

    @contextmanager
    def in_thread(self):
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(self.serving()) as self.url:
            yield self
