"""One side's audio in memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voicelab.audio.pcm import RATE_HZ
from voicelab.audio.resampling import resample

Floats = NDArray[np.float32]

FULL_SCALE = 32768
WIDE_RATE = RATE_HZ
NARROW_RATE = 8_000
FRAME_S = 0.01


@dataclass(frozen=True)
class Track:
    """Held as 16-bit samples, at 8 kHz if the source was no wider: an hour takes at most 115 MB."""

    samples: NDArray[np.int16]
    rate: int
    # The silence added to one file of a pair, to make it as long as the other.
    padded_s: float = 0.0
    # The stretches of the recording that could not be decoded.
    damaged_s: tuple[tuple[float, float], ...] = ()

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate

    @property
    def frame_samples(self) -> int:
        return round(self.rate * FRAME_S)

    def read(self, start: int, stop: int) -> Floats:
        """Samples `start` to `stop`, with silence beyond the ends of the track."""
        audio = np.zeros(stop - start, np.float32)
        held = self.samples[max(start, 0) : max(stop, 0)]
        lead = max(-start, 0)
        np.multiply(held, np.float32(1 / FULL_SCALE), out=audio[lead : lead + len(held)])
        return audio

    def clip(self, start_s: float, end_s: float) -> Floats:
        """A stretch at 16 kHz, as the speech models want it."""
        audio = self.read(round(start_s * self.rate), round(end_s * self.rate))
        return audio if self.rate == WIDE_RATE else resample(audio, self.rate, WIDE_RATE)
