"""Split a track into sounds, and sort speech from noise."""

from dataclasses import dataclass, field

import numpy as np

from reviews.listening.edges import breaks_off, place_edges
from reviews.listening.frames import Flags, Run, even_parts, frames, ratio, runs
from reviews.listening.heard import Span
from reviews.listening.levels import Levels
from reviews.listening.speech import speech_chance, voiced_share
from reviews.listening.track import FRAME_S, Track

# Against the loudest sound nearby. Only a rise or a fade is fainter.
_SOUNDING_DB = -35
# Gaps up to this long lie within a word, as before a "t"; longer ones part two spans.
_CLOSURE_FRAMES = frames(0.08)
# Spans this close are judged together.
_ONE_SOUND_FRAMES = frames(0.33)
_SHORTEST_WORD_FRAMES = frames(0.05)
_LONGEST_JUDGED_FRAMES = frames(5)
# Against the speaker's usual level. Anything fainter is a breath or, in a noisy place, someone else.
_FAINTEST_DB, _FAINTEST_IN_NOISE_DB = -24, -16
_BREATH_DB, _BREATH_FRAMES = -20, frames(0.12)

# Silero's opinion must reach this. Less will do for a sound that follows speech, outlasts a bark or has a human pitch.
_NEEDED, _NEEDED_IN_NOISE = 0.75, 0.58
_FOLLOWS_FRAMES, _FOLLOWS_CREDIT = frames(0.75), 0.25
_LONG_FRAMES, _LONG_CREDIT = frames(0.8), 0.2
# Ticking has a little pitch too; only the voiced share above this counts.
_VOICED_BY_CHANCE = 0.25


@dataclass
class Sounds:
    speech: list[Span] = field(default_factory=list)
    noises: list[Span] = field(default_factory=list)
    cuts_s: list[float] = field(default_factory=list)


def find_sounds(track: Track, levels: Levels, faintest_noise: float, *, is_voice: bool = False) -> Sounds:
    """`faintest_noise` is the peak power under which a sound is dropped unless it is plainly speech."""
    sounding = levels.audible & (levels.power > levels.peak * ratio(_SOUNDING_DB))
    spoken = np.zeros(len(sounding), bool)
    sounds = Sounds()
    for start, stop in _candidates(sounding):
        loudest = float(levels.power[start:stop].max())
        if loudest < levels.speaking * ratio(_FAINTEST_IN_NOISE_DB if levels.noisy[start] else _FAINTEST_DB):
            continue
        follows = bool(spoken[max(start - _FOLLOWS_FRAMES, 0) : start].any())
        # A voice may be stopped a moment into its next word, too soon for that to sound like speech.
        goes_on = is_voice and follows and not levels.noisy[start]
        if goes_on or _is_speech(track, levels, (start, stop), follows, faint=loudest < faintest_noise):
            spoken[start:stop] = True
        elif loudest > max(faintest_noise, levels.floor[start] * ratio(12)):
            sounds.noises.append((round(start * FRAME_S, 3), round(stop * FRAME_S, 3)))

    for run in runs(sounding & spoken, _CLOSURE_FRAMES):
        opens_turn = not sounds.speech or run[0] - frames(sounds.speech[-1][1]) > _FOLLOWS_FRAMES
        if is_voice and opens_turn and _is_breath(track, levels, run):
            continue
        start_s, end_s = place_edges(track, levels, run)
        if sounds.speech and start_s <= sounds.speech[-1][1]:
            start_s = sounds.speech.pop()[0]
        sounds.speech.append((start_s, end_s))
    if is_voice:
        sounds.cuts_s = [end_s for _, end_s in sounds.speech if breaks_off(track, levels, end_s)]
    return sounds


def _candidates(sounding: Flags) -> list[Run]:
    """Long sounds come in parts, so that music after a sentence is judged for itself."""
    return [part for run in runs(sounding, _ONE_SOUND_FRAMES) for part in even_parts(*run, _LONGEST_JUDGED_FRAMES)]


def _is_breath(track: Track, levels: Levels, run: Run) -> bool:
    """A breath drawn before answering is part of the wait."""
    start, stop = run
    faint = bool(levels.power[start:stop].max() < levels.peak[start] * ratio(_BREATH_DB))
    return faint and stop - start >= _BREATH_FRAMES and voiced_share(track, start * FRAME_S, stop * FRAME_S) < 0.5


def _is_speech(track: Track, levels: Levels, run: Run, follows: bool, *, faint: bool) -> bool:
    start, stop = run
    if stop - start < _SHORTEST_WORD_FRAMES:
        return False
    needed = _NEEDED_IN_NOISE if levels.noisy[start] else _NEEDED
    needed -= _FOLLOWS_CREDIT * follows + _LONG_CREDIT * (stop - start > _LONG_FRAMES)
    chance = speech_chance(track, start * FRAME_S, stop * FRAME_S, float(levels.power[start:stop].max()), enough=needed)
    if chance >= needed or faint:
        return chance >= needed
    return chance + voiced_share(track, start * FRAME_S, stop * FRAME_S) - _VOICED_BY_CHANCE >= needed
