"""The scripted line: a caller's real audio, in 20 ms frames at real-time pace."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from itertools import count

from calls.audio.clock import Clock
from calls.audio.pcm import FRAME_S, FRAME_SAMPLES, Audio
from calls.audio.playback import Piece, Playback
from calls.events import ClockLagged, Event
from calls.lines.base import Frame, Line
from calls.lines.caller import ScriptedCaller
from calls.lines.conditions import PoorLine
from calls.lines.script import Script

NOTABLE_LAG_S = 0.1


class ScriptedLine(Line):
    def __init__(self, script: Script, rehearse: Callable[[Script], Awaitable[list[Audio]]], clock: Clock) -> None:
        """`rehearse` gives the audio of each step."""
        self._script, self._rehearse, self._clock = script, rehearse, clock
        self._poor_line = PoorLine(script.condition)
        self._playback = Playback()
        self._utterances: list[Audio] = []

    async def prepare(self) -> None:
        self._utterances = [self._poor_line.coloured(audio) for audio in await self._rehearse(self._script)]

    def play(self, audio: Audio) -> Piece:
        # Stamped by the clock and not by the frames, so that catching up after a stall cannot make a reply look early.
        return self._playback.push(audio, ready_s=self._clock.now_s)

    def clear(self) -> None:
        self._playback.clear()

    async def traffic(self) -> AsyncGenerator[Frame | Event]:
        caller = ScriptedCaller(self._script.steps, self._utterances)
        self._clock.start()
        was_late = False
        for index in count():
            from_s = index * FRAME_S
            # A frame is delivered once it has been spoken.
            await self._clock.until(from_s + FRAME_S)
            lag_s = self._clock.now_s - from_s - FRAME_S
            if lag_s > NOTABLE_LAG_S and not was_late:
                yield ClockLagged(at_s=round(from_s, 3), lag_ms=round(lag_s * 1000))
            was_late = lag_s > NOTABLE_LAG_S
            voice = self._playback.pull(FRAME_SAMPLES, from_s)
            spoken = caller.next_frame(voice)
            while caller.events:
                yield caller.events.pop(0)
            if spoken is None:
                return
            yield Frame(self._poor_line.carry(spoken, voice), voice)
