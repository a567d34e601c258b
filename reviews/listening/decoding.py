"""Files to tracks, through PyAV."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from reviews.listening.limits import MAX_DURATION_S, MAX_FILE_BYTES, UnreadableAudio
from reviews.listening.track import NARROW_RATE, WIDE_RATE, Track

_READ_BYTES = 1 << 18
_OPTIONS = {
    # Playlists and the like name other files or addresses, so only containers that hold their own audio are opened.
    "format_whitelist": "wav,w64,mp3,ogg,flac,mov,matroska,aac,aiff,au,caf,amr",
    "protocol_whitelist": "none",
    # WAV comes in packets of a few kilobytes otherwise, and each costs a trip through Python.
    "max_size": str(_READ_BYTES),
    # Or FFmpeg searches megabytes of every 16-bit WAV for a hidden surround-sound stream.
    "max_probe_packets": "1",
}
_LOWEST_RATE = 4000
_SHORTEST_S = 0.1
# Codecs pad and trim, so a whole file may decode to a little less than its header says.
_MISSING_S = 0.5
_GAP_S = 0.1
_LONGEST_OGG_PAGE = 65_307


def decode(path: Path) -> list[Track]:
    """One track for a mono file, else the left and the right."""
    with _opened(path) as container:
        rate = _working_rate(container)
        channels = _channels(path, container, rate)
    return [Track(np.frombuffer(channel, np.int16), rate) for channel in channels]


def decode_pair(paths: Sequence[Path]) -> list[Track]:
    """One track from each file, at one rate and of one length. The files are taken to start together."""
    rates, sides = [], []
    for path in paths:
        with _opened(path) as container:
            rates.append(_working_rate(container))
    for path in paths:
        with _opened(path) as container:
            sides += _channels(path, container, max(rates), mix=True)
    tracks = []
    for side in sides:
        padding = bytes(max(map(len, sides)) - len(side))
        side += padding
        tracks.append(Track(np.frombuffer(side, np.int16), max(rates), len(padding) / 2 / max(rates)))
    return tracks


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    problem = "it is not audio in a known format, or is truncated within its header"
    try:
        _check_file(path)
        with (
            path.open("rb") as file,
            av.open(
                file, "r", container_options=_OPTIONS, buffer_size=_READ_BYTES, metadata_errors="ignore"
            ) as container,
        ):
            _check_header(path, container)
            problem = "the audio is damaged or truncated"
            yield container
    except av.FFmpegError as error:
        raise UnreadableAudio(path, problem) from error
    except OSError as error:
        raise UnreadableAudio(path, f"it cannot be read ({error.strerror})") from error


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise UnreadableAudio(path, "it is not a file")
    if not size:
        raise UnreadableAudio(path, "the file is empty")
    if size > MAX_FILE_BYTES:
        raise UnreadableAudio(path, f"the file is over the limit of {MAX_FILE_BYTES / 1024**3:g} GB")
    if _is_cut_short(path, size):
        raise UnreadableAudio(path, "the file is truncated")


def _is_cut_short(path: Path, size: int) -> bool:
    """For WAV and Ogg, whose length FFmpeg takes from what is left of them."""
    with path.open("rb") as file:
        head = file.read(8)
        if head.startswith(b"RIFF"):
            promised = int.from_bytes(head[4:], "little")
            # A recorder that streams cannot know the length, and writes nought or a number near 2 or 4 GB.
            return size + 1024 < promised < 0x7FFF0000
        if head.startswith(b"OggS"):
            file.seek(max(size - _LONGEST_OGG_PAGE, 0))
            page = file.read().rpartition(b"OggS\0")[2]
            return len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])
    return False


def _check_header(path: Path, container: InputContainer) -> None:
    if not container.streams.audio:
        raise UnreadableAudio(path, "the file holds no audio")
    stream = container.streams.audio[0]
    if stream.codec_context is None or not stream.channels or stream.rate < _LOWEST_RATE:
        raise UnreadableAudio(path, "the audio is damaged, or in a codec or at a rate that cannot be read")
    if stream.channels > 2:
        raise UnreadableAudio(path, f"it has {stream.channels} channels; keep the caller's and the voice's only")
    _check_duration(path, _stated_duration_s(container) or 0)


def _check_duration(path: Path, duration_s: float) -> None:
    if duration_s > MAX_DURATION_S + _MISSING_S:
        raise UnreadableAudio(path, f"the recording is over the limit of {MAX_DURATION_S / 3600:g} hours")


def _stated_duration_s(container: InputContainer) -> float | None:
    """None where FFmpeg would guess from the first frames' bit rate, or a picture may outlast the sound."""
    stream = container.streams.audio[0]
    # Only an MP3 with a Xing header states its length, and that header also gives it a start time.
    guessed = container.format.name in ("aac", "amr") or (container.format.name == "mp3" and not stream.start_time)
    if guessed:
        return None
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration and len(container.streams) == 1:
        return (container.duration - (container.start_time or 0)) / av.time_base
    return None


def _working_rate(container: InputContainer) -> int:
    return NARROW_RATE if container.streams.audio[0].rate <= NARROW_RATE else WIDE_RATE


def _channels(path: Path, container: InputContainer, rate: int, *, mix: bool = False) -> list[bytearray]:
    stream = container.streams.audio[0]
    channels = [bytearray() for _ in range(1 if mix else stream.channels)]
    layout = "mono" if len(channels) == 1 else "stereo"
    # Opus recorders may send nothing during silence, and leave a gap in the timestamps.
    may_skip = stream.codec_context.codec.canonical_name == "opus"
    origin_s, reached_s = None, 0.0

    def keep(pieces: list[av.AudioFrame]) -> None:
        for piece in pieces:
            for channel, plane in zip(channels, piece.planes, strict=True):
                channel += memoryview(plane)[: piece.samples * 2]

    for _, frames in groupby(container.decode(stream), lambda frame: (frame.rate, frame.layout.nb_channels)):
        resampler = av.AudioResampler("s16p", layout, rate)
        for frame in frames:
            if may_skip and frame.time is not None:
                origin_s = frame.time if origin_s is None else origin_s
                if (gap_s := frame.time - origin_s - reached_s) > _GAP_S:
                    _check_duration(path, reached_s := reached_s + gap_s)
                    for channel in channels:
                        channel += bytes(2 * round(gap_s * rate))
            _check_duration(path, reached_s := reached_s + frame.samples / frame.rate)
            keep(resampler.resample(frame))
        keep(resampler.resample(None))

    stated_s = _stated_duration_s(container) or 0
    if reached_s < stated_s - _MISSING_S:
        raise UnreadableAudio(path, f"the file is truncated: it holds {reached_s:.1f} s of {stated_s:.1f} s")
    if reached_s < _SHORTEST_S:
        raise UnreadableAudio(path, "the file holds no audio")
    return channels
