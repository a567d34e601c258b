"""Takes the agent's own sound out of the caller's audio, with WebRTC's echo canceller.

That canceller assumes an echo until it has learnt otherwise, and for the first seconds of a call it mutes a caller who
talks over the agent. So audio passes untouched until the agent's sound is found in it.

It also needs a steady delay, and a remote transport knows only to within a frame or two when each piece was played. So
the delay is measured again after every gap in the agent's audio, and the canceller is shown that audio realigned.
"""

from collections import deque
from statistics import median

import numpy as np
from livekit import rtc
from scipy import fft

from voicelab.audio.pcm import RATE_HZ, Audio, from_pcm16, level_db, samples, silence, to_pcm16

STEP_SAMPLES = 160
LATEST_ECHO_SAMPLES = samples(0.8)
COMPARED_SAMPLES = samples(0.4)
KEPT_SAMPLES = samples(3)
CATCH_UP_SAMPLES = samples(1.5)
# The phone band, and the one above it, which alone holds an opening "s". The louder is compared.
BANDS_HZ = ((300, 3400), (3400, 7600))
FAINTEST_DB = -60
# How far the best delay must stand above all others, in standard deviations, in so many frames running.
PLAIN_MATCH, AGREEING_FRAMES = 7, 3
# The canceller looks for the echo after the sound that it is given, so it gets that a little early.
LEAD_SAMPLES = samples(0.016)
SHORTEST_GAP_SAMPLES = 4
# How far the delay may move in a gap, and how long a room rings on.
JITTER_SAMPLES, RINGING_SAMPLES = samples(0.06), samples(0.18)
# Against the loudest echo that may be sounding: what the canceller misses, and what is surely not echo.
RESIDUE_DB, LOUDER_THAN_ECHO_DB = -20, 5


class EchoCanceller:
    """Follows one call. Once it has found an echo, it delays the caller by up to 20 ms."""

    def __init__(self) -> None:
        self._heard, self._played = silence(KEPT_SAMPLES), silence(KEPT_SAMPLES)
        # Counted from the start of the call.
        self._now = self._given_until = self._cancelled_until = 0
        # Where the agent's audio began again after a gap, until the delay from there on is known.
        self._restarts: deque[int] = deque()
        self._guesses: deque[int | None] = deque(maxlen=AGREEING_FRAMES)
        self._delay = 0
        self._first_played: int | None = None
        self._returns_db: deque[float] = deque(maxlen=7)
        self._webrtc: rtc.AudioProcessingModule | None = None

    @property
    def is_in_doubt(self) -> bool:
        """The agent has begun to speak, and its first sound may yet come back."""
        if self._webrtc or self._first_played is None:
            return False
        return self._now - self._first_played < LATEST_ECHO_SAMPLES + COMPARED_SAMPLES

    def clean(self, heard: Audio, played: Audio) -> tuple[Audio, Audio]:
        """Takes both sides of one moment. Gives the caller's side, and a correction to what it gave before.

        The correction is empty except as an echo is found, when it replaces as much of the latest audio.
        """
        self._heard = np.concatenate([self._heard[len(heard) :], heard])
        self._played = np.concatenate([self._played[len(played) :], played])
        self._now += len(heard)
        if self._first_played is None and level_db(played) > FAINTEST_DB:
            self._first_played = self._now
        is_audible = level_db(heard) > FAINTEST_DB
        if self._webrtc:
            self._note_restart(len(played))
            self._follow_delay(is_audible)
            return self._cancel(self._webrtc), silence(0)
        if not is_audible or not self._measure(COMPARED_SAMPLES):
            return heard, silence(0)
        self._webrtc = rtc.AudioProcessingModule(echo_cancellation=True)
        self._given_until = self._cancelled_until = self._now - CATCH_UP_SAMPLES
        self._note_restart(min(self._delay, CATCH_UP_SAMPLES))
        cleaned = self._cancel(self._webrtc)
        return cleaned[-len(heard) :], cleaned[-COMPARED_SAMPLES : -len(heard)]

    def _note_restart(self, new_samples: int) -> None:
        sounding = np.flatnonzero(self._played[-new_samples - SHORTEST_GAP_SAMPLES :]) - SHORTEST_GAP_SAMPLES
        after_gaps = sounding[np.diff(sounding, prepend=-SHORTEST_GAP_SAMPLES - 1) > SHORTEST_GAP_SAMPLES]
        if len(after_gaps):
            self._restarts.append(self._now - new_samples + int(after_gaps[-1]))

    def _unsure_from(self) -> int | None:
        """When the echo of the next restart may begin. The gap before it may itself be misplaced."""
        return self._restarts[0] + self._delay - JITTER_SAMPLES if self._restarts else None

    def _follow_delay(self, is_audible: bool) -> None:
        if (unsure_from := self._unsure_from()) is None:
            return
        # Earlier audio may still hold the old delay.
        fresh_samples = self._now - unsure_from - JITTER_SAMPLES
        if fresh_samples > COMPARED_SAMPLES or (fresh_samples > 0 and is_audible and self._measure(fresh_samples)):
            self._restarts.popleft()
            self._guesses.clear()

    def _measure(self, latest_samples: int) -> bool:
        """Whether the latest audio plainly holds an echo. If so, its delay and level are taken up."""
        heard = self._heard[-latest_samples:]
        earliest, latest = 0, LATEST_ECHO_SAMPLES
        if self._webrtc:
            # A moment of sound can match by chance, so it may move the delay only a little.
            earliest, latest = max(0, self._delay - JITTER_SAMPLES), min(latest, self._delay + JITTER_SAMPLES)
        guess = _delay_samples(heard, self._played[-latest_samples - latest : KEPT_SAMPLES - earliest])
        self._guesses.append(None if guess is None else earliest + guess)
        found = [delay for delay in self._guesses if delay is not None]
        if len(found) < AGREEING_FRAMES or max(found) - min(found) > 2:
            return False
        self._delay = found[-1]
        sent = self._played[: KEPT_SAMPLES - self._delay][-latest_samples:]
        self._returns_db.append(min(0, level_db(heard) - level_db(sent)))
        self._guesses.clear()
        return True

    def _cancel(self, webrtc: rtc.AudioProcessingModule) -> Audio:
        """While the delay is in doubt the canceller waits, since it would unlearn the room. Then it catches up."""
        steps, unsure_from = [silence(0)], self._unsure_from()
        while self._given_until + STEP_SAMPLES <= self._now:
            at = KEPT_SAMPLES - (self._now - self._given_until)
            self._given_until += STEP_SAMPLES
            step, faintest_db = self._heard[at : at + STEP_SAMPLES], LOUDER_THAN_ECHO_DB
            if unsure_from is None or self._given_until <= unsure_from:
                while self._cancelled_until < self._given_until:
                    step, faintest_db = self._next_cancelled(webrtc), RESIDUE_DB
            steps.append(step if level_db(step) > self._loudest_echo_db(at) + faintest_db else silence(STEP_SAMPLES))
        return np.concatenate(steps)

    def _next_cancelled(self, webrtc: rtc.AudioProcessingModule) -> Audio:
        while self._cancelled_until < self._now - CATCH_UP_SAMPLES:
            self._cancelled_until += STEP_SAMPLES
        at = KEPT_SAMPLES - (self._now - self._cancelled_until)
        self._cancelled_until += STEP_SAMPLES
        frame = webrtc_frame(self._heard[at:])
        webrtc.process_reverse_stream(webrtc_frame(self._played[at - max(0, self._delay - LEAD_SAMPLES) :]))
        webrtc.set_stream_delay_ms(0)
        webrtc.process_stream(frame)
        return from_pcm16(bytes(frame.data))

    def _loudest_echo_db(self, at: int) -> float:
        sent = self._played[at - self._delay - RINGING_SAMPLES : at - self._delay + JITTER_SAMPLES]
        steps = sent[: len(sent) // STEP_SAMPLES * STEP_SAMPLES].reshape(-1, STEP_SAMPLES)
        return level_db(steps[np.square(steps).sum(axis=1).argmax()]) + median(self._returns_db)


def _delay_samples(heard: Audio, played: Audio) -> int | None:
    """By cross-correlation with every frequency weighed alike, so that two voices of one pitch do not match."""
    if level_db(played) < FAINTEST_DB:
        return None
    size = fft.next_fast_len(len(played), real=True)
    # Without the fade, the cut edges of the two would match each other.
    faded = heard * np.minimum(1, np.minimum(np.arange(len(heard)), np.arange(len(heard))[::-1]) / STEP_SAMPLES)
    spectrum = fft.rfft(faded.astype(np.float32), size)
    bands = (slice(low_hz * size // RATE_HZ, high_hz * size // RATE_HZ) for low_hz, high_hz in BANDS_HZ)
    band = max(bands, key=lambda band: float(np.linalg.norm(spectrum[band])))
    cross = fft.rfft(played, size)[band] * spectrum[band].conj()
    phases = np.pad(cross / (np.abs(cross) + 1e-9), (band.start, 0))
    match = np.abs(fft.irfft(phases, size))[: len(played) - len(heard) + 1]
    best = int(match.argmax())
    nearby = match[max(0, best - 4 * STEP_SAMPLES) : best + 4 * STEP_SAMPLES]
    return len(match) - 1 - best if match[best] > PLAIN_MATCH * np.sqrt(np.mean(nearby**2)) else None


def webrtc_frame(audio: Audio) -> rtc.AudioFrame:
    return rtc.AudioFrame(bytearray(to_pcm16(audio[:STEP_SAMPLES])), RATE_HZ, 1, STEP_SAMPLES)
