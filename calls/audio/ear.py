"""Is the caller speaking? Silero says whether a sound is speech; its loudness places the edges.

Silero alone is some 50 ms late to a word's start and 100 ms late to its end, which would lengthen every wait.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from calls.audio.vad import SpeechDetector
from voicelab.audio.pcm import RATE_HZ, Audio, level_db, silence

STEP_SAMPLES = 160
NOISE_MEMORY_STEPS = 200
ABOVE_NOISE_DB = 9
UNDER_PEAK_DB = 36
PEAK_DECAY_DB_PER_STEP = 0.05
# How long a sound may wait for Silero's verdict, and how long a verdict of speech covers a word's soft ending.
UNDECIDED_STEPS = 10
TRUSTED_STEPS = 15
# After seconds of quiet, Silero misses up to a second of speech. So it starts afresh, from just before the next sound.
STALE_AFTER_STEPS, PRIMING_SAMPLES = 100, 2400
USUAL_SENSITIVITY = 0.5


@dataclass(frozen=True)
class Stretch:
    """From the end of the previous stretch until `until_s`, the caller was speaking or was not."""

    until_s: float
    speaking: bool


class Ear:
    def __init__(self) -> None:
        self._detector = SpeechDetector()
        self._unread = silence(0)
        self._levels_db: deque[float] = deque(maxlen=NOISE_MEMORY_STEPS)
        self._recent = silence(0)
        self._last_loud_step = 0
        self._is_stale = False
        self._chance = 0.0
        self._peak_db = -100.0
        self._step = 0
        self._trusted_until_step = 0
        self._undecided_steps = 0

    def hear(self, audio: Audio, sensitivity: float = USUAL_SENSITIVITY) -> list[Stretch]:
        """Higher `sensitivity`, from 0 to 1, accepts fainter and less certain speech."""
        self._recent = np.concatenate([self._recent[-PRIMING_SAMPLES:], audio])
        if self._is_stale:
            self._detector, self._is_stale = SpeechDetector(), False
            chances = self._detector.probabilities(self._recent)[-1:]
        else:
            chances = self._detector.probabilities(audio)
        if len(chances):
            self._chance = float(chances.max())
        unread = np.concatenate([self._unread, audio])
        whole = len(unread) - len(unread) % STEP_SAMPLES
        self._unread = unread[whole:]
        judged = (self._judge(level_db(step), sensitivity) for step in unread[:whole].reshape(-1, STEP_SAMPLES))
        return [stretch for stretch in judged if stretch is not None]

    def _judge(self, step_db: float, sensitivity: float) -> Stretch | None:
        self._step += 1
        self._levels_db.append(step_db)
        self._peak_db -= PEAK_DECAY_DB_PER_STEP
        faintest_db = -25 - 70 * sensitivity
        loud = step_db > max(min(self._levels_db) + ABOVE_NOISE_DB, self._peak_db - UNDER_PEAK_DB, faintest_db)
        if loud:
            self._is_stale |= self._step - self._last_loud_step > STALE_AFTER_STEPS
            self._last_loud_step = self._step
        if loud and self._chance > 0.8 - 0.6 * sensitivity:
            self._trusted_until_step = self._step + TRUSTED_STEPS
            self._peak_db = max(self._peak_db, step_db)
        if loud and self._step > self._trusted_until_step:
            if self._undecided_steps < UNDECIDED_STEPS:
                self._undecided_steps += 1
                return None
            return Stretch((self._step - UNDECIDED_STEPS) * STEP_SAMPLES / RATE_HZ, speaking=False)
        self._undecided_steps = 0
        return Stretch(self._step * STEP_SAMPLES / RATE_HZ, speaking=loud)
