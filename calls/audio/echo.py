"""Takes the agent's own sound out of the caller's audio, with WebRTC's echo canceller.

That canceller assumes an echo until it has learnt otherwise, and for the first seconds of a call it mutes a caller who
talks over the agent. So audio passes untouched until the agent's sound is found in it.
"""

from collections import deque

import numpy as np
from livekit import rtc
from scipy import fft

from voicelab.audio.pcm import RATE_HZ, Audio, from_pcm16, level_db, samples, silence, to_pcm16

STEP_SAMPLES = 160
LATEST_ECHO_SAMPLES = samples(0.8)
COMPARED_SAMPLES = samples(0.4)
KEPT_SAMPLES = samples(2)
# The phone band, and the one above it, which alone holds an opening "s". The louder is compared.
BANDS_HZ = ((300, 3400), (3400, 7600))
FAINTEST_DB = -60
# How far the best delay must stand above all others, in standard deviations, in so many frames running.
PLAIN_MATCH, AGREEING_FRAMES = 7, 3
# The canceller looks for the echo after the sound that it is given, so it gets that a little early.
LEAD_SAMPLES = samples(0.05)
# Against the loudest echo that may be sounding, anything fainter is what the canceller missed.
RESIDUE_DB = -20
RINGING_STEPS = 22


class EchoCanceller:
    """Follows one call. Once it has found an echo, it delays the caller by up to 20 ms."""

    def __init__(self) -> None:
        self._heard, self._played = silence(KEPT_SAMPLES), silence(KEPT_SAMPLES)
        self._delays: deque[int | None] = deque(maxlen=AGREEING_FRAMES)
        self._path: _EchoPath | None = None

    def clean(self, heard: Audio, played: Audio) -> tuple[Audio, Audio]:
        """Takes both sides of one moment. Gives the caller's side, and a correction to what it gave before.

        The correction is empty except as an echo is found, when it replaces as much of the latest audio.
        """
        if self._path:
            return self._path.cancel(heard, played), silence(0)
        self._heard = np.concatenate([self._heard, heard])[-KEPT_SAMPLES:]
        self._played = np.concatenate([self._played, played])[-KEPT_SAMPLES:]
        if level_db(heard) < FAINTEST_DB or (delay := self._steady_delay()) is None:
            return heard, silence(0)
        returned_db = level_db(self._heard[-COMPARED_SAMPLES:])
        sent_db = level_db(self._played[: KEPT_SAMPLES - delay][-COMPARED_SAMPLES:])
        self._path = _EchoPath(delay, min(0, returned_db - sent_db))
        cleaned = self._path.cancel(self._heard, self._played)
        return cleaned[-len(heard) :], cleaned[-COMPARED_SAMPLES : -len(heard)]

    def _steady_delay(self) -> int | None:
        self._delays.append(
            _delay_samples(self._heard[-COMPARED_SAMPLES:], self._played[-COMPARED_SAMPLES - LATEST_ECHO_SAMPLES :])
        )
        found = [delay for delay in self._delays if delay is not None]
        return found[-1] if len(found) == AGREEING_FRAMES and max(found) - min(found) <= 2 else None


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
    match = np.abs(fft.irfft(phases, size))[: LATEST_ECHO_SAMPLES + 1]
    best = int(match.argmax())
    nearby = match[max(0, best - 4 * STEP_SAMPLES) : best + 4 * STEP_SAMPLES]
    return LATEST_ECHO_SAMPLES - best if match[best] > PLAIN_MATCH * np.sqrt(np.mean(nearby**2)) else None


class _EchoPath:
    def __init__(self, delay_samples: int, level_db: float) -> None:
        self._webrtc = rtc.AudioProcessingModule(echo_cancellation=True)
        self._heard, self._played = silence(0), silence(max(0, delay_samples - LEAD_SAMPLES))
        self._level_db = level_db
        self._played_db: deque[float] = deque(maxlen=RINGING_STEPS)

    def cancel(self, heard: Audio, played: Audio) -> Audio:
        self._heard, self._played = np.concatenate([self._heard, heard]), np.concatenate([self._played, played])
        steps = [silence(0)]
        while len(self._heard) >= STEP_SAMPLES:
            steps.append(self._step(self._heard[:STEP_SAMPLES], self._played[:STEP_SAMPLES]))
            self._heard, self._played = self._heard[STEP_SAMPLES:], self._played[STEP_SAMPLES:]
        return np.concatenate(steps)

    def _step(self, heard: Audio, played: Audio) -> Audio:
        frame = _frame(heard)
        self._webrtc.process_reverse_stream(_frame(played))
        self._webrtc.set_stream_delay_ms(0)
        self._webrtc.process_stream(frame)
        cleaned = from_pcm16(bytes(frame.data))
        self._played_db.append(level_db(played))
        is_residue = level_db(cleaned) < max(self._played_db) + self._level_db + RESIDUE_DB
        return silence(STEP_SAMPLES) if is_residue else cleaned


def _frame(audio: Audio) -> rtc.AudioFrame:
    return rtc.AudioFrame(bytearray(to_pcm16(audio)), RATE_HZ, 1, STEP_SAMPLES)
