"""Streams between the Lab's 16 kHz and the telephone's 8 kHz mu-law.

A short filter of our own, because soxr's streams hold back tens of milliseconds and release them in bursts, and a
line that is being timed must do neither. Each direction delays by 1.5 ms.
"""

import numpy as np

from calls.audio.mulaw import from_mulaw, to_mulaw
from calls.audio.pcm import RATE_HZ, Audio, silence

TAPS = 49
CUTOFF_HZ = 3800
_KERNEL = np.sinc(2 * CUTOFF_HZ / RATE_HZ * (np.arange(TAPS) - TAPS // 2)) * np.kaiser(TAPS, 6)
KERNEL = (_KERNEL / _KERNEL.sum()).astype(np.float32)


class _LowPass:
    def __init__(self) -> None:
        self._past = silence(TAPS - 1)

    def _filtered(self, audio: Audio) -> Audio:
        if not len(audio):
            return audio
        extended = np.concatenate([self._past, audio])
        self._past = extended[len(audio) :]
        return np.convolve(extended, KERNEL, "valid")


class PhoneEncoder(_LowPass):
    def encode(self, audio: Audio) -> bytes:
        """An odd sample at the end is padded to a pair."""
        return to_mulaw(self._filtered(np.pad(audio, (0, len(audio) % 2)))[::2])


class PhoneDecoder(_LowPass):
    def decode(self, payload: bytes) -> Audio:
        stuffed = silence(2 * len(payload))
        stuffed[::2] = 2 * from_mulaw(payload)
        return self._filtered(stuffed)
