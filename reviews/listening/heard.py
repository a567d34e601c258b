"""What was heard on each track, before anything is concluded from it."""

from reviews.timeline import RecordingFault, Sides, Speech
from voicelab.frozen import Frozen

Span = tuple[float, float]


class Heard(Frozen):
    """Small enough to store, so that a review can be recomputed without its audio."""

    duration_s: float
    # Stretches of speech as (start_s, end_s). Only gaps too short to be a pause are closed.
    caller_spans: tuple[Span, ...] = ()
    voice_spans: tuple[Span, ...] = ()
    # Barks, knocks and the like on the caller's track.
    noise_spans: tuple[Span, ...] = ()
    # The ends of those voice spans that break off in mid-sound.
    voice_cuts_s: tuple[float, ...] = ()
    # The ends that are as sudden, but come after the word has begun to fade.
    voice_abrupt_ends_s: tuple[float, ...] = ()
    # Gaps that both begin and end in mid-sound.
    voice_dropouts: tuple[Span, ...] = ()
    # Typing, music, ringing and the like on the voice's track.
    voice_fills: tuple[Span, ...] = ()
    # Empty when nothing was transcribed.
    caller_words: tuple[Speech, ...] = ()
    voice_words: tuple[Speech, ...] = ()
    unattributed: tuple[Speech, ...] = ()
    faults: tuple[RecordingFault, ...] = ()
    # None where the speakers could not be told apart, and in hearings from before sides were found.
    sides: Sides | None = None
