"""The two steps from files to a timeline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from reviews.listening.arranging import arrange
from reviews.listening.heard import Heard
from reviews.listening.track import Track
from reviews.listening.words import Transcribe, with_words
from reviews.timeline import FaultKind, OverlapKind, RecordingFault, Speech, Timeline

# One file, or the caller's file and the voice's.
Paths = str | Path | Sequence[str | Path]
CallerChannel = Literal["left", "right"]


def listen(
    paths: Paths,
    *,
    caller_channel: CallerChannel = "left",
    transcribe: Transcribe | None = None,
    relabels: Mapping[float, OverlapKind] | None = None,
) -> Timeline:
    return arrange(hear(paths, caller_channel=caller_channel, transcribe=transcribe), relabels)


def hear(paths: Paths, *, caller_channel: CallerChannel = "left", transcribe: Transcribe | None = None) -> Heard:
    """Raises UnreadableAudio. Without `transcribe`, no words are heard."""
    from reviews.listening.hearing import hear_tracks, speech_spans

    tracks = read_tracks(paths, caller_channel)
    if len(tracks) == 1:
        heard = Heard(
            duration_s=tracks[0].duration_s,
            unattributed=tuple(Speech(*span) for span in speech_spans(tracks[0])),
            faults=(RecordingFault(FaultKind.ONE_TRACK, "Timing needs a track for each side."),),
        )
    else:
        heard = hear_tracks(*tracks)
    return with_words(heard, tracks[0], tracks[-1], transcribe) if transcribe else heard


def read_tracks(paths: Paths, caller_channel: CallerChannel) -> list[Track]:
    from reviews.listening.decoding import decode

    files = [paths] if isinstance(paths, str | Path) else paths
    tracks = [track for file in files for track in decode(Path(file))]
    return tracks[::-1] if caller_channel == "right" and len(files) == 1 else tracks
