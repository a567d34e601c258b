"""Whether a sound is speech."""

import numpy as np

from calls.audio.vad import SpeechDetector
from reviews.listening.frames import (
    Flags,
    Run,
    frames,
    moving_max,
    moving_mean,
    ratio,
    runs,
    spectra,
    waveforms,
    windows,
)
from reviews.listening.levels import Levels
from reviews.listening.segmenter import NOBODY, segment
from reviews.listening.track import FRAME_S, Floats, Track

# Silero's windows last 32 ms, so five of them make sixteen frames.
_WINDOWS, _FRAMES = 5, 16
# It needs to have heard the background first.
_LEAD_FRAMES = _FRAMES
_TRAIL_FRAMES = frames(0.05)
_STEP_FRAMES = 2 * _FRAMES
# However plainly a sound goes on as speech, Silero is asked again this often.
_LONGEST_SKIP_FRAMES = frames(3)
# Silero is deaf to faint speech, so every sound is brought to this peak power first.
_PRESENTED_POWER = 0.006
UNLIKELY, LIKELY = 0.25, 0.55
LONG_FRAMES = frames(0.8)
# Against the speaker's usual level.
_FAINTEST_DB, _FAINTEST_IN_NOISE_DB, _DISTANT_DB = -24, -16, -33
_RISE_FRAMES, _FADE_FRAMES = frames(0.25), frames(0.3)

# A syllable is this loud against the speaker's level, outlasts a keystroke, and has a dip on either side.
_SYLLABLE_DB, _DIP_DB, _WORD_DB = -14, -10, -20
_SYLLABLE_REACH_FRAMES, _DIP_REACH_FRAMES = 2, frames(0.4)
# Sound further than this from any syllable is in doubt.
_ONSET_FRAMES, _CODA_FRAMES, _SHORTEST_DOUBT_FRAMES = frames(0.15), frames(0.25), frames(0.1)

_PITCH_WINDOW_S = 0.04
_LOWEST_PITCH_HZ, _HIGHEST_PITCH_HZ = 70, 330
NOTE_STEADINESS, _VOWEL_DB = 0.68, -5
_TONE_FRAMES, _TONE_RIPPLE_DB, _TONE_STEADINESS = 4, 0.2, 0.98
_NOTE_WINDOW_S = 0.064
_NOTE_BINS = slice(6, 130)


class Listener:
    """Silero's opinion of one track's sounds. It is most of a review's time, so it hears only what is in doubt."""

    def __init__(self, track: Track, levels: Levels, sounding: Flags) -> None:
        self.track, self.levels = track, levels
        # The power that lasts longer than a keystroke.
        self.held = -moving_max(-levels.power, _SYLLABLE_REACH_FRAMES, _SYLLABLE_REACH_FRAMES)
        # Silero also hears distant voices, and after a word it can go on through seconds of typing.
        self.possible = moving_max(self.held * sounding, _FADE_FRAMES, _RISE_FRAMES) > levels.speaking * ratio(
            _DISTANT_DB
        )
        self.syllables = _syllables(levels, self.held) & sounding
        self._vowels = self.syllables & (levels.power > levels.speaking * ratio(_VOWEL_DB))
        self.doubtful = sounding & (moving_max(self.syllables.astype(np.float32), _CODA_FRAMES, _ONSET_FRAMES) == 0)

    def faintest(self, frame: int) -> float:
        """Anything fainter is a breath or, in a noisy place, someone else."""
        return self.levels.speaking * ratio(_FAINTEST_IN_NOISE_DB if self.levels.noisy[frame] else _FAINTEST_DB)

    def chances(self, run: Run, *, enough: float = np.inf) -> Floats:
        """For each frame of a sound and a few after it. From an opinion of `enough`, it skips to the next doubt."""
        start, stop = run[0], run[1] + _TRAIL_FRAMES
        gain = np.float32(np.sqrt(_PRESENTED_POWER / self.levels.power[start : run[1]].max()))
        chances = np.zeros(stop - start + _STEP_FRAMES, np.float32)
        # Alone, a word as brief as "bye" can be as steady as a note, and a murmur as short as a click.
        is_long = run[1] - start > LONG_FRAMES
        detector, lead, at = SpeechDetector(), _LEAD_FRAMES, start
        while at < stop:
            step = at, at + _STEP_FRAMES
            heard = detector.probabilities(self.track.clip((at - lead) * FRAME_S, step[1] * FRAME_S) * gain)
            if is_long and heard.max() > UNLIKELY and self.is_music(step):
                heard[:] = 0
            chances[at - start :][:_STEP_FRAMES] = np.repeat(heard, _FRAMES)[::_WINDOWS][lead:]
            at, lead = step[1], 0
            if (latest := heard[-3:].max()) >= max(enough, LIKELY):
                skipped = self._frames_until_doubt(at, run[1])
                chances[at - start :][:skipped] = latest
                at += skipped
            elif is_long and latest < UNLIKELY:
                at += self._frames_too_faint(at, stop)
        if not is_long:
            return chances[: stop - start]
        possible = self.possible[start:stop]
        return chances[: len(possible)] * possible

    def second_opinion(self, run: Run) -> Floats:
        """The segmenter's chance of speech in each frame. It is twice as slow as Silero, but hears ahead."""
        return 1 - segment(self.track.clip(run[0] * FRAME_S, run[1] * FRAME_S))[:, NOBODY]

    def has_vowel(self, run: Run) -> bool:
        """Whether it holds a syllable as loud as the speaker's own."""
        return bool(self._vowels[run[0] : run[1]].any())

    def is_music(self, run: Run) -> bool:
        """Silero takes some chords for a voice. A drawn-out vowel is steady too, but is as loud as the speaker."""
        return not self.has_vowel(run) and steadiness(self.track, run) > NOTE_STEADINESS

    def _frames_until_doubt(self, at: int, stop: int) -> int:
        ahead = self.doubtful[at : min(at + _LONGEST_SKIP_FRAMES, stop)]
        if not ahead.any():
            return _LONGEST_SKIP_FRAMES
        doubts = (first for first, last in runs(ahead, _SHORTEST_DOUBT_FRAMES) if last - first > _SHORTEST_DOUBT_FRAMES)
        return next(doubts, _LONGEST_SKIP_FRAMES)

    def _frames_too_faint(self, at: int, stop: int) -> int:
        """Until just before anything that is held loudly enough to be a word."""
        ahead = self.held[at : min(at + _LONGEST_SKIP_FRAMES, stop)]
        (loud,) = (ahead > self.levels.speaking * ratio(_WORD_DB)).nonzero()
        return max(int(loud[0]) - _RISE_FRAMES, 0) if len(loud) else max(len(ahead) - _RISE_FRAMES, 0)


def tones(track: Track, levels: Levels) -> Flags:
    """Beeps and ringing: no voice holds both its loudness and its pitch so still."""
    smooth = moving_mean(levels.power, 2)
    highest, lowest = (sign * moving_max(sign * smooth, _TONE_FRAMES, _TONE_FRAMES) for sign in (1, -1))
    found = np.zeros(len(smooth), bool)
    for start, stop in runs(levels.audible & (highest < lowest * ratio(_TONE_RIPPLE_DB))):
        if steadiness(track, (max(start - _TONE_FRAMES, 0), min(stop, start + _STEP_FRAMES))) > _TONE_STEADINESS:
            found[max(start - _TONE_FRAMES - 3, 0) : stop + _TONE_FRAMES + 3] = True
    return found


def _syllables(levels: Levels, held: Floats) -> Flags:
    """The frames at the heart of what, by loudness alone, could be syllables."""
    smooth = moving_mean(levels.power, 1)
    dips = -np.minimum(moving_max(-smooth, _DIP_REACH_FRAMES, 0), moving_max(-smooth, 0, _DIP_REACH_FRAMES))
    return np.asarray((held > levels.speaking * ratio(_SYLLABLE_DB)) & (dips < smooth * ratio(_DIP_DB)))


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


def steadiness(track: Track, run: Run) -> float:
    """From 0 to 1, how alike a sound's partials are a window later. Notes and tones hold theirs; a voice glides."""
    size = round(track.rate * _NOTE_WINDOW_S)
    start = run[0] * track.frame_samples
    audio = track.read(start, max(run[1] * track.frame_samples, start + 2 * size))
    partials = np.abs(spectra(windows(audio, size, size // 2))[:, _NOTE_BINS])
    # Only the peaks count: the broad shape is alike in any two moments of one speaker.
    peaks = np.sqrt(partials[:, 2:-2]) - (np.sqrt(partials[:, :-4]) + np.sqrt(partials[:, 4:])) / 2
    before, after = peaks[:-2], peaks[2:]
    return float(np.sum(before * after) / np.sqrt(np.sum(before**2) * np.sum(after**2) + 1e-20))


def _autocorrelation(rows: Floats) -> Floats:
    return waveforms(np.abs(spectra(rows, 2 * rows.shape[1])) ** 2)
