"""Calls on the real engine and real models, under a clock that stands still while a model works.

Times are then exact however busy the machine is, and a minute's call takes a second or two.
"""

import asyncio
from dataclasses import dataclass, field
from uuid import uuid4

import numpy as np

from calls.assistant.assistant import Assistant
from calls.engines.cascade.engine import CascadeEngine
from calls.record.snapshotting import take_snapshot
from calls.scenarios.rehearsal import rehearse
from calls.scenarios.script import Action, LineCondition, Script, ScriptStep
from calls.session.runner import Runner
from calls.transports.scripted import ScriptedTransport
from voicelab.audio.pcm import RATE_HZ, samples
from voicelab.inference.servers import endpoints_for
from voicelab.inference.speech import Transcript

LONG_GREETING = (
    "Welcome to the bike shop where we mend and rent and sell bikes of every kind "
    "and where you can always find somebody who is glad to help you with anything at all."
)


def say(text, **fields):
    return ScriptStep(text=text, **fields)


def step(action, text="", after_ms=0):
    return ScriptStep(action=Action(action), text=text, after_ms=after_ms)


def tone(duration_s, hz=440):
    return (0.1 * np.sin(2 * np.pi * hz * np.arange(samples(duration_s)) / RATE_HZ)).astype(np.float32)


def sounds_s(track, apart_s):
    """The (start, end) of each run of sound, read from the samples alone."""
    audible = np.flatnonzero(np.abs(track) > 0.01) / RATE_HZ
    runs = np.split(audible, np.flatnonzero(np.diff(audible) > apart_s) + 1)
    return [(run[0], run[-1]) for run in runs if len(run)]


class WatchedAssistant(Assistant):
    """Knows when a model is at work, and keeps what was asked of each."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.asked = []
        self.spoken = []
        self.clips = []
        self.turns = []
        self._requests = 0
        self._held_at_tools = set()
        self.warm = self._counted(self.warm, [])
        self.speech.speak = self._counted(self.speech.speak, self.spoken)
        self.speech.transcribe = self._counted(self.speech.transcribe, self.clips)

    @property
    def is_busy(self):
        return self._requests or any(not turn.task.done() and turn not in self._held_at_tools for turn in self.turns)

    def begin(self, text, history, **options):
        self.asked.append({"text": text, "history": list(history), **options})
        turn = super().begin(text, history, **options)
        run_tools = turn._run_tools

        async def while_the_clock_runs(calls):
            """A held turn's tools wait for the end of the caller's turn, which only the clock can bring."""
            self._held_at_tools.add(turn)
            await turn._released.wait()
            self._held_at_tools.remove(turn)
            await run_tools(calls)

        turn._run_tools = while_the_clock_runs
        self.turns.append(turn)
        return turn

    def _counted(self, request, log):
        async def counted(*args, **kwargs):
            log.append((*args, kwargs))
            self._requests += 1
            try:
                return await request(*args, **kwargs)
            finally:
                self._requests -= 1

        return counted


class LockstepClock:
    def __init__(self, is_busy=lambda: False):
        self.now_s = 0.0
        self._is_busy = is_busy

    def start(self):
        pass

    async def until(self, due_s):
        calm_passes = busy_passes = 0
        while calm_passes < 4:
            await asyncio.sleep(0)
            calm_passes += 1
            if self._is_busy():
                calm_passes, busy_passes = 0, busy_passes + 1
                await asyncio.sleep(0.005 if busy_passes > 10 else 0)
        self.now_s = due_s


@dataclass
class Tape:
    frames: list = field(default_factory=list)
    events: list = field(default_factory=list)
    assistant: WatchedAssistant | None = None

    def record(self, frame):
        self.frames.append(frame)

    def note(self, event):
        self.events.append(event)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def track(self, side):
        return np.concatenate([getattr(frame, side) for frame in self.frames])

    def sounds_s(self, side, apart_s):
        return sounds_s(self.track(side), apart_s)


def hears(text, language=None):
    """Fixes the transcript, where a test is about what the engine does with it."""

    def prepare(assistant):
        async def transcribe(audio, pinned):
            assistant.clips.append((audio, pinned))
            return Transcript(text, language)

        assistant.speech.transcribe = transcribe

    return prepare


def spoken(workspace, *steps):
    """The audio of each step."""
    return asyncio.run(rehearse(endpoints_for(workspace.pk), Script(name="test", steps=steps)))


def lockstep_call(
    workspace, *steps, condition=None, contact=None, prepare=lambda assistant: None, guesses=False, audio=(), **settings
):
    """`audio` is that of each step, in place of its synthesised text."""
    tape = Tape()
    tape.snapshot = take_snapshot(workspace, contact=contact, overrides={"max_reply_tokens": 16, **settings})
    assistant = tape.assistant = WatchedAssistant(workspace.pk, tape.snapshot, conversation_id=uuid4())
    prepare(assistant)
    script = Script(name="test", steps=steps, condition=condition or LineCondition())
    clock = LockstepClock(lambda: assistant.is_busy)

    endpoints = endpoints_for(workspace.pk)

    async def utterances(script):
        return list(audio) or await rehearse(endpoints, script)

    line = ScriptedTransport(script, utterances, clock)

    async def hold():
        return await Runner(
            line, CascadeEngine(assistant, tape.snapshot, guesses_are_free=guesses), tape.snapshot, tape
        ).run()

    tape.ended = asyncio.run(hold())
    assert tape.ended.by != "fault", tape.ended.reason
    return tape
