"""The scripted transport: a caller's real audio, in 20 ms frames at real-time pace."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from itertools import count

from calls.audio.clock import Clock
from calls.audio.playback import Piece, Playback
from calls.record.events import Event
from calls.scenarios.caller import ScriptedCaller
from calls.scenarios.conditions import PoorConnection
from calls.scenarios.listening.respondent import Respondent
from calls.scenarios.script import Script
from calls.scenarios.speaking import stored_audio
from calls.transports.base import Frame, Transport
from calls.transports.lag import NOTABLE_LOCAL_LAG_S, LagWatch
from voicelab.audio.pcm import FRAME_S, FRAME_SAMPLES, Audio


class ScriptedTransport(Transport):
    def __init__(
        self,
        script: Script,
        rehearse: Callable[[Script], Awaitable[list[Audio]]],
        clock: Clock,
        respondent: Respondent | None = None,
    ) -> None:
        """`rehearse` gives the audio of each step. A script that listens needs a `respondent`."""
        self._script, self._rehearse, self._clock = script, rehearse, clock
        self._respondent = respondent
        self._playback = Playback()
        self._utterances: list[Audio] = []

    async def prepare(self) -> None:
        condition = self._script.condition
        noise = await stored_audio(condition.noise) if condition.noise else None
        self._poor_line = await asyncio.to_thread(PoorConnection, condition, self._script.repetition, noise)
        if self._respondent:
            await self._respondent.prepare(self._poor_line.coloured)
        self._utterances = [self._poor_line.coloured(audio) for audio in await self._rehearse(self._script)]

    async def close(self) -> None:
        if self._respondent:
            await self._respondent.aclose()

    def play(self, audio: Audio) -> Piece:
        # Stamped by the clock and not by the frames, so that catching up after a stall cannot make a reply look early.
        return self._playback.push(audio, ready_s=self._clock.now_s)

    def clear(self) -> None:
        self._playback.clear()

    async def traffic(self) -> AsyncGenerator[Frame | Event]:
        caller = ScriptedCaller(self._script.steps, self._utterances, self._respondent, self._script.max_turns)
        self._clock.start()
        lag = LagWatch(NOTABLE_LOCAL_LAG_S)
        for index in count():
            from_s = index * FRAME_S
            # A frame is delivered once it has been spoken.
            await self._clock.until(from_s + FRAME_S)
            for slip in lag.fell_behind(from_s + FRAME_S, self._clock.now_s):
                yield slip
            voice = self._playback.pull(FRAME_SAMPLES, from_s)
            spoken = caller.next_frame(voice)
            while caller.events:
                yield caller.events.pop(0)
            if spoken is None:
                return
            yield Frame(self._poor_line.carry(spoken, voice), voice)
