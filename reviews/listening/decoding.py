"""Files to tracks, through PyAV."""

import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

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
_SAMPLE_SLACK_S = 0.005
# Frames that cannot be decoded are heard as silence, up to this much or this share of the recording.
_MOST_DAMAGED_S, _MOST_DAMAGED_SHARE = 0.6, 0.02
# Less than this after a WAV's audio is a tag or padding.
_TRAILER_BYTES = 1024
_MOST_WAV_CHUNKS = 100
_LONGEST_OGG_PAGE = 65_307


def decode(path: Path) -> list[Track]:
    """One track for a mono file, else the left and the right. Of two mono streams, the first is the left."""
    with _opened(path) as container:
        rate = _working_rate(container)
        return _as_tracks(_channels(path, container, rate), rate)


def decode_pair(paths: Sequence[Path]) -> list[Track]:
    """One track from each file, at one rate and of one length. The files are taken to start together."""
    rates, sides = [], []
    for path in paths:
        with _opened(path) as container:
            rates.append(_working_rate(container))
    for path in paths:
        with _opened(path) as container:
            sides += _channels(path, container, max(rates), mix=True)
    return _as_tracks(sides, max(rates))


def track_count(path: Path) -> int:
    """From the header alone."""
    with _opened(path) as container:
        return sum(stream.channels for stream in _streams(container))


def _as_tracks(channels: Sequence[bytearray], rate: int) -> list[Track]:
    tracks = []
    for channel in channels:
        padding = bytes(max(map(len, channels)) - len(channel))
        channel += padding
        tracks.append(Track(np.frombuffer(channel, np.int16), rate, len(padding) / 2 / rate))
    return tracks


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    problem = "it is not audio in a known format, or is truncated within its header"
    try:
        _check_file(path)
        options = _OPTIONS | {"ignore_length": str(int(_outruns_its_header(path)))}
        if _is_wav(path):
            # Its header says all, and probing further would take longer than decoding it.
            options["probesize"] = "32"
        with (
            path.open("rb") as file,
            av.open(
                file, "r", container_options=options, buffer_size=_READ_BYTES, metadata_errors="ignore"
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


def _is_wav(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"RIFF"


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


def _outruns_its_header(path: Path) -> bool:
    """A recorder that is killed leaves the length that it last wrote in a WAV, and FFmpeg would stop there."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if not file.read(12).startswith(b"RIFF"):
            return False
        past_audio = False
        for _ in range(_MOST_WAV_CHUNKS):
            left = size - file.tell()
            if left < (_TRAILER_BYTES if past_audio else 8):
                break
            name, length = struct.unpack("<4sI", file.read(8))
            if past_audio and name == b"RIFF":
                raise UnreadableAudio(path, "it is several WAV files joined; give them one by one")
            if past_audio:
                return not (name.startswith(b"ID3") or (name.strip().isalnum() and length <= left))
            past_audio = name == b"data"
            file.seek(length + length % 2, os.SEEK_CUR)
    return False


def _streams(container: InputContainer) -> Sequence[av.AudioStream]:
    """Some recorders write a mono stream for each side. Other extra streams are other versions of the first."""
    streams = container.streams.audio
    is_split = all(stream.codec_context and stream.channels == 1 for stream in streams)
    return streams if is_split else streams[:1]


def _check_header(path: Path, container: InputContainer) -> None:
    if not container.streams.audio:
        raise UnreadableAudio(path, "the file holds no audio")
    streams = _streams(container)
    for stream in streams:
        if stream.codec_context is None or not stream.channels or stream.rate < _LOWEST_RATE:
            raise UnreadableAudio(path, "the audio is damaged, or in a codec or at a rate that cannot be read")
        _check_duration(path, _stated_duration_s(container, stream) or 0)
    if (count := sum(stream.channels for stream in streams)) > 2:
        raise UnreadableAudio(path, f"it has {count} channels; keep the caller's and the voice's only")


def _check_duration(path: Path, duration_s: float) -> None:
    if duration_s > MAX_DURATION_S + _MISSING_S:
        raise UnreadableAudio(path, f"the recording is over the limit of {MAX_DURATION_S / 3600:g} hours")


def _stated_duration_s(container: InputContainer, stream: av.AudioStream) -> float | None:
    """None where FFmpeg would guess from the first frames' bit rate, or a picture may outlast the sound."""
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
    return NARROW_RATE if max(stream.rate for stream in _streams(container)) <= NARROW_RATE else WIDE_RATE


def _channels(path: Path, container: InputContainer, rate: int, *, mix: bool = False) -> list[bytearray]:
    streams = _streams(container)[: 1 if mix else None]
    readers = {stream.index: _StreamReader(path, stream, rate, mix=mix) for stream in streams}
    if len(streams) > 1:
        starts_s = [float((stream.start_time or 0) * (stream.time_base or 0)) for stream in streams]
        for reader, start_s in zip(readers.values(), starts_s, strict=True):
            reader.start_late(start_s - min(starts_s))
    for packet in container.demux(*streams):
        readers[packet.stream.index].read(cast("av.Packet[av.AudioStream]", packet))
    return [
        channel
        for stream in streams
        for channel in readers[stream.index].finish(_stated_duration_s(container, stream) or 0)
    ]


class _StreamReader:
    """Time that a stream leaves out, or that cannot be decoded, becomes silence: what follows keeps its place."""

    def __init__(self, path: Path, stream: av.AudioStream, rate: int, *, mix: bool) -> None:
        self._path, self._rate = path, rate
        self._channels = [bytearray() for _ in range(1 if mix else stream.channels)]
        codec = stream.codec_context.codec.canonical_name
        # Opus recorders may send nothing during silence, and FLAC's parser drops a bad frame without a word.
        self._may_skip, self._skips_are_damage = codec in ("opus", "flac"), codec == "flac"
        self._shape: tuple[int, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._origin_s: float | None = None
        self._reached_s = self._damaged_s = 0.0

    def start_late(self, delay_s: float) -> None:
        self._add_silence(delay_s)
        self._reached_s = 0.0

    def read(self, packet: "av.Packet[av.AudioStream]") -> None:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            lost_s = max(0.0, float((packet.duration or 0) * (packet.time_base or 0)))
            self._damaged_s += lost_s
            self._add_silence(lost_s)
            return
        for frame in frames:
            self._add(frame)

    def finish(self, stated_s: float) -> list[bytearray]:
        self._flush()
        path, reached_s = self._path, self._reached_s
        if reached_s < stated_s - _MISSING_S:
            raise UnreadableAudio(path, f"the file is truncated: it holds {reached_s:.1f} s of {stated_s:.1f} s")
        if self._damaged_s > max(_MOST_DAMAGED_S, _MOST_DAMAGED_SHARE * reached_s):
            raise UnreadableAudio(path, f"the audio is damaged: {self._damaged_s:.1f} s of it cannot be decoded")
        if reached_s - self._damaged_s < _SHORTEST_S:
            raise UnreadableAudio(path, "the file holds no audio")
        return self._channels

    def _add(self, frame: av.AudioFrame) -> None:
        if self._may_skip and frame.time is not None:
            if self._origin_s is None:
                self._origin_s = frame.time - self._reached_s
            gap_s = frame.time - self._origin_s - self._reached_s
            if gap_s > (_SAMPLE_SLACK_S if self._skips_are_damage else _GAP_S):
                self._damaged_s += gap_s * self._skips_are_damage
                self._add_silence(gap_s)
        # Files that were joined may differ in rate or in channels.
        shape = frame.rate, frame.layout.nb_channels
        if self._resampler is None or shape != self._shape:
            self._flush()
            layout = "mono" if len(self._channels) == 1 else "stereo"
            self._shape, self._resampler = shape, av.AudioResampler("s16p", layout, self._rate)
        self._advance(frame.samples / frame.rate)
        self._keep(self._resampler.resample(frame))

    def _add_silence(self, length_s: float) -> None:
        self._advance(length_s)
        for channel in self._channels:
            channel += bytes(2 * round(length_s * self._rate))

    def _advance(self, length_s: float) -> None:
        self._reached_s += length_s
        _check_duration(self._path, self._reached_s)

    def _flush(self) -> None:
        if self._resampler:
            self._keep(self._resampler.resample(None))

    def _keep(self, pieces: list[av.AudioFrame]) -> None:
        for piece in pieces:
            for channel, plane in zip(self._channels, piece.planes, strict=True):
                channel += memoryview(plane)[: piece.samples * 2]
