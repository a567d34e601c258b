"""Hears a speaker hold one note, as in "um" or "aaand". Transcribers leave that out, and every language has it."""

import numpy as np
from scipy import fft

from voicelab.audio.pcm import RATE_HZ, Audio, gain, samples

WINDOW_SAMPLES, HOP_SAMPLES = samples(0.04), samples(0.01)
PITCH_HZ = (70, 400)
HELD_HOPS = 30
# A held sound trails off for about this long.
FADING_HOPS = 15
AUDIBLE_UNDER_PEAK_DB = 25
VOICED_FROM = 0.6
LEVEL_WITHIN_SEMITONES = 1.2
STEADY_WITHIN_DB = 8


def ends_in_a_drawl(speech: Audio) -> bool:
    tail = speech[-samples(1.2) :]
    if len(tail) < WINDOW_SAMPLES:
        return False
    windows = np.lib.stride_tricks.sliding_window_view(tail, WINDOW_SAMPLES)[::HOP_SAMPLES]
    loudness = windows.std(axis=1)
    audible = np.flatnonzero(loudness > loudness.max() * gain(-AUDIBLE_UNDER_PEAK_DB))
    if not len(audible) or audible[-1] < HELD_HOPS:
        return False
    last = slice(max(0, audible[-1] + 1 - HELD_HOPS - FADING_HOPS), audible[-1] + 1)
    semitones, level_db = (
        np.lib.stride_tricks.sliding_window_view(series, HELD_HOPS)
        for series in (_semitones(windows[last]), 20 * np.log10(loudness[last] + 1e-9))
    )
    is_held = (np.ptp(semitones, axis=1) < LEVEL_WITHIN_SEMITONES) & (np.ptp(level_db, axis=1) < STEADY_WITHIN_DB)
    return bool(is_held.any())


def _semitones(windows: Audio) -> Audio:
    """Each window's pitch by autocorrelation, or NaN where it has none."""
    alike = fft.irfft(np.abs(fft.rfft(windows, 2 * WINDOW_SAMPLES)) ** 2)
    shortest, longest = (RATE_HZ // hz for hz in reversed(PITCH_HZ))
    period = shortest + alike[:, shortest:longest].argmax(axis=1)
    strength = alike[np.arange(len(alike)), period] / (alike[:, 0] * (1 - period / WINDOW_SAMPLES) + 1e-12)
    return np.where(strength > VOICED_FROM, 12 * np.log2(RATE_HZ / period), np.nan).astype(np.float32)
