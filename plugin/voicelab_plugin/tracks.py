"""A call's two sides as WAV files on one clock, which is the caller's audio."""

import struct
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

# A longer gap in the caller's audio is a muted microphone or a lost link; a shorter one is made up by what follows.
LOST_AUDIO_S = 1.0
# The agent's frames follow one another unless they are this far apart.
NEW_SPEECH_S = 0.1
LONGEST_RECORDING_S = 2 * 3600
SAMPLE_BYTES = 2
# The wave module cannot seek, and a long silence would then be one long write on the agent's loop.
WAV_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")


class Track:
    def __init__(self, path: Callable[[], Path]) -> None:
        self.path, self.end_s = path, 0.0
        self._file: BinaryIO | None = None
        self._rate_hz = 16_000

    def add(self, pcm: bytes, rate_hz: int, channels: int, at_s: float, *, keep: bool) -> None:
        self.end_s = at_s + len(pcm) / (SAMPLE_BYTES * channels * rate_hz)
        if keep and self.end_s <= LONGEST_RECORDING_S:
            self._rate_hz, self._file = rate_hz, self._file or self.path().open("wb")
            self._file.seek(WAV_HEADER.size + round(at_s * rate_hz) * SAMPLE_BYTES)
            self._file.write(memoryview(pcm).cast("h")[::channels].tobytes())

    def close(self, length_s: float) -> Path:
        size = round(min(length_s, LONGEST_RECORDING_S) * self._rate_hz) * SAMPLE_BYTES
        layout = (1, 1, self._rate_hz, self._rate_hz * SAMPLE_BYTES, SAMPLE_BYTES, 8 * SAMPLE_BYTES)
        with self._file or self.path().open("wb") as file:
            file.truncate(WAV_HEADER.size + size)
            file.seek(0)
            file.write(
                WAV_HEADER.pack(b"RIFF", WAV_HEADER.size - 8 + size, b"WAVE", b"fmt ", 16, *layout, b"data", size)
            )
        return self.path()

    def discard(self) -> None:
        if self._file:
            self._file.close()


class Tracks:
    def __init__(self, file: Callable[[str], Path], clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._began = clock, clock()
        self.caller, self._agent = Track(lambda: file("caller.wav")), Track(lambda: file("agent.wav"))

    def now_s(self) -> float:
        return self._clock() - self._began

    def add_caller(self, pcm: bytes, rate_hz: int, channels: int, *, keep: bool) -> None:
        now_s, length_s = self.now_s(), len(pcm) / (SAMPLE_BYTES * channels * rate_hz)
        is_after_gap = not self.caller.end_s or now_s - self.caller.end_s > LOST_AUDIO_S
        at_s = max(0.0, now_s - length_s) if is_after_gap else self.caller.end_s
        self.caller.add(pcm, rate_hz, channels, at_s, keep=keep)
        # Audio cannot arrive before it is spoken, so a backlog that comes at once moves the clock on.
        self._began -= max(0.0, self.caller.end_s - now_s)

    def add_agent(self, pcm: bytes, rate_hz: int, channels: int, *, keep: bool) -> None:
        now_s, end_s = self.now_s(), self._agent.end_s
        self._agent.add(pcm, rate_hz, channels, now_s if now_s - end_s > NEW_SPEECH_S else end_s, keep=keep)

    def close(self, *, keep: bool) -> list[Path]:
        tracks = (self.caller, self._agent)
        if keep and self.caller.end_s:
            return [track.close(max(self.caller.end_s, self._agent.end_s)) for track in tracks]
        for track in tracks:
            track.discard()
        return []
