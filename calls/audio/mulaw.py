"""G.711, the telephone's codec: mu-law, and A-law for SIP. libsndfile fills the tables once; a frame is one lookup."""

import io

import numpy as np
import soundfile

from voicelab.audio.pcm import Audio, to_pcm16

PHONE_RATE_HZ = 8000


class Law:
    def __init__(self, subtype: str) -> None:
        raw, encoded = {"samplerate": PHONE_RATE_HZ, "format": "RAW", "subtype": subtype}, io.BytesIO()
        soundfile.write(encoded, np.arange(65536, dtype=np.uint16).view(np.int16), **raw)
        self._codes = np.frombuffer(encoded.getvalue(), np.uint8)
        self._samples: Audio = soundfile.read(io.BytesIO(bytes(range(256))), dtype="float32", channels=1, **raw)[0]

    def encode(self, audio: Audio) -> bytes:
        return bytes(self._codes[np.frombuffer(to_pcm16(audio), "<u2")])

    def decode(self, data: bytes) -> Audio:
        return self._samples[np.frombuffer(data, np.uint8)]


MU_LAW, A_LAW = Law("ULAW"), Law("ALAW")
to_mulaw, from_mulaw = MU_LAW.encode, MU_LAW.decode
