"""Speech left to itself fades. Playback that is stopped or starved steps from sound to silence."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reviews.listening.frames import SILENCE, decibels, frames
from reviews.listening.heard import Span
from reviews.listening.levels import Levels
from reviews.listening.sounds import Sounds
from reviews.listening.track import FRAME_S, Track

_TICK_S = 0.002
# In ticks. An edge is placed within a codec's smear or a guessed fade, so the step may lie well inside it.
_INSIDE, _OUTSIDE = 65, 3
_SOUND_TICKS, _GUARD_TICKS, _SILENCE_TICKS = (6, 15), 2, (6, 33)

_STEP_DB, _LEAST_STEP_IN_NOISE_DB = 18, 11
# Against the loudest moment nearby. Trimmed recordings and noise gates step too, but only once a word has faded.
_CUT_DB, _ABRUPT_DB, _NEARBY_FRAMES = -16, -26, frames(0.6)
_DROPOUT_S = (0.1, 1.5)
_DROPOUT_STEP_DB, _DROPOUT_DB, _SURE_DROPOUT_DB = 22, -33, -11
# Such a gap now and then may be a splice in a recorded prompt; so many within so long are not.
_SURE_DROPOUTS, _SURE_WITHIN_S = 3, 12.0
_SAME_REPLY_S = 3.5


class Step(NamedTuple):
    depth_db: float
    level_db: float


@dataclass(frozen=True)
class Breaks:
    """See `Heard`."""

    cuts_s: tuple[float, ...]
    abrupt_ends_s: tuple[float, ...]
    dropouts: tuple[Span, ...]


def find_breaks(sounds: Sounds, spans: Sequence[Span]) -> Breaks:
    track, levels = sounds.track, sounds.levels
    falls = {end_s: _step(track, levels, end_s) for _, end_s in spans if end_s < track.duration_s - FRAME_S}
    steep = {end_s: fall for end_s, fall in falls.items() if _is_steep(levels, end_s, fall)}
    gaps = {}
    for (_, end_s), (start_s, _) in pairwise(spans):
        fall = falls.get(end_s)
        if fall and fall.depth_db > _DROPOUT_STEP_DB and _DROPOUT_S[0] <= start_s - end_s <= _DROPOUT_S[1]:
            rise = _step(track, levels, start_s, rising=True)
            if rise.depth_db > _DROPOUT_STEP_DB and (level_db := min(fall.level_db, rise.level_db)) > _DROPOUT_DB:
                gaps[end_s, start_s] = level_db
    ends_s = [end_s for end_s, _ in gaps]
    sure_s = [end_s for (end_s, _), level_db in gaps.items() if level_db > _SURE_DROPOUT_DB]
    is_choppy = any(b - a < _SURE_WITHIN_S for a, b in zip(sure_s, sure_s[_SURE_DROPOUTS - 1 :], strict=False))
    return Breaks(
        cuts_s=tuple(end_s for end_s, fall in steep.items() if fall.level_db > _CUT_DB),
        abrupt_ends_s=tuple(end_s for end_s, fall in steep.items() if _ABRUPT_DB < fall.level_db <= _CUT_DB),
        dropouts=tuple(gap for gap in gaps if is_choppy and (_near(sure_s, gap[0]) or _near(ends_s, gap[0]) > 2)),
    )


def breaks_off(track: Track, levels: Levels, end_s: float) -> bool:
    """For a sound too short to be judged as a span's end is."""
    end = round(end_s * track.rate)
    last_moment = track.read(end - track.frame_samples, end)
    return decibels(float(last_moment.var()) / levels.peak[_frame(levels, end_s)] + SILENCE) > _CUT_DB - 4


def _near(moments_s: Sequence[float], at_s: float) -> int:
    return bisect_left(moments_s, at_s + _SAME_REPLY_S) - bisect_left(moments_s, at_s - _SAME_REPLY_S)


def _is_steep(levels: Levels, end_s: float, fall: Step) -> bool:
    """Nothing can fall further than to the background."""
    frame = _frame(levels, end_s)
    room_db = decibels(levels.peak[frame] / levels.floor[frame]) + fall.level_db
    return fall.depth_db > min(_STEP_DB, max(room_db - 6, _LEAST_STEP_IN_NOISE_DB))


def _step(track: Track, levels: Levels, at_s: float, *, rising: bool = False) -> Step:
    """The deepest step down near the end of a span, or up near its start."""
    tick = round(_TICK_S * track.rate)
    inside, outside = (_INSIDE + _SOUND_TICKS[1]) * tick, (_OUTSIDE + _GUARD_TICKS + _SILENCE_TICKS[1]) * tick
    at = round(at_s * track.rate)
    audio = track.read(at - outside, at + inside)[::-1] if rising else track.read(at - inside, at + outside)
    audio = (audio - audio[inside:].mean()).reshape(-1, tick)
    summed = np.append(0, np.cumsum(np.einsum("ij,ij->i", audio, audio) / tick + SILENCE, dtype=float))
    edges = np.arange(_INSIDE + _OUTSIDE) + _SOUND_TICKS[1]
    sound = np.minimum(*((summed[edges] - summed[edges - ticks]) / ticks for ticks in _SOUND_TICKS))
    after = edges + _GUARD_TICKS
    silence = np.maximum(*((summed[after + ticks] - summed[after]) / ticks for ticks in _SILENCE_TICKS))
    deepest = int(np.argmax(sound / silence))
    first = _frame(levels, at_s) - (0 if rising else _NEARBY_FRAMES)
    nearby = levels.power[max(first, 0) : first + _NEARBY_FRAMES + 1]
    return Step(decibels(sound[deepest] / silence[deepest]), decibels(sound[deepest] / nearby.max()))


def _frame(levels: Levels, at_s: float) -> int:
    return min(frames(at_s), len(levels.power) - 1)
