"""Choose the clips to transcribe, and attach their words."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat

import numpy as np

from reviews.listening.heard import Heard, Span
from reviews.listening.track import Floats, Track
from reviews.listening.turns import PAUSE_S, bridge, caller_turns, voice_turns
from reviews.timeline import Speech

# Maps 16 kHz clips to their texts.
Transcribe = Callable[[list[Floats]], list[str]]

# Whisper hears 30 s at a time.
_LONGEST_CLIP_S = 27
_MARGIN_S = 0.12
_CLIP_PEAK = 0.7
# Bounds the audio held at once, however long the call.
_CLIPS_AT_ONCE = 64


def with_words(heard: Heard, caller: Track, voice: Track, transcribe: Transcribe) -> Heard:
    """Each turn is a clip of its own, so that no word can be given to the wrong one."""
    if heard.unattributed:
        phrases = [(caller, (phrase.start_s, phrase.end_s)) for phrase in heard.unattributed]
        return heard.model_copy(update={"unattributed": _words(phrases, transcribe)})
    voice_spans = voice_turns(heard, ())
    caller_clips = _clips(caller_turns(heard, voice_spans), heard.caller_spans)
    voice_clips = _clips(voice_spans, heard.voice_spans)
    words = _words([*zip(repeat(caller), caller_clips), *zip(repeat(voice), voice_clips)], transcribe)
    return heard.model_copy(
        update={"caller_words": words[: len(caller_clips)], "voice_words": words[len(caller_clips) :]}
    )


def phrases_of_mix(spans: Sequence[Span]) -> list[Span]:
    """With both sides on one track, any real pause may be a change of speaker."""
    return _clips(bridge(spans, lambda phrase, span: span[0] - phrase[1] >= PAUSE_S / 2), spans)


def _clips(turns: Sequence[Span], spans: Sequence[Span]) -> list[Span]:
    return [
        clip
        for start_s, end_s in turns
        for clip in _fitted(spans[bisect_left(spans, (start_s,)) : bisect_left(spans, (end_s,))])
    ]


def _fitted(spans: Sequence[Span]) -> Iterator[Span]:
    """One turn as clips that are short enough, parted at the longest pause in the later half of each."""
    first = 0
    while first < len(spans):
        start_s = spans[first][0]
        stop = len(spans)
        if spans[-1][1] - start_s > _LONGEST_CLIP_S:
            limit = bisect_left(spans, (start_s + _LONGEST_CLIP_S,))
            choices = range((first + limit) // 2 + 1, limit)
            stop = max(choices, key=lambda index: spans[index][0] - spans[index - 1][1], default=first + 1)
        yield start_s, spans[stop - 1][1]
        first = stop


def _words(clips: Sequence[tuple[Track, Span]], transcribe: Transcribe) -> tuple[Speech, ...]:
    texts: list[str] = []
    for first in range(0, len(clips), _CLIPS_AT_ONCE):
        texts += transcribe([_audio(*clip) for clip in clips[first : first + _CLIPS_AT_ONCE]])
    return tuple(Speech(*span, text.strip()) for (_, span), text in zip(clips, texts, strict=True))


def _audio(track: Track, span: Span) -> Floats:
    """At one level, since a quiet caller is transcribed worse."""
    clip = track.clip(span[0] - _MARGIN_S, span[1] + _MARGIN_S)
    return clip * np.float32(_CLIP_PEAK / max(float(np.abs(clip).max()), 1e-3))
