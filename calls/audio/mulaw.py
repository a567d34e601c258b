"""G.711 mu-law, the telephone's codec. libsndfile fills two tables once, so a frame costs one lookup."""

import io

import numpy as np
import soundfile

from voicelab.audio.pcm import Audio, to_pcm16

PHONE_RATE_HZ = 8000
_RAW = {"samplerate": PHONE_RATE_HZ, "format": "RAW", "subtype": "ULAW"}


def _codes() -> bytes:
    encoded = io.BytesIO()
    soundfile.write(encoded, np.arange(65536, dtype=np.uint16).view(np.int16), **_RAW)
    return encoded.getvalue()


_CODE_OF_SAMPLE = np.frombuffer(_codes(), np.uint8)
_SAMPLE_OF_CODE: Audio = soundfile.read(io.BytesIO(bytes(range(256))), dtype="float32", channels=1, **_RAW)[0]


def to_mulaw(audio: Audio) -> bytes:
    return bytes(_CODE_OF_SAMPLE[np.frombuffer(to_pcm16(audio), "<u2")])


def from_mulaw(data: bytes) -> Audio:
    return _SAMPLE_OF_CODE[np.frombuffer(data, np.uint8)]
