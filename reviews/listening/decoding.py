"""Files to tracks, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from reviews.listening.limits import MAX_DURATION_S, MAX_FILE_BYTES, UnreadableAudio
from reviews.listening.track import NARROW_RATE, WIDE_RATE, Track

_OPTIONS = {
    # Playlists and the like name other files or addresses, so only containers that hold their own audio are opened.
    "format_whitelist": "wav,w64,mp3,ogg,flac,mov,matroska,aac,aiff,au,caf,amr",
    "protocol_whitelist": "none",
    # WAV comes in packets of a few kilobytes otherwise, and each costs a trip through Python.
    "max_size": str(1 << 18),
}


def decode(path: Path) -> list[Track]:
    """One track for a mono file, else two."""
    with _opened(path) as container:
        stream = container.streams.audio[0]
        rate = NARROW_RATE if stream.rate <= NARROW_RATE else WIDE_RATE
        channels = [bytearray() for _ in range(min(stream.channels, 2))]
        resampler = av.AudioResampler("s16p", rate=rate)
        for frame in container.decode(stream):
            for piece in resampler.resample(frame):
                for channel, plane in zip(channels, piece.planes, strict=False):
                    channel += memoryview(plane)[: piece.samples * 2]
            _check_duration(path, len(channels[0]) / 2 / rate)
    if not channels[0]:
        raise UnreadableAudio(f"{path.name}: the file holds no audio.")
    return [Track(np.frombuffer(channel, np.int16), rate) for channel in channels]


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        size = path.stat().st_size
        if not size:
            raise UnreadableAudio(f"{path.name}: the file is empty.")
        if size > MAX_FILE_BYTES:
            raise UnreadableAudio(f"{path.name}: the file is over the limit of 2 GB.")
        with path.open("rb") as file, av.open(file, "r", options=_OPTIONS) as container:
            if not container.streams.audio:
                raise UnreadableAudio(f"{path.name}: the file holds no audio.")
            yield container
    except av.FFmpegError as error:
        raise UnreadableAudio(f"{path.name}: not audio in a known format, or damaged.") from error
    except OSError as error:
        raise UnreadableAudio(f"{path.name}: {error.strerror}.") from error


def _check_duration(path: Path, duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise UnreadableAudio(f"{path.name}: the recording is over the limit of 4 hours.")
