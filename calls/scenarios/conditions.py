"""What a poor connection does to the caller's audio. Seeded, so that two calls of a scenario meet the same trouble."""

import numpy as np

from calls.audio.mulaw import PHONE_RATE_HZ, from_mulaw, to_mulaw
from calls.audio.pauses import tighten
from calls.scenarios.script import LineCondition
from voicelab.audio.pcm import RATE_HZ, Audio, gain, level_db, samples, seconds, silence
from voicelab.audio.resampling import resample

SPEECH_DB = -22
PHONE_BAND_HZ = (300, 3400)
PLAINLY_AUDIBLE_UNDER_PEAK_DB = 26
ECHO_DELAY_S = 0.2
NOISE_LOOP_S = 10
NOISE_KNEE_HZ = 200
USUAL_NOISE_SNR_DB = 15
# Each repetition of a call meets another part of the noise.
NOISE_SHIFT_S = 3.7


def at_speaking_level(audio: Audio) -> Audio:
    return audio * np.float32(gain(SPEECH_DB - level_db(audio)))


def through_phone(audio: Audio) -> Audio:
    if not len(audio):
        return audio
    frequencies_hz = np.fft.rfftfreq(len(audio), 1 / RATE_HZ)
    low_hz, high_hz = PHONE_BAND_HZ
    response = np.interp(frequencies_hz, [low_hz / 2, low_hz, high_hz, PHONE_RATE_HZ / 2], [0, 1, 1, 0])
    banded = np.fft.irfft(np.fft.rfft(audio) * response, len(audio)).astype(np.float32)
    narrow = from_mulaw(to_mulaw(resample(banded, RATE_HZ, PHONE_RATE_HZ)))
    return resample(narrow, PHONE_RATE_HZ, RATE_HZ)


class PoorConnection:
    def __init__(self, condition: LineCondition, seed: int = 0, noise: Audio | None = None) -> None:
        """`noise` is the condition's recording."""
        self._condition = condition
        self._random = np.random.default_rng(seed)
        self._noise = silence(1)
        if noise is not None or condition.noise_snr_db is not None:
            noise = at_speaking_level(self._pink_noise() if noise is None else noise)
            snr_db = USUAL_NOISE_SNR_DB if condition.noise_snr_db is None else condition.noise_snr_db
            banded = through_phone(noise) if condition.phone_band else noise
            self._noise = at_speaking_level(banded) * np.float32(gain(-snr_db))
        self._position = samples(seed * NOISE_SHIFT_S) % len(self._noise)
        self._is_clear = condition == LineCondition(phone_band=condition.phone_band)
        self._returning = silence(samples(ECHO_DELAY_S))

    def coloured(self, utterance: Audio) -> Audio:
        if not self._condition.phone_band:
            return utterance
        # The band leaves only a trace of a final "s". Some listeners hear it and some do not, so it is cut off.
        return tighten(through_phone(utterance), seconds(utterance), PLAINLY_AUDIBLE_UNDER_PEAK_DB)

    def carry(self, caller: Audio, voice: Audio) -> Audio:
        if self._is_clear:
            return caller
        count = len(caller)
        carried = caller + self._noise.take(np.arange(self._position, self._position + count), mode="wrap")
        self._position = (self._position + count) % len(self._noise)
        if self._condition.echo_db is not None:
            carried += self._returning[:count] * gain(self._condition.echo_db)
            self._returning = np.concatenate([self._returning[count:], voice])
        lost = self._random.uniform(0, 100) < self._condition.packet_loss_percent
        return silence(count) if lost else carried

    def _pink_noise(self) -> Audio:
        count = samples(NOISE_LOOP_S)
        slope = np.maximum(np.fft.rfftfreq(count, 1 / RATE_HZ), NOISE_KNEE_HZ) ** -0.5
        return np.fft.irfft(np.fft.rfft(self._random.normal(size=count)) * slope).astype(np.float32)
