"""Samples to the formats of OpenAI's speech endpoint."""

import io
from dataclasses import dataclass

import av
import numpy as np

from voicelab.audio.pcm import Audio


@dataclass(frozen=True)
class Format:
    media_type: str
    container: str
    codec: str
    sample_rate: int | None = None


FORMATS = {
    "mp3": Format("audio/mpeg", "mp3", "libmp3lame"),
    "opus": Format("audio/ogg", "ogg", "libopus", 24_000),
    "aac": Format("audio/aac", "adts", "aac"),
    "flac": Format("audio/flac", "flac", "flac"),
    "wav": Format("audio/wav", "wav", "pcm_s16le"),
    # Raw samples carry no header, so their rate is the one that OpenAI documents.
    "pcm": Format("audio/pcm", "s16le", "pcm_s16le", 24_000),
}


def encode(audio: Audio, sample_rate: int, target: Format) -> bytes:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio[None]), format="flt", layout="mono")
    frame.sample_rate = sample_rate
    file = io.BytesIO()
    # Bit-exact output has no encoder tag, which leaves a WAV with the plain 44-byte header.
    with av.open(file, "w", format=target.container, options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream(target.codec, rate=target.sample_rate or sample_rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
