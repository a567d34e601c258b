"""Tell the two speakers of one mixed track apart.

Each speaker is a Gaussian over cepstra, learnt from this call alone. Phrases are sorted into the two groups that make
the call likeliest, and then the changes of speaker are placed within them.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from reviews.listening.frames import Flags, Run, even_parts, frames, ratio, runs, spectra, windows
from reviews.listening.segmenter import ALONE, TOGETHER, segment
from reviews.listening.sounds import Sounds
from reviews.listening.track import FRAME_S, NARROW_RATE, Track

Doubles = NDArray[np.float64]

_WINDOW_S, _BANDS, _CEPSTRA = 0.032, 48, 15
# Against a phrase's loudest frame. Fainter ones say more of the line than of the speaker.
_TELLING_DB = -28
_PAUSE_FRAMES, _LONGEST_PHRASE_FRAMES, _CHANGEOVER_FRAMES = frames(0.25), frames(4), frames(0.6)
_CLOSURE_FRAMES, _SYLLABLE_FRAMES = frames(0.08), frames(0.25)
# A speaker heard only briefly is taken to be this many frames like the call as a whole.
_PRIOR_FRAMES = 60
_ROUNDS = 12
# In log-likelihood. Neighbouring frames are far from independent, so these are large.
_CHANGE_IN_A_PHRASE, _CHANGE_IN_A_PAUSE, _CHANGE_AFTER_SILENCE = 150, 40, 0
# A turn that fits its speaker by less than this a frame, against the other, may be anyone's.
_LEAST_MARGIN = 0.35
_LEAST_TURN_TAKING, _ENOUGH, _FEWEST_TO_JUDGE = 0.2, 1.2, 6
_OPENING_FRAMES, _BOTH_AT_ONCE_SHARE = frames(6), 0.15
_SAMPLE_FRAMES, _SAMPLES_EACH, _MOST_ALIKE = frames(2.5), 2, 0.6


@dataclass(frozen=True)
class Speakers:
    # In the order in which they are first heard.
    sounds: tuple[Sounds, Sounds]
    # Stretches that could be either's.
    unsure: list[Run]


@dataclass(frozen=True)
class _Moments:
    """The count, sum and sum of outer products of some frames, or a stack of such."""

    count: Doubles
    total: Doubles
    products: Doubles

    @classmethod
    def of(cls, stretches: list[Doubles]) -> "_Moments":
        return cls(
            np.array([len(rows) for rows in stretches], float),
            np.array([rows.sum(axis=0) for rows in stretches]),
            np.array([rows.T @ rows for rows in stretches]),
        )

    def pooled(self, chosen: Flags) -> "_Moments":
        return _Moments(*(np.asarray(part[chosen].sum(axis=0)) for part in (self.count, self.total, self.products)))

    def plus(self, stack: "_Moments", signs: Doubles) -> "_Moments":
        return _Moments(
            self.count + signs * stack.count,
            self.total + signs[:, None] * stack.total,
            self.products + signs[:, None, None] * stack.products,
        )

    @property
    def mean(self) -> Doubles:
        return self.total / np.maximum(self.count, 1)[..., None]

    @property
    def covariance(self) -> Doubles:
        scatter = self.products - self.total[..., :, None] * self.mean[..., None, :]
        return (scatter + _PRIOR_FRAMES * np.eye(_CEPSTRA)) / (self.count + _PRIOR_FRAMES)[..., None, None]

    @property
    def cost(self) -> Doubles:
        """The negative log-likelihood of its frames, less what the whole call's Gaussian would give them."""
        return np.asarray((self.count + _PRIOR_FRAMES) * np.linalg.slogdet(self.covariance)[1] / 2)

    def fit(self, rows: Doubles) -> Doubles:
        """The log-likelihood of each row."""
        whitened = (rows - self.mean) @ np.linalg.inv(np.linalg.cholesky(self.covariance)).T
        return np.asarray(-(np.einsum("ij,ij->i", whitened, whitened) + np.linalg.slogdet(self.covariance)[1]) / 2)


def tell_apart(mix: Sounds) -> Speakers | None:
    """None if the track does not hold two voices that can be told apart."""
    phrases = [part for run in runs(mix.speech, _PAUSE_FRAMES) for part in even_parts(*run, _LONGEST_PHRASE_FRAMES)]
    cepstra, telling = _cepstra(mix.track, phrases, len(mix.speech))
    if len(phrases) < 2 or telling.sum() < 2 * _PRIOR_FRAMES:
        return None
    moments = _Moments.of([cepstra[start:stop][telling[start:stop]] for start, stop in phrases])
    sortings = [_improved(moments, guess) for guess in _first_guesses(moments, phrases)]
    is_b = min(sortings, key=lambda sorting: _cost(moments, sorting))
    if is_b.all() or not is_b.any():
        return None
    if not (_converse(moments, phrases, is_b) or _sound_different(mix.track, phrases, is_b)):
        return None

    lean = np.zeros(len(telling))
    lean[telling] = moments.pooled(is_b).fit(cepstra[telling]) - moments.pooled(~is_b).fit(cepstra[telling])
    turns = _turns(mix.speech, lean)
    if len(turns) < 2:
        return None
    first = np.zeros(len(telling), bool)
    for start, stop in turns[::2]:
        first[start:stop] = True
    unsure = _unsure(turns, _Moments.of([cepstra[start:stop][telling[start:stop]] for start, stop in turns]))
    if turns[0] not in unsure and _opens_with_both(mix.track, turns[0]):
        unsure.insert(0, turns[0])
    return Speakers((_without(mix, mix.speech & ~first), _without(mix, mix.speech & first)), unsure)


def _without(mix: Sounds, theirs: Flags) -> Sounds:
    return replace(mix, speech=mix.speech & ~theirs, levels=replace(mix.levels, audible=mix.levels.audible & ~theirs))


def _cepstra(track: Track, phrases: list[Run], count: int) -> tuple[Doubles, Flags]:
    """A row for each frame, whitened over the call, and which rows are loud enough to tell anything."""
    size, hop = round(track.rate * _WINDOW_S), track.frame_samples
    # Bins of 31.25 Hz from 62 Hz up, in bands that widen as hearing's do.
    edges = np.unique(np.geomspace(20, 140 if track.rate == NARROW_RATE else 250, _BANDS).round().astype(int) - 18)
    cosines = np.cos(np.pi * np.outer(np.arange(len(edges) - 1) + 0.5, np.arange(_CEPSTRA)) / (len(edges) - 1))
    cepstra, telling = np.zeros((count, _CEPSTRA)), np.zeros(count, bool)
    for start, stop in phrases:
        first = start * hop + (hop - size) // 2
        bins = np.abs(spectra(windows(track.read(first, first + (stop - start - 1) * hop + size), size, hop))) ** 2
        bands = np.add.reduceat(bins[:, : edges[-1]], edges[:-1], axis=1)
        power = bands.sum(axis=1)
        cepstra[start:stop] = np.log(bands + power[:, None] * 1e-7 + 1e-12) @ cosines
        telling[start:stop] = power >= power.max() * ratio(_TELLING_DB)
    if telling.sum() > _CEPSTRA:
        spread = np.cov(cepstra[telling].T) + 1e-6 * np.eye(_CEPSTRA)
        cepstra = (cepstra - cepstra[telling].mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(spread)).T
    return cepstra, telling


def _first_guesses(moments: _Moments, phrases: list[Run]) -> list[Flags]:
    """Sorting finds only the best answer nearby, so it starts from the main ways in which phrases differ."""
    guesses = [np.cumsum([0, *_silences(phrases)]) % 2 > 0]
    shapes = (moments.products / moments.count[:, None, None] - np.eye(_CEPSTRA)).reshape(len(phrases), -1)
    for traits in (moments.mean, np.hstack([moments.mean, shapes / np.sqrt(2)])):
        weights = np.sqrt(np.minimum(moments.count, frames(2))) / (np.linalg.norm(traits, axis=1) + 1e-9)
        guesses += list(np.linalg.svd(traits * weights[:, None], full_matrices=False)[0].T[:2] > 0)
    return guesses


def _improved(moments: _Moments, is_b: Flags) -> Flags:
    """Move each phrase to the speaker whom it costs least, judged without its own frames."""
    for round_ in range(_ROUNDS):
        wanted = _costs_of_joining(moments, is_b) < _costs_of_joining(moments, ~is_b)
        if (wanted == is_b).all() or wanted.all() or not wanted.any():
            break
        # Two phrases can chase each other for ever, unless they move by turns.
        is_b = wanted if round_ < _ROUNDS // 3 else np.where(np.arange(len(is_b)) % 2 == round_ % 2, wanted, is_b)
    return is_b


def _costs_of_joining(moments: _Moments, members: Flags) -> Doubles:
    speaker, signs = moments.pooled(members), np.where(members, -1.0, 1.0)
    return signs * (speaker.plus(moments, signs).cost - speaker.cost)


def _unsure(turns: list[Run], moments: _Moments) -> list[Run]:
    """A third voice, or both at once, fits its speaker's other turns no better than it fits the call at large."""
    if len(turns) < _FEWEST_TO_JUDGE:
        return []
    second = np.arange(len(turns)) % 2 > 0
    as_first, as_second = _costs_of_joining(moments, ~second), _costs_of_joining(moments, second)
    own, theirs = np.where(second, as_second, as_first), np.where(second, as_first, as_second)
    anyones = _costs_of_joining(moments, np.ones(len(turns), bool))
    doubted = (theirs - own < _LEAST_MARGIN * moments.count) | (own > anyones + _LEAST_MARGIN * moments.count)
    return [turn for turn, is_doubted in zip(turns, doubted, strict=True) if is_doubted]


def _cost(moments: _Moments, is_b: Flags) -> float:
    return float(moments.pooled(is_b).cost + moments.pooled(~is_b).cost)


def _converse(moments: _Moments, phrases: list[Run], is_b: Flags) -> bool:
    """Even one voice falls into two groups. Two voices differ more, and change over in silences, not in pauses."""
    changes, silences = is_b[1:] != is_b[:-1], _silences(phrases)
    after_silence, after_pause = ((changes[gaps].sum() + 0.5) / (gaps.sum() + 1) for gaps in (silences, ~silences))
    turn_taking, gain = after_silence - after_pause, -_cost(moments, is_b) / moments.count.sum()
    return len(phrases) >= _FEWEST_TO_JUDGE and turn_taking > _LEAST_TURN_TAKING and gain + 1.5 * turn_taking > _ENOUGH


def _silences(phrases: list[Run]) -> Flags:
    return np.array([later[0] - earlier[1] > _CHANGEOVER_FRAMES for earlier, later in pairwise(phrases)])


def _sound_different(track: Track, phrases: list[Run], is_b: Flags) -> bool:
    """By the segmenter, which hears the longest phrases of each group in turn. It takes similar voices for one."""
    longest_first = sorted(range(len(phrases)), key=lambda index: phrases[index][0] - phrases[index][1])
    groups = ([index for index in longest_first if is_b[index] == side][:_SAMPLES_EACH] for side in (False, True))
    order = [index for pair in zip(*groups, strict=False) for index in pair]
    clips = []
    for start, stop in (phrases[index] for index in order):
        clip = track.clip(start * FRAME_S, min(stop, start + _SAMPLE_FRAMES) * FRAME_S)
        clips.append(np.pad(clip / (clip.std() + 1e-6), (0, len(track.clip(0, _PAUSE_FRAMES * FRAME_S)))))
    chances = segment(np.concatenate(clips))[:, ALONE]
    ends = np.cumsum([len(clip) for clip in clips]) * len(chances) // sum(map(len, clips))
    heard = np.array([part.sum(axis=0) for part in np.split(chances, ends[:-1])])
    a, b = heard[::2].sum(axis=0), heard[1::2].sum(axis=0)
    return bool(a @ b < _MOST_ALIKE * np.linalg.norm(a) * np.linalg.norm(b))


def _opens_with_both(track: Track, first_turn: Run) -> bool:
    """Who greets is a sign of who the agent is, and callers often talk over a recorded notice."""
    start, stop = first_turn
    chances = segment(track.clip(start * FRAME_S, max(min(stop, start + _OPENING_FRAMES), start + frames(1)) * FRAME_S))
    return bool(chances[:, TOGETHER].sum(axis=1).mean() > _BOTH_AT_ONCE_SHARE)


def _turns(speech: Flags, lean: Doubles) -> list[Run]:
    """The likeliest changes of speaker, by Viterbi's method. `lean` is each frame's evidence for the second."""
    pieces = [part for run in runs(speech, _CLOSURE_FRAMES) for part in even_parts(*run, _SYLLABLE_FRAMES)]
    ahead, leads = 0.0, []
    for (start, stop), (previous_start, previous_stop) in zip(pieces, [pieces[0], *pieces], strict=False):
        price = _price_of_a_change(start - previous_stop) if start > previous_start else 0
        leads.append((ahead, price))
        ahead = min(max(ahead, -price), price) + float(lean[start:stop].sum())
    is_b, turns, until = ahead > 0, [], pieces[-1][1]
    for index in reversed(range(len(pieces))):
        lead, price = leads[index]
        if not index or (lead < -price if is_b else lead > price):
            turns.append((pieces[index][0], until))
            is_b, until = not is_b, pieces[index - 1][1]
    return turns[::-1]


def _price_of_a_change(gap_frames: int) -> int:
    if gap_frames > _CHANGEOVER_FRAMES:
        return _CHANGE_AFTER_SILENCE
    return _CHANGE_IN_A_PAUSE if gap_frames > _PAUSE_FRAMES else _CHANGE_IN_A_PHRASE
