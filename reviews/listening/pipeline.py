"""The two steps from files to a timeline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from calls.record.events import Event
from reviews.listening.arranging import arrange
from reviews.listening.faults import damage
from reviews.listening.heard import Heard, Span
from reviews.listening.track import NARROW_RATE, WIDE_RATE, Floats, Track
from reviews.listening.words import Transcribe, clip_of
from reviews.timeline import OverlapKind, Side, Timeline

# One file, or the caller's file and the voice's.
Paths = str | Path | Sequence[str | Path]
CallerChannel = Literal["auto", Side]


def listen(
    paths: Paths,
    *,
    caller_channel: CallerChannel = "auto",
    transcribe: Transcribe | None = None,
    relabels: Mapping[float, OverlapKind] | None = None,
) -> Timeline:
    return arrange(hear(paths, caller_channel=caller_channel, transcribe=transcribe), relabels)


def hear(
    paths: Paths,
    *,
    caller_channel: CallerChannel = "auto",
    transcribe: Transcribe | None = None,
    events: Sequence[Event] = (),
    side_lengths_s: Sequence[float] = (),
    damaged_s: Sequence[Span] = (),
) -> Heard:
    """Raises UnreadableAudio. Without `transcribe`, no words are heard.

    `events` is the export's account of who spoke when, which helps to find the sides. The last two are for a stored
    copy, and are of the files that it was made from: each side's length, the left first, and what could not be decoded.
    """
    from reviews.listening.hearing import hear_tracks  # Loads onnxruntime.

    is_pair = not isinstance(paths, str | Path) and len(paths) == 2
    asked = "left" if is_pair else caller_channel
    tracks = read_tracks(paths, "left")
    heard = hear_tracks(tracks, asked, transcribe, events, side_lengths_s)
    return heard.model_copy(update={"faults": (*heard.faults, *damage([*damaged_s, *tracks[0].damaged_s]))})


def agent_clips(path: Path, spans: Sequence[Span]) -> list[Floats]:
    """Stretches of the agent's speech, in a recording that has the caller on the left or only one track."""
    track = read_tracks(path, "left")[-1]
    return [clip_of(track, span, sorted(spans)) for span in spans]


def read_tracks(paths: Paths, caller_channel: CallerChannel) -> list[Track]:
    """The caller's track and the voice's, or the only one. A pair of files is in that order, and starts together."""
    from voicelab.audio.decoding import decode_recording, read_header  # Loads FFmpeg.

    files = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if len(files) not in (1, 2):
        raise ValueError(f"A recording is one file or a pair, not {len(files)}.")
    is_pair = len(files) == 2
    # A single file is opened only once: that takes longer than decoding it.
    pair_hz = max(read_header(file).rate_hz for file in files) if is_pair else 0
    channels: list[bytearray] = []
    damaged_s: set[Span] = set()
    for file in files:
        rate, decoded, lost_s = decode_recording(
            file, lambda own_hz: NARROW_RATE if max(own_hz, pair_hz) <= NARROW_RATE else WIDE_RATE, mix=is_pair
        )
        channels += decoded
        damaged_s |= {(round(start_s, 3), round(end_s, 3)) for start_s, end_s in lost_s}
    tracks = []
    for channel in channels:
        padding = bytes(max(map(len, channels)) - len(channel))
        channel += padding
        tracks.append(Track(np.frombuffer(channel, np.int16), rate, len(padding) / 2 / rate, tuple(sorted(damaged_s))))
    return tracks[::-1] if caller_channel == "right" and len(files) == 1 else tracks
