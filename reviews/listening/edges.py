"""Place the start and end of a sound to the millisecond."""

import numpy as np

from reviews.listening.frames import Run, decibels, ratio
from reviews.listening.heard import Span
from reviews.listening.levels import Levels
from reviews.listening.track import FRAME_S, Track

# A rise or fade is followed down to this far below the peak, but only briefly: a room or a breath lasts longer.
_FAINTEST_DB = -50
_RISE_FRAMES, _FADE_FRAMES = 14, 12
# Words fade by about this much a second, and start five times as fast.
_FADE_DB_PER_S = 250
_LONGEST_HIDDEN_FADE_S = 0.07
_HIDDEN_RISE_SHARE = 0.2
_FRAME_MS = round(FRAME_S * 1000)


def place_edges(track: Track, levels: Levels, run: Run) -> Span:
    first, last = run[0], run[1] - 1
    if levels.noisy[first]:
        start_s = first * FRAME_S - _hidden_fade_s(levels, first) * _HIDDEN_RISE_SHARE
    else:
        start_s = _crossings_s(track, levels, _follow(levels, first, -1, _RISE_FRAMES))[0]
    if levels.noisy[last]:
        end_s = (last + 1) * FRAME_S + _hidden_fade_s(levels, last)
    else:
        end_s = _crossings_s(track, levels, _follow(levels, last, 1, _FADE_FRAMES))[1]
    return round(max(start_s, 0), 3), round(min(max(end_s, start_s + 0.001), track.duration_s), 3)


def _hidden_fade_s(levels: Levels, frame: int) -> float:
    """How long a word most likely goes on fading after it has sunk into the noise."""
    hidden_db = decibels(levels.floor[frame] / levels.peak[frame]) - _FAINTEST_DB
    return min(max(hidden_db, 0) / _FADE_DB_PER_S, _LONGEST_HIDDEN_FADE_S)


def _follow(levels: Levels, frame: int, step: int, most: int) -> int:
    """The furthest frame in the direction of `step` that the sound reaches without a break."""
    faintest = levels.peak[frame] * ratio(_FAINTEST_DB)
    for _ in range(most):
        ahead = frame + step
        if not (0 <= ahead < len(levels.power) and levels.audible[ahead] and levels.power[ahead] > faintest):
            break
        frame = ahead
    return frame


def _crossings_s(track: Track, levels: Levels, frame: int) -> Span:
    """The first and last millisecond of sound in a frame and its two neighbours."""
    size = track.frame_samples
    audio = track.read((frame - 1) * size, (frame + 2) * size).reshape(3 * _FRAME_MS, -1)
    means = audio.sum(axis=1) / audio.shape[1]
    # The median of the means is any constant offset, which a sudden edge does not disturb.
    audio -= np.sort(means)[len(means) // 2]
    threshold = max(levels.peak[frame] * ratio(_FAINTEST_DB), levels.floor[frame] * ratio(8))
    (over,) = (np.einsum("ij,ij->i", audio, audio) > threshold * audio.shape[1]).nonzero()
    first_ms, last_ms = (int(over[0]), int(over[-1]) + 1) if len(over) else (_FRAME_MS, 2 * _FRAME_MS)
    return (frame - 1) * FRAME_S + first_ms / 1000, (frame - 1) * FRAME_S + last_ms / 1000
