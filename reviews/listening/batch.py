"""Many recordings at once."""

from collections.abc import Iterator, Sequence

from reviews.listening.arranging import arrange
from reviews.listening.heard import Heard
from reviews.listening.limits import UnreadableAudio
from reviews.listening.pipeline import CallerChannel, Paths, hear
from reviews.listening.words import Transcribe
from reviews.timeline import Timeline


def hear_many(
    recordings: Sequence[Paths], *, caller_channel: CallerChannel = "left", transcribe: Transcribe | None = None
) -> Iterator[Heard | UnreadableAudio]:
    """One result for each recording, in order. A bad file yields its error, and the rest go on."""
    for paths in recordings:
        try:
            yield hear(paths, caller_channel=caller_channel, transcribe=transcribe)
        except UnreadableAudio as error:
            yield error


def listen_to_many(
    recordings: Sequence[Paths], *, caller_channel: CallerChannel = "left", transcribe: Transcribe | None = None
) -> Iterator[Timeline | UnreadableAudio]:
    for heard in hear_many(recordings, caller_channel=caller_channel, transcribe=transcribe):
        yield heard if isinstance(heard, UnreadableAudio) else arrange(heard)
