"""Audio files to samples, through PyAV. Both readers raise UnreadableAudio."""

import io
import os
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import av
from av.container import InputContainer

from voicelab.audio.limits import MAX_DURATION_S, MAX_FILE_BYTES, AudioTooLong, UnreadableAudio
from voicelab.audio.pcm import RATE_HZ, Audio, from_pcm16

_READ_BYTES = 1 << 18
_OPTIONS = {
    # Playlists and the like name other files or addresses, so only containers that hold their own audio are opened.
    "format_whitelist": "wav,w64,mp3,ogg,flac,mov,matroska,aac,aiff,au,caf,amr,mpeg,asf",
    "protocol_whitelist": "none",
    # WAV comes in packets of a few kilobytes otherwise, and each costs a trip through Python.
    "max_size": str(_READ_BYTES),
    # Or FFmpeg searches megabytes of every 16-bit WAV for a hidden surround-sound stream.
    "max_probe_packets": "1",
}
_LOWEST_RECORDING_HZ = 4000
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


class Clip(NamedTuple):
    audio: Audio
    # FFmpeg's name for it, such as "wav" or "matroska".
    container: str


class Decoded(NamedTuple):
    rate_hz: int
    # 16-bit samples. Of two mono streams, the first is the left.
    channels: list[bytearray]
    # The stretches that could not be decoded, and are silent.
    damaged_s: list[tuple[float, float]]


class Header(NamedTuple):
    channels: int
    rate_hz: int


def decode_clip(content: bytes, longest_s: float = MAX_DURATION_S) -> Clip:
    """An upload or a server's speech, mixed to the Lab's mono. It may be empty, or stop short as a stream does."""
    with _opened(io.BytesIO(content), lowest_rate_hz=1) as container:
        (reader,) = _read(container, RATE_HZ, longest_s, mix=True)
        return Clip(from_pcm16(bytes(reader.channels[0])), container.format.name.partition(",")[0])


def decode_recording(path: Path, rate_for: Callable[[int], int], *, mix: bool = False) -> Decoded:
    """A whole call, at the rate that `rate_for` chose from the file's own."""
    with _opened_recording(path) as container:
        rate_hz = rate_for(max(stream.rate for stream in _streams(container)))
        readers = _read(container, rate_hz, MAX_DURATION_S, mix=mix)
        for reader, stream in zip(readers, _streams(container), strict=False):
            reader.check_whole(_stated_duration_s(container, stream) or 0)
        channels = [channel for reader in readers for channel in reader.channels]
        return Decoded(rate_hz, channels, [span for reader in readers for span in reader.damaged_s])


def read_header(path: Path) -> Header:
    with _opened_recording(path) as container:
        streams = _streams(container)
        return Header(sum(stream.channels for stream in streams), max(stream.rate for stream in streams))


@contextmanager
def _opened_recording(path: Path) -> Iterator[InputContainer]:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise UnreadableAudio("it is not a file")
        if not size:
            raise UnreadableAudio("the file is empty")
        if size > MAX_FILE_BYTES:
            raise UnreadableAudio(f"the file is over the limit of {MAX_FILE_BYTES / 1024**3:g} GB")
        with path.open("rb") as file:
            if _is_cut_short(file, size):
                raise UnreadableAudio("the file is truncated")
            with _opened(file, _LOWEST_RECORDING_HZ) as container:
                streams = _streams(container)
                _check_duration(max(_stated_duration_s(container, stream) or 0 for stream in streams), MAX_DURATION_S)
                if (count := sum(stream.channels for stream in streams)) > 2:
                    raise UnreadableAudio(f"it has {count} channels; keep the caller's and the agent's only")
                yield container
    except UnreadableAudio as error:
        raise UnreadableAudio(error.cause, path) from error
    except OSError as error:
        raise UnreadableAudio(f"it cannot be read ({error.strerror})", path) from error


@contextmanager
def _opened(file: BinaryIO, lowest_rate_hz: int) -> Iterator[InputContainer]:
    size, options = file.seek(0, os.SEEK_END), dict(_OPTIONS)
    file.seek(0)
    if file.read(12).startswith(b"RIFF"):
        # Its header says all, and probing further would take longer than decoding it.
        options |= {"probesize": "32", "ignore_length": str(int(_outruns_its_header(file, size)))}
    file.seek(0)
    problem = "it is not audio in a known format, or is truncated within its header"
    try:
        with av.open(
            file, "r", container_options=options, buffer_size=_READ_BYTES, metadata_errors="ignore"
        ) as container:
            if not container.streams.audio:
                raise UnreadableAudio("the file holds no audio")
            for stream in _streams(container):
                if stream.codec_context is None or not stream.channels or stream.rate < lowest_rate_hz:
                    raise UnreadableAudio("the audio is damaged, or in a codec or at a rate that cannot be read")
            problem = "the audio is damaged or truncated"
            yield container
    except UnreadableAudio:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise UnreadableAudio(problem) from error


def _is_cut_short(file: BinaryIO, size: int) -> bool:
    """For WAV and Ogg, whose length FFmpeg takes from what is left of them."""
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


def _outruns_its_header(wav: BinaryIO, size: int) -> bool:
    """A recorder that is killed leaves the length that it last wrote, and FFmpeg would stop there."""
    past_audio = False
    for _ in range(_MOST_WAV_CHUNKS):
        left = size - wav.tell()
        if left < (_TRAILER_BYTES if past_audio else 8):
            break
        name, length = struct.unpack("<4sI", wav.read(8))
        if past_audio and name == b"RIFF":
            raise UnreadableAudio("it is several WAV files joined; give them one by one")
        if past_audio:
            return not (name.startswith(b"ID3") or (name.strip().isalnum() and length <= left))
        past_audio = name == b"data"
        wav.seek(length + length % 2, os.SEEK_CUR)
    return False


def _streams(container: InputContainer) -> Sequence[av.AudioStream]:
    """Some recorders write a mono stream for each side. Other extra streams are other versions of the first."""
    streams = container.streams.audio
    is_split = all(stream.codec_context and stream.channels == 1 for stream in streams)
    return streams if is_split else streams[:1]


def _check_duration(duration_s: float, longest_s: float) -> None:
    if duration_s > longest_s + _MISSING_S:
        limit = f"{longest_s / 3600:g} hours" if longest_s > 3600 else f"{longest_s / 60:g} minutes"
        raise AudioTooLong(f"the recording is longer than {limit}")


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


def _read(container: InputContainer, rate: int, longest_s: float, *, mix: bool) -> list["_StreamReader"]:
    streams = _streams(container)[: 1 if mix else None]
    readers = {stream.index: _StreamReader(stream, rate, longest_s, mix=mix) for stream in streams}
    starts_s = [float((stream.start_time or 0) * (stream.time_base or 0)) for stream in streams]
    for reader, start_s in zip(readers.values(), starts_s, strict=True):
        reader.start_late(start_s - min(starts_s))
    for packet in container.demux(*streams):
        readers[packet.stream.index].read(cast("av.Packet[av.AudioStream]", packet))
    for reader in readers.values():
        reader.finish()
    return list(readers.values())


class _StreamReader:
    """Time that a stream leaves out, or that cannot be decoded, becomes silence: what follows keeps its place."""

    def __init__(self, stream: av.AudioStream, rate: int, longest_s: float, *, mix: bool) -> None:
        self._rate, self._longest_s = rate, longest_s
        self.channels = [bytearray() for _ in range(1 if mix else stream.channels)]
        codec = stream.codec_context.codec.canonical_name
        # Opus recorders may send nothing during silence, and FLAC's parser drops a bad frame without a word.
        self._may_skip, self._skips_are_damage = codec in ("opus", "flac"), codec == "flac"
        if codec == "flac":
            # Or a frame that fails its checksum is played as noise.
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self._shape: tuple[int, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._origin_s: float | None = None
        self._reached_s = 0.0
        self.damaged_s: list[tuple[float, float]] = []

    @property
    def _lost_s(self) -> float:
        return sum(end_s - start_s for start_s, end_s in self.damaged_s)

    def start_late(self, delay_s: float) -> None:
        self._add_silence(delay_s)
        self._reached_s = 0.0

    def read(self, packet: "av.Packet[av.AudioStream]") -> None:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            self._add_silence(max(0.0, float((packet.duration or 0) * (packet.time_base or 0))), is_damage=True)
            return
        for frame in frames:
            self._add(frame)

    def finish(self) -> None:
        self._flush()
        if self._lost_s > max(_MOST_DAMAGED_S, _MOST_DAMAGED_SHARE * self._reached_s):
            raise UnreadableAudio(f"the audio is damaged: {self._lost_s:.1f} s of it cannot be decoded")

    def check_whole(self, stated_s: float) -> None:
        if self._reached_s < stated_s - _MISSING_S:
            raise UnreadableAudio(f"the file is truncated: it holds {self._reached_s:.1f} s of {stated_s:.1f} s")
        if self._reached_s - self._lost_s < _SHORTEST_S:
            raise UnreadableAudio("the file holds no audio")

    def _add(self, frame: av.AudioFrame) -> None:
        if self._may_skip and frame.time is not None:
            if self._origin_s is None:
                self._origin_s = frame.time - self._reached_s
            gap_s = frame.time - self._origin_s - self._reached_s
            if gap_s > (_SAMPLE_SLACK_S if self._skips_are_damage else _GAP_S):
                self._add_silence(gap_s, is_damage=self._skips_are_damage)
        # Files that were joined may differ in rate or in channels.
        shape = frame.rate, frame.layout.nb_channels
        if self._resampler is None or shape != self._shape:
            self._flush()
            layout = "mono" if len(self.channels) == 1 else "stereo"
            self._shape, self._resampler = shape, av.AudioResampler("s16p", layout, self._rate)
        self._advance(frame.samples / frame.rate)
        self._keep(self._resampler.resample(frame))

    def _add_silence(self, length_s: float, *, is_damage: bool = False) -> None:
        self._advance(length_s)
        if is_damage and length_s:
            start_s = len(self.channels[0]) / 2 / self._rate
            self.damaged_s.append((start_s, start_s + length_s))
        for channel in self.channels:
            channel += bytes(2 * round(length_s * self._rate))

    def _advance(self, length_s: float) -> None:
        self._reached_s += length_s
        _check_duration(self._reached_s, self._longest_s)

    def _flush(self) -> None:
        if self._resampler:
            self._keep(self._resampler.resample(None))

    def _keep(self, pieces: list[av.AudioFrame]) -> None:
        for piece in pieces:
            for channel, plane in zip(self.channels, piece.planes, strict=True):
                channel += memoryview(plane)[: piece.samples * 2]
