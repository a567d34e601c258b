"""Changes the sample rate of audio in memory, between rates in a simple ratio. Files change theirs as they are decoded.

A short filter of our own, because soxr's streams hold back tens of milliseconds and release them in bursts, and a
line that is being timed must do neither. This one delays by 1.5 ms at most.
"""

import math
from functools import cache

import numpy as np

from voicelab.audio.pcm import Audio, silence

# Each side of the filter's centre, in samples of the lower rate.
REACH = 12
PASSBAND = 0.95


@cache
def _kernel(up: int, down: int) -> Audio:
    step = max(up, down)
    offsets = np.arange(-REACH * step, REACH * step + 1)
    kernel = np.sinc(PASSBAND * offsets / step) * np.kaiser(len(offsets), 6)
    return np.asarray(up * kernel / kernel.sum(), np.float32)


class Resampler:
    def __init__(self, from_hz: int, to_hz: int) -> None:
        common_hz = math.gcd(from_hz, to_hz)
        self._up, self._down = to_hz // common_hz, from_hz // common_hz
        self._kernel = _kernel(self._up, self._down)
        self._past = silence(len(self._kernel) - 1)
        self._phase = 0

    def convert(self, audio: Audio) -> Audio:
        if not len(audio):
            return audio
        stuffed = silence(len(audio) * self._up)
        stuffed[:: self._up] = audio
        extended = np.concatenate([self._past, stuffed])
        converted = np.convolve(extended, self._kernel, "valid")[self._phase :: self._down]
        self._past, self._phase = extended[len(stuffed) :], (self._phase - len(stuffed)) % self._down
        return np.asarray(converted, np.float32)


def resample(audio: Audio, from_hz: int, to_hz: int) -> Audio:
    """A whole clip, with no delay."""
    lower_hz = min(from_hz, to_hz)
    converted = Resampler(from_hz, to_hz).convert(np.pad(audio, (0, REACH * from_hz // lower_hz)))
    return converted[REACH * to_hz // lower_hz :]
