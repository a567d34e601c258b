"""Which frames of a track hold a sound of their own, above its background."""

from dataclasses import dataclass

import numpy as np

from reviews.listening import noise
from reviews.listening.frames import SILENCE, Flags, even_parts, frames, moving_max, moving_mean, quantile, ratio
from reviews.listening.track import FULL_SCALE, Floats, Track

_BLOCK_FRAMES = frames(40)
# Speech never holds a level for this long without a dip; background does.
_STEADY_FRAMES = frames(1.5)
_OVER_FLOOR_DB = 4
# Against the speaker's level. The background's dips are measured, and its swells are some 10 dB higher.
_NOISY_DB = -45
_APART_FRAMES, _APART_DB, _SWELL_SHARE, _OVER_SWELL_DB = frames(0.3), -30, 0.85, 2
_PEAK_REACH_FRAMES = frames(1.5)


@dataclass(frozen=True)
class Levels:
    power: Floats
    # The highest power nearby.
    peak: Floats
    # What a sound must rise above: the background, and what is left of any echo.
    floor: Floats
    audible: Flags
    # Frames where the background is loud enough to hide the ends of words.
    noisy: Flags
    # The power of a stressed syllable.
    speaking: float


def frame_power(track: Track, start: int = 0, stop: int | None = None) -> Floats:
    """The power of each whole frame from `start` to `stop`, less any constant offset."""
    size = track.frame_samples
    samples = track.samples[: len(track.samples) // size * size].reshape(-1, size)[start:stop]
    power = np.empty(len(samples), np.float32)
    for first, last in even_parts(0, len(samples), frames(10)):
        block = samples[first:last].astype(np.float32)
        power[first:last] = np.einsum("ij,ij->i", block, block) - np.einsum("ij->i", block) ** 2 / size
    return np.asarray(np.maximum(power, 0) / (size * FULL_SCALE**2) + SILENCE, np.float32)


def measure(track: Track, power: Floats, echo_left: Floats) -> Levels:
    smooth = moving_mean(power, 2)
    lowest = -moving_max(-smooth, _STEADY_FRAMES, _STEADY_FRAMES)
    background = moving_max(lowest, _STEADY_FRAMES, _STEADY_FRAMES)
    audible = power > np.maximum(background * ratio(_OVER_FLOOR_DB), echo_left)
    prominent = audible & (power > background * ratio(12))
    speaking = quantile(power[prominent], 0.95) if prominent.any() else float(power.max())

    apart = moving_max(power, _APART_FRAMES, _APART_FRAMES) < speaking * ratio(_APART_DB)
    noisy = np.zeros(len(power), bool)
    for start, stop in even_parts(0, len(power), _BLOCK_FRAMES):
        block = slice(start, stop)
        usual = quantile(background[block], 0.5)
        if usual < max(speaking * ratio(_NOISY_DB), 10 * SILENCE):
            if apart[block].sum() > _STEADY_FRAMES:
                # Faint ambience hides no word, but its swells must not pass for the fade of one.
                swell = min(quantile(power[block][apart[block]], _SWELL_SHARE), speaking * ratio(_NOISY_DB + 5))
                audible[block] &= power[block] > swell * ratio(_OVER_SWELL_DB)
            continue
        found = noise.stand_out(track, start, power[block], usual, speaking)
        if found is not None:
            audible[block] = found.audible & (power[block] > echo_left[block])
            background[block], noisy[block] = found.noise_power, True
    peak = moving_max(power, _PEAK_REACH_FRAMES, _PEAK_REACH_FRAMES)
    return Levels(power, peak, np.maximum(background, echo_left), audible, noisy, speaking)
