"""Streams between the Lab's audio and the telephone's 8 kHz mu-law."""

from calls.audio.mulaw import PHONE_RATE_HZ, from_mulaw, to_mulaw
from voicelab.audio.pcm import RATE_HZ, Audio
from voicelab.audio.resampling import Resampler


class PhoneEncoder:
    def __init__(self) -> None:
        self._resampler = Resampler(RATE_HZ, PHONE_RATE_HZ)

    def encode(self, audio: Audio) -> bytes:
        return to_mulaw(self._resampler.convert(audio))


class PhoneDecoder:
    def __init__(self) -> None:
        self._resampler = Resampler(PHONE_RATE_HZ, RATE_HZ)

    def decode(self, payload: bytes) -> Audio:
        return self._resampler.convert(from_mulaw(payload))
