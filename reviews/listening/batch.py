"""Many recordings at once, on all cores."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

from calls.record.events import Event
from reviews.listening.arranging import arrange
from reviews.listening.heard import Heard
from reviews.listening.pipeline import CallerChannel, Paths, hear
from reviews.listening.words import Transcribe
from reviews.timeline import Timeline
from voicelab.audio.limits import UnreadableAudio

# Each thread holds one recording in memory, and beyond this many they mostly wait for the interpreter.
_MOST_THREADS = 4


def hear_many(
    recordings: Sequence[Paths],
    *,
    caller_channel: CallerChannel = "auto",
    transcribe: Transcribe | None = None,
    events: Iterable[Sequence[Event]] | None = None,
) -> Iterator[Heard | UnreadableAudio]:
    """One result for each recording, in order. A bad file yields its error, and the rest go on.

    `events` holds each one's export, if it has one.

    Threads suffice, as FFmpeg, NumPy and the models release the interpreter, and they share one copy of each model.
    `transcribe` is called from several of them at once.
    """

    def attempt(paths: Paths, logged: Sequence[Event]) -> Heard | UnreadableAudio:
        try:
            return hear(paths, caller_channel=caller_channel, transcribe=transcribe, events=logged)
        except UnreadableAudio as error:
            # A fresh one, whose traceback does not keep half-decoded audio alive.
            return UnreadableAudio(error.cause, error.path)

    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        yield from threads.map(attempt, recordings, repeat(()) if events is None else events)
    finally:
        # A thread may be minutes from the end of a download or a long call, and Ctrl-C must not wait for it.
        threads.shutdown(wait=False, cancel_futures=True)


def listen_to_many(
    recordings: Sequence[Paths], *, caller_channel: CallerChannel = "auto", transcribe: Transcribe | None = None
) -> Iterator[Timeline | UnreadableAudio]:
    for heard in hear_many(recordings, caller_channel=caller_channel, transcribe=transcribe):
        yield heard if isinstance(heard, UnreadableAudio) else arrange(heard)
