"""Split a track into sounds, and sort speech from the rest. Both sides are heard alike."""

from dataclasses import dataclass, replace

import numpy as np

from reviews.listening.frames import Flags, Run, frames, moving_max, ratio, runs
from reviews.listening.levels import Levels
from reviews.listening.parting import FOLLOWS_FRAMES, speech_within
from reviews.listening.speech import LIKELY, LONG_FRAMES, NOTE_STEADINESS, Listener, steadiness, tones, voiced_share
from reviews.listening.track import FRAME_S, Track

# Against the loudest sound nearby. Only a rise or a fade is fainter.
_SOUNDING_DB = -35
# Stretches this close are judged together.
ONE_SOUND_FRAMES = frames(0.33)
_SHORTEST_WORD_FRAMES = frames(0.05)

# Silero's opinion must reach this. Less will do for a sound that follows speech, outlasts a bark or has a human pitch.
_NEEDED, _NEEDED_IN_NOISE = 0.75, 0.58
_FOLLOWS_CREDIT = 0.25
_LONG_CREDIT = 0.2
# Ticking has a little pitch too; only the voiced share above this counts.
_VOICED_BY_CHANCE = 0.25
_LONGEST_MURMUR_FRAMES = frames(1.5)
_APART_DB, _APART_FRAMES, _OVER_AMBIENCE_DB = -27, frames(0.18), 10
_DISTANT_DB, _RISE_FRAMES, _FADE_FRAMES = -35, frames(0.25), frames(0.1)


@dataclass(frozen=True)
class Sounds:
    """One flag a frame."""

    track: Track
    levels: Levels
    speech: Flags
    # Typing, music, tones, barks and the like. They may touch speech.
    other: Flags


def find_sounds(track: Track, levels: Levels, faintest_noise: float) -> Sounds:
    """`faintest_noise` is the peak power under which a sound needs more than a pitch to count as speech."""
    toned = tones(track, levels)
    sounding = levels.audible & (levels.power > levels.peak * ratio(_SOUNDING_DB)) & ~toned
    listener = Listener(track, levels, sounding)
    spoken = np.zeros(len(sounding), bool)
    spoken_until: int | None = None
    for run in runs(sounding, ONE_SOUND_FRAMES):
        start, stop = run
        loudest = float(levels.power[start:stop].max())
        if loudest < listener.faintest(start) or stop - start < _SHORTEST_WORD_FRAMES:
            continue
        needed = _NEEDED_IN_NOISE if levels.noisy[start] else _NEEDED
        needed -= _FOLLOWS_CREDIT * (spoken_until is not None and start - spoken_until < FOLLOWS_FRAMES)
        needed -= _LONG_CREDIT * (stop - start > LONG_FRAMES)
        chances = listener.chances(run, enough=needed)
        if chances.max() >= needed:
            speech = speech_within(listener, run, chances, needed, spoken_until)
        else:
            speech = [run] if loudest >= faintest_noise and _is_murmur(track, run, chances.max(), needed) else []
        for first, spoken_until in speech:
            spoken[first:spoken_until] = True
    # A swell of the background that touches a word is no part of it.
    spoken &= sounding & (moving_max(levels.power, _FADE_FRAMES, _RISE_FRAMES) > levels.speaking * ratio(_DISTANT_DB))
    return Sounds(track, levels, spoken, (sounding | toned) & ~spoken)


def without_faint_scraps(mix: Sounds) -> Sounds:
    """On one track, a faint sound soon after a speaker's last word is more likely the other side's ambience.

    On a line whose silences hold nothing like it, it is the end of that word.
    """
    speech, power = mix.speech.copy(), mix.levels.power
    silences = power[moving_max(speech.astype(np.float32), ONE_SOUND_FRAMES, ONE_SOUND_FRAMES) == 0]
    faint = min(mix.levels.speaking * ratio(_APART_DB), silences.max(initial=0) * ratio(_OVER_AMBIENCE_DB))
    for start, stop in runs(speech, _APART_FRAMES):
        speech[start:stop] &= power[start:stop].max() > faint
    return replace(mix, speech=speech, other=mix.other | (mix.speech & ~speech))


def _is_murmur(track: Track, run: Run, chance: float, needed: float) -> bool:
    """Silero misses some brief words, such as "mm-hm"."""
    start, stop = run
    return (
        stop - start < _LONGEST_MURMUR_FRAMES
        and voiced_share(track, start * FRAME_S, stop * FRAME_S) - _VOICED_BY_CHANCE >= needed - chance
        and (chance >= LIKELY or steadiness(track, run) < NOTE_STEADINESS)
    )
