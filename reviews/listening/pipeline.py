"""The two steps from files to a timeline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from calls.record.events import Event
from reviews.listening.arranging import arrange
from reviews.listening.heard import Heard
from reviews.listening.track import Track
from reviews.listening.words import Transcribe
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
) -> Heard:
    """Raises UnreadableAudio. Without `transcribe`, no words are heard.

    `events` is the export's account of who spoke when, which helps to find the sides. `side_lengths_s` is for a
    recording that was joined from a file for each side: how long each was, the left first.
    """
    from reviews.listening.hearing import hear_tracks  # Loads onnxruntime.

    is_pair = not isinstance(paths, str | Path) and len(paths) == 2
    asked = "left" if is_pair else caller_channel
    return hear_tracks(read_tracks(paths, "left"), asked, transcribe, events, side_lengths_s)


def read_tracks(paths: Paths, caller_channel: CallerChannel) -> list[Track]:
    """The caller's track and the voice's, or the only one. A pair of files is already in that order."""
    from reviews.listening.decoding import decode, decode_pair  # Loads FFmpeg.

    files = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if len(files) == 2:
        return decode_pair(files)
    if len(files) != 1:
        raise ValueError(f"A recording is one file or a pair, not {len(files)}.")
    tracks = decode(files[0])
    return tracks[::-1] if caller_channel == "right" else tracks
