"""Whether a sound is speech."""

import numpy as np

from calls.audio.vad import WINDOW_SAMPLES, SpeechDetector
from reviews.listening.frames import spectra, waveforms, windows
from reviews.listening.track import WIDE_RATE, Floats, Track

# Silero needs to have heard the background first.
_LEAD_S = 0.256
_TRAIL_S = 0.05
_STEP_S = 8 * WINDOW_SAMPLES / WIDE_RATE
# Silero is deaf to faint speech, so every sound is brought to this peak power first.
_PRESENTED_POWER = 0.006

_PITCH_WINDOW_S = 0.04
_LOWEST_PITCH_HZ, _HIGHEST_PITCH_HZ = 70, 330


def speech_chance(track: Track, start_s: float, end_s: float, peak_power: float, enough: float) -> float:
    """Silero's highest opinion of the sound. It stops at `enough`, which for most speech is within a syllable."""
    detector, gain, best = SpeechDetector(), np.float32(np.sqrt(_PRESENTED_POWER / peak_power)), 0.0
    detector.probabilities(track.clip(start_s - _LEAD_S, start_s) * gain)
    at_s = start_s
    while at_s < end_s + _TRAIL_S and best < enough:
        chances = detector.probabilities(track.clip(at_s, at_s + _STEP_S) * gain)
        best, at_s = max(best, float(chances.max(initial=0))), at_s + _STEP_S
    return best


def voiced_share(track: Track, start_s: float, end_s: float) -> float:
    """The share of a sound's energy that repeats at a speaking pitch. Barks are higher, and knocks have none."""
    size = round(track.rate * _PITCH_WINDOW_S)
    audio = track.read(round(start_s * track.rate) - size // 2, round(end_s * track.rate) + size // 2)
    likeness = _autocorrelation(windows(audio - audio.mean(), size, track.frame_samples))
    energy = likeness[:, 0] + 1e-20
    longest = track.rate // _LOWEST_PITCH_HZ
    taper = _autocorrelation(windows(np.ones(size, np.float32), size, size))[0]
    likeness = likeness[:, :longest] / energy[:, None] / (taper[:longest] / taper[0])
    # The peak at lag zero is no period; it ends where the likeness first turns negative.
    likeness[~np.logical_or.accumulate(likeness < 0, axis=1)] = 0
    strength = likeness.max(axis=1)
    period = np.argmax(likeness >= 0.85 * strength[:, None], axis=1)
    voiced = (strength > 0.6) & (period > track.rate / _HIGHEST_PITCH_HZ)
    return float(energy[voiced].sum() / energy.sum())


def _autocorrelation(rows: Floats) -> Floats:
    return waveforms(np.abs(spectra(rows, 2 * rows.shape[1])) ** 2)
