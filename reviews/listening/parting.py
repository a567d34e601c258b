"""Where speech starts and ends within a sound that also holds typing, music or the like."""

import numpy as np

from reviews.listening.frames import Run, frames, quantile, ratio, runs
from reviews.listening.noise import band_powers
from reviews.listening.speech import LIKELY, LONG_FRAMES, NOTE_STEADINESS, UNLIKELY, Listener, steadiness
from reviews.listening.track import Floats

_SURE = 0.9
_NOTE_DB, _SUSTAINED_DB, _WORD_STEADINESS = -13, -12, 0.5
_LONGEST_FADE_FRAMES, _FADED_DB = frames(0.9), -35
# Silero comes late to a word, lingers after it, loses heart between two, and may miss a whole one.
_LATE_FRAMES, _LINGERS_FRAMES = frames(0.08), frames(0.35)
_LAPSE_FRAMES, _MISSED_WORD_FRAMES = frames(0.35), frames(0.7)
# A start this soon after other speech opens no turn, and is not worth the segmenter's time.
FOLLOWS_FRAMES = frames(0.75)
_OTHER_SOUND_FRAMES, _OTHER_SOUND_DB, _OVER_OTHER_SOUND_DB = frames(0.6), -30, 5

# Around Silero's first sign of speech: what the segmenter hears, and where the start is sought.
_HEARD_FRAMES, _SOUGHT_FRAMES = (frames(1.2), frames(0.6)), (frames(0.6), frames(0.3))
# A frame counts for speech above this chance, and this far over the earlier sound's ceiling, averaged over the bands.
_EVEN_CHANCE, _EVEN_EXCESS_DB = 0.66, 6
_CHANCE_WEIGHT, _NO_EXCESS_WEIGHT = 1.5, 0.4


def speech_within(listener: Listener, run: Run, chances: Floats, needed: float, spoken_until: int | None) -> list[Run]:
    """`chances` reaches `needed` somewhere in the sound. `spoken_until` is where the track's speech last ended."""
    start, stop = run
    pieces = _pieces(listener, start, chances, needed)
    if len(pieces) > 1 or listener.syllables[pieces[0][1] : stop].any():
        # Loud music can pass for syllables, so the speech may have ended in a part that was skipped.
        chances = listener.chances(run)
        pieces = _pieces(listener, start, chances, needed)
    if stop - start > LONG_FRAMES:
        pieces = [(a, b) for a, b in pieces if _is_confirmed(listener, (a, b), chances[a - start : b - start])]
    elif listener.held[start:stop].max() < listener.levels.speaking * ratio(_NOTE_DB) and listener.is_music(run):
        return []

    found: list[Run] = []
    for index, (first, last) in enumerate(pieces):
        earliest = found[-1][1] if found else start
        follows = spoken_until is not None and first - spoken_until < FOLLOWS_FRAMES
        if not found and _opens_the_speech(listener, (start, first), follows):
            since = start
        else:
            since = max(first - _LATE_FRAMES, earliest) if follows else _onset(listener, earliest, first, last)
        latest = pieces[index + 1][0] if index + 1 < len(pieces) else stop
        closes = latest == stop and (_belongs(listener, (last, stop)) or _fades(listener, (last, stop)))
        spoken_until = stop if closes else _offset(listener, since, last, latest)
        found.append((since, spoken_until))
    return found


def _pieces(listener: Listener, start: int, chances: Floats, needed: float) -> list[Run]:
    needed = min(max(needed, LIKELY), float(chances.max()))
    pieces: list[Run] = []
    for first, last in runs(chances >= min(UNLIKELY, needed)):
        if chances[first:last].max() < needed:
            continue
        if pieces and _belongs(listener, (pieces[-1][1], start + first)):
            pieces[-1] = (pieces[-1][0], start + last)
        else:
            pieces.append((start + first, start + last))
    return pieces


def _is_confirmed(listener: Listener, piece: Run, chances: Floats) -> bool:
    """In a long sound Silero has many chances to err, so its half-hearted finds go to the segmenter."""
    first, last = piece
    if listener.held[first:last].max(initial=0) < listener.faintest(first):
        return False
    if listener.has_vowel(piece) and last - first > _LAPSE_FRAMES:
        return True
    if not listener.has_vowel(piece) and steadiness(listener.track, piece) > _WORD_STEADINESS:
        return False
    if listener.syllables[first:last].any() and chances.max() >= _SURE:
        return True
    speaking = listener.second_opinion((first - _HEARD_FRAMES[1], min(last, first + _HEARD_FRAMES[0]) + _LAPSE_FRAMES))
    return bool(speaking[_HEARD_FRAMES[1] : -_LAPSE_FRAMES].max() > _EVEN_CHANCE)


def _belongs(listener: Listener, run: Run) -> bool:
    """Whether a stretch that Silero rejects is part of the speech before it all the same."""
    length = run[1] - run[0]
    return length <= _LAPSE_FRAMES or (
        length <= _MISSED_WORD_FRAMES
        and bool(listener.syllables[run[0] : run[1]].any())
        and steadiness(listener.track, run) < NOTE_STEADINESS
    )


def _opens_the_speech(listener: Listener, lead: Run, follows: bool) -> bool:
    """Whether what sounds before Silero hears speech is the first word's own start, such as a hiss."""
    start, first = lead
    levels = listener.levels
    if first - start <= _LATE_FRAMES or (follows and _belongs(listener, lead)):
        return True
    before = levels.power[max(start - _OTHER_SOUND_FRAMES, 0) : max(start - _LATE_FRAMES, 0)]
    if before.max(initial=0) > max(levels.speaking * ratio(_OTHER_SOUND_DB), levels.floor[start] * ratio(12)):
        return False
    if first - start > _LAPSE_FRAMES:
        return _belongs(listener, lead)
    power = levels.power[start : first - _LATE_FRAMES // 2]
    # Keystrokes leave most frames far below their peak, and a beep is steady.
    least = max(power.max() * ratio(_SUSTAINED_DB), levels.floor[start] * ratio(10))
    return quantile(power, 0.5) > least and steadiness(listener.track, lead) < NOTE_STEADINESS


def _fades(listener: Listener, tail: Run) -> bool:
    """Whether a last word merely rings on, or ends in a breath."""
    power = listener.levels.power[tail[0] : tail[1]]
    earlier, later = (quantile(half, 0.5) for half in np.array_split(power, 2))
    return len(power) <= _LONGEST_FADE_FRAMES and not listener.levels.noisy[tail[0]] and later < earlier * ratio(-6)


def _onset(listener: Listener, earliest: int, first: int, last: int) -> int:
    """After another sound, Silero can be a syllable late.

    Each frame nearby is evidence: by the segmenter, which hears ahead, and by rising over what sounded before. The
    speech starts where the evidence from there on sums highest.
    """
    heard = first - _HEARD_FRAMES[0], first + _HEARD_FRAMES[1]
    speaking = listener.second_opinion(heard)
    bands_db = 10 * np.log10(band_powers(listener.track, heard[0], len(speaking)))
    ceiling_db = np.quantile(bands_db[: _HEARD_FRAMES[0] - frames(0.45)], 0.9, axis=0)
    excess = np.minimum(np.maximum(bands_db - ceiling_db, 0).mean(axis=1) / _EVEN_EXCESS_DB - 1, 1)
    evidence = np.maximum(excess, excess * _NO_EXCESS_WEIGHT)
    evidence += _CHANCE_WEIGHT * (speaking / speaking[_HEARD_FRAMES[0] :].max() - _EVEN_CHANCE)
    sought = evidence[_HEARD_FRAMES[0] - _SOUGHT_FRAMES[0] : _HEARD_FRAMES[0] + _SOUGHT_FRAMES[1]]
    onset = first + _SOUGHT_FRAMES[1] - int(np.argmax(np.cumsum(sought[::-1])))
    return max(earliest, min(onset, last - 1))


def _offset(listener: Listener, since: int, last: int, latest: int) -> int:
    """The speech ends where it last stood above what follows."""
    power = listener.levels.power
    after = power[last : min(last + _OTHER_SOUND_FRAMES, latest)]
    if not len(after):
        return last
    earliest = max(since + 1, last - _LINGERS_FRAMES)
    least = max(quantile(after, 0.6) * ratio(_OVER_OTHER_SOUND_DB), listener.levels.speaking * ratio(_FADED_DB))
    (over,) = (listener.held[earliest : last + _LATE_FRAMES] > least).nonzero()
    return earliest + int(over[-1]) + 3 if len(over) else max(earliest, last - _LATE_FRAMES)
