"""Uploaded files to samples, and samples to the formats of OpenAI's speech endpoint."""

import io
from dataclasses import dataclass
from itertools import chain

import av
import numpy as np
import soxr
from numpy.typing import NDArray

from voicelab.modelserver.errors import RequestRefused, TooLarge

Audio = NDArray[np.float32]
SAMPLE_RATE = 16_000
# Containers that hold their own audio. Playlists and concatenation scripts, which name other files, are left out.
CONTAINERS = "wav,w64,aiff,au,caf,flac,mp3,aac,ogg,matroska,webm,mov,mp4,m4a,mpeg,amr,asf"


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


def decode(upload: bytes, max_duration_s: int) -> Audio:
    return decode_one_of(CONTAINERS, upload, max_duration_s)[0]


def decode_one_of(containers: str, upload: bytes, max_duration_s: int) -> tuple[Audio, str]:
    """The first audio stream of a file, mixed to mono at 16 kHz, and FFmpeg's name for its container."""
    pieces = [np.zeros(0, np.float32)]
    samples = 0
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    options = {"format_whitelist": containers, "protocol_whitelist": "none"}
    try:
        with av.open(io.BytesIO(upload), "r", options=options, metadata_errors="ignore") as container:
            name = container.format.name.partition(",")[0]
            if not container.streams.audio:
                raise RequestRefused("The file holds no audio stream.", param="file")
            for frame in chain(container.decode(audio=0), [None]):
                for resampled in resampler.resample(frame):
                    pieces.append(np.asarray(resampled.to_ndarray()[0], np.float32))
                    samples += resampled.samples
                if samples > max_duration_s * SAMPLE_RATE:
                    raise TooLarge(f"The audio is longer than {max_duration_s // 60} minutes.", param="file")
    except (av.FFmpegError, ValueError, OSError) as error:
        raise RequestRefused(
            "The file is damaged, or is not audio in a supported container (WAV, FLAC, MP3, AAC, Ogg, WebM, MP4).",
            param="file",
        ) from error
    return np.clip(np.nan_to_num(np.concatenate(pieces)), -1, 1), name


def encode(audio: Audio, sample_rate: int, target: Format) -> bytes:
    if target.sample_rate:
        audio, sample_rate = soxr.resample(audio, sample_rate, target.sample_rate), target.sample_rate
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio[None]), format="flt", layout="mono")
    frame.sample_rate = sample_rate
    file = io.BytesIO()
    # Bit-exact output has no encoder tag, which leaves a WAV with the plain 44-byte header.
    with av.open(file, "w", format=target.container, options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream(target.codec, rate=sample_rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
