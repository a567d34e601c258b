"""One side's sounds as spans of time, to the millisecond."""

from dataclasses import replace

import numpy as np

from reviews.listening.breaks import breaks_off
from reviews.listening.edges import place_edges
from reviews.listening.frames import Flags, Run, frames, moving_max, quantile, ratio, runs
from reviews.listening.heard import Span
from reviews.listening.noise import band_powers
from reviews.listening.parting import FOLLOWS_FRAMES
from reviews.listening.sounds import ONE_SOUND_FRAMES, Sounds
from reviews.listening.speech import NOTE_STEADINESS, steadiness, voiced_share
from reviews.listening.track import FRAME_S

# Gaps up to this long lie within a word, as before a "t"; longer ones part two spans.
_CLOSURE_FRAMES = frames(0.08)
_BREATH_DB, _BREATH_FRAMES = -20, frames(0.12)
_FRAGMENT_DB, _LIP_FRAMES = -20, frames(0.4)
_NOISE_OVER_FLOOR_DB = 12
_FILL_DB, _FILL_FRAMES, _FADE_FRAMES = -40, frames(0.6), frames(0.3)
_COLOUR_FRAMES, _FEWEST_COLOURS, _MOST_COLOURS = frames(2), 4, 6


def speech_spans(sounds: Sounds, *, is_voice: bool) -> list[Span]:
    speech = _with_fragments(sounds) if is_voice else _with_lip_sounds(sounds)
    # An edge is followed through a fade, but not into the typing beside it.
    levels = replace(sounds.levels, audible=sounds.levels.audible & (speech | ~sounds.other))
    spans: list[Span] = []
    for run in runs(speech, _CLOSURE_FRAMES):
        opens_turn = not spans or run[0] - frames(spans[-1][1]) > FOLLOWS_FRAMES
        if is_voice and opens_turn and _is_breath(sounds, run):
            continue
        start_s, end_s = place_edges(sounds.track, levels, run)
        if spans and start_s <= spans[-1][1]:
            start_s = spans.pop()[0]
        spans.append((start_s, end_s))
    return spans


def noises(sounds: Sounds, faintest: float) -> list[Span]:
    """The sounds that are no speech, if their peak power reaches `faintest` and stands clear of the background."""
    levels, other = sounds.levels, sounds.other & ~_with_lip_sounds(sounds)
    return [
        (round(start * FRAME_S, 3), round(stop * FRAME_S, 3))
        for start, stop in runs(other, ONE_SOUND_FRAMES)
        if levels.power[start:stop][other[start:stop]].max()
        > max(faintest, levels.floor[start] * ratio(_NOISE_OVER_FLOOR_DB))
    ]


def fills(sounds: Sounds) -> list[Span]:
    """Typing, music, ringing and the like, if it lasts and stands clear of the track's usual background."""
    levels = sounds.levels
    faintest = max(quantile(levels.floor, 0.5) * ratio(_NOISE_OVER_FLOOR_DB), levels.speaking * ratio(_FILL_DB))
    near_speech = moving_max(sounds.speech.astype(np.float32), _FADE_FRAMES, 1) > 0
    # Long and even music passes for background, so it shows in the floor.
    loud = (levels.power > faintest) & ~near_speech & (levels.audible | (levels.floor > faintest / 2))
    return [
        (round(start * FRAME_S, 3), round(stop * FRAME_S, 3))
        for start, stop in runs(loud, _FILL_FRAMES)
        if stop - start >= _FILL_FRAMES and not sounds.speech[start:stop].any()
    ]


def unsteadiness_db(sounds: Sounds) -> float | None:
    """How much the average spectrum differs between turns. A synthetic voice is never nearer or further off."""
    turns = [run for run in runs(sounds.speech, frames(1)) if run[1] - run[0] >= _COLOUR_FRAMES]
    # The first may be a recorded notice, in another voice.
    turns = turns[1 : _MOST_COLOURS + 1]
    if len(turns) < _FEWEST_COLOURS:
        return None
    colours = [10 * np.log10(band_powers(sounds.track, start, _COLOUR_FRAMES).mean(axis=0)) for start, _ in turns]
    return float(np.std(colours, axis=0, ddof=1).mean())


def _with_fragments(sounds: Sounds) -> Flags:
    """A voice may be stopped a moment into its next word, too soon for that to sound like speech."""
    speech, levels = sounds.speech.copy(), sounds.levels
    for start, stop in runs(sounds.other, ONE_SOUND_FRAMES):
        if (
            stop - start < ONE_SOUND_FRAMES
            and sounds.speech[max(start - FOLLOWS_FRAMES, 0) : start].any()
            and levels.power[start:stop].max() > levels.speaking * ratio(_FRAGMENT_DB)
            and breaks_off(sounds.track, levels, place_edges(sounds.track, levels, (start, stop))[1])
            and steadiness(sounds.track, (start, stop)) < NOTE_STEADINESS
        ):
            speech[start:stop] |= sounds.other[start:stop]
    return speech


def _with_lip_sounds(sounds: Sounds) -> Flags:
    """A person's lips click as they part. On the voice's track, the same click is a keystroke."""
    speech, levels = sounds.speech.copy(), sounds.levels
    for start, stop in runs(sounds.speech | sounds.other, ONE_SOUND_FRAMES):
        lead = slice(start, start + int(np.argmax(speech[start:stop])))
        if lead.stop - start <= _LIP_FRAMES and levels.power[lead].max(initial=0) > levels.floor[start] * ratio(8):
            speech[lead] = sounds.other[lead]
    return speech


def _is_breath(sounds: Sounds, run: Run) -> bool:
    """A breath drawn before answering is part of the wait."""
    start, stop = run
    faint = bool(sounds.levels.power[start:stop].max() < sounds.levels.peak[start] * ratio(_BREATH_DB))
    return (
        faint and stop - start >= _BREATH_FRAMES and voiced_share(sounds.track, start * FRAME_S, stop * FRAME_S) < 0.5
    )
