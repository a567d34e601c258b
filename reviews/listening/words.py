"""Choose the clips to transcribe, and attach their words."""

from collections.abc import Callable, Iterable

from reviews.listening.arranging import arrange
from reviews.listening.heard import Heard
from reviews.listening.track import Floats, Track
from reviews.timeline import Speech

# Maps 16 kHz clips to their texts.
Transcribe = Callable[[list[Floats]], list[str]]


def with_words(heard: Heard, caller: Track, voice: Track, transcribe: Transcribe) -> Heard:
    def words(track: Track, turns: Iterable[Speech]) -> tuple[Speech, ...]:
        spans = sorted({(turn.start_s, turn.end_s) for turn in turns})
        texts = transcribe([track.clip(start - 0.1, end + 0.1) for start, end in spans])
        return tuple(Speech(*span, text.strip()) for span, text in zip(spans, texts, strict=True))

    timeline = arrange(heard)
    return heard.model_copy(
        update={
            "caller_words": words(caller, [*timeline.caller, *(overlap.caller for overlap in timeline.overlaps)]),
            "voice_words": words(voice, timeline.voice),
            "unattributed": words(caller, heard.unattributed),
        }
    )
