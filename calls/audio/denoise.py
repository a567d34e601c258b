"""Streaming suppression of steady noise: a Wiener filter over a tracked noise spectrum. It delays audio by 10 ms."""

from collections import deque

import numpy as np

from voicelab.audio.pcm import Audio, gain, silence

HOP_SAMPLES = 160
WINDOW = np.sqrt(np.hanning(2 * HOP_SAMPLES + 1)[:-1]).astype(np.float32)
NOISE_MEMORY_HOPS = 150
# The minimum of a smoothed noise spectrum lies about this far under its mean.
MINIMUM_BIAS = 2.5
DEEPEST_CUT = gain(-20)


class Denoiser:
    def __init__(self) -> None:
        self._unread = silence(HOP_SAMPLES)
        self._overlap = silence(HOP_SAMPLES)
        self._smoothed: deque[Audio] = deque(maxlen=NOISE_MEMORY_HOPS)
        self._clean_power = silence(HOP_SAMPLES + 1)

    def clean(self, audio: Audio) -> Audio:
        self._unread = np.concatenate([self._unread, audio])
        hops = [silence(0)]
        while len(self._unread) >= len(WINDOW):
            filtered = self._filter(self._unread[: len(WINDOW)])
            hops.append(self._overlap + filtered[:HOP_SAMPLES])
            self._overlap, self._unread = filtered[HOP_SAMPLES:], self._unread[HOP_SAMPLES:]
        return np.concatenate(hops)

    def _filter(self, block: Audio) -> Audio:
        spectrum = np.fft.rfft(block * WINDOW)
        power = (np.abs(spectrum) ** 2).astype(np.float32)
        self._smoothed.append(0.9 * self._smoothed[-1] + 0.1 * power if self._smoothed else power)
        noise = MINIMUM_BIAS * np.min(self._smoothed, axis=0) + 1e-12
        # Ephraim and Malah's decision-directed estimate, which avoids "musical" residue.
        speech_to_noise = 0.95 * self._clean_power / noise + 0.05 * np.maximum(power / noise - 1, 0)
        kept = np.maximum(speech_to_noise / (1 + speech_to_noise), DEEPEST_CUT)
        self._clean_power = kept**2 * power
        return np.asarray(np.fft.irfft(spectrum * kept) * WINDOW, np.float32)
