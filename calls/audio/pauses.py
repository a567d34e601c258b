"""Silence around and inside synthesised speech."""

import numpy as np

from voicelab.audio.pcm import Audio, gain, samples

BLOCK_SAMPLES = 80
AUDIBLE_UNDER_PEAK_DB = 38


def tighten(audio: Audio, longest_pause_s: float, under_peak_db: float = AUDIBLE_UNDER_PEAK_DB) -> Audio:
    """Drop the silence at both ends, and shorten each pause inside to `longest_pause_s`."""
    blocks = audio[: len(audio) - len(audio) % BLOCK_SAMPLES].reshape(-1, BLOCK_SAMPLES)
    loudness = np.sqrt(np.mean(blocks**2, axis=1))
    audible = np.flatnonzero(loudness > loudness.max(initial=0) * gain(-under_peak_db))
    if not len(audible):
        return audio[:0]
    keep = np.zeros(len(blocks), bool)
    keep[audible[0] : audible[-1] + 1] = True
    half_pause = samples(longest_pause_s) // BLOCK_SAMPLES // 2
    for before in np.flatnonzero(np.diff(audible) > 2 * half_pause + 1):
        keep[audible[before] + 1 + half_pause : audible[before + 1] - half_pause] = False
    return blocks[keep].ravel()
