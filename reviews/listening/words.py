"""Choose the clips to transcribe, and attach their words."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat

import numpy as np

from reviews.listening.heard import Heard, Span
from reviews.listening.track import Floats, Track
from reviews.listening.turns import PAUSE_S, bridge, caller_turns, voice_turns
from reviews.timeline import Speech
from voicelab.audio.pcm import gain, level_db

# Maps 16 kHz clips to their texts.
Transcribe = Callable[[list[Floats]], list[str]]

# Whisper hears 30 s at a time.
_LONGEST_CLIP_S = 27
# It mishears a first word that has no lead-in, and speech that is much louder or fainter than usual.
_MARGIN_S, _LEVEL_DB = 0.4, -30
# Bounds the audio held at once, however long the call.
_CLIPS_AT_ONCE = 64


def with_words(heard: Heard, caller: Track, voice: Track, transcribe: Transcribe) -> Heard:
    """Each turn is a clip of its own, so that no word can be given to the wrong one."""
    if heard.unattributed:
        phrases = [(caller, (phrase.start_s, phrase.end_s)) for phrase in heard.unattributed]
        return heard.model_copy(update={"unattributed": words_in(phrases, transcribe)})
    voice_spans = voice_turns(heard, ())
    caller_clips = _clips(caller_turns(heard, voice_spans), heard.caller_spans)
    voice_clips = _clips(voice_spans, heard.voice_spans)
    words = words_in([*zip(repeat(caller), caller_clips), *zip(repeat(voice), voice_clips)], transcribe)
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


def words_in(clips: Sequence[tuple[Track, Span]], transcribe: Transcribe) -> tuple[Speech, ...]:
    texts: list[str] = []
    # On one track, the two speakers' clips are each other's neighbours.
    tracks = {id(track) for track, _ in clips}
    spans = {key: sorted(span for track, span in clips if id(track) == key) for key in tracks}
    audio = (clip_of(track, span, spans[id(track)]) for track, span in clips)
    while batch := list(islice(audio, _CLIPS_AT_ONCE)):
        texts += transcribe(batch)
    return tuple(Speech(*span, text.strip()) for (_, span), text in zip(clips, texts, strict=True))


def clip_of(track: Track, span: Span, on_track: Sequence[Span]) -> Floats:
    """At the usual level of speech, with margins that reach at most half way to the track's next clip."""
    start_s, end_s = span
    index = bisect_left(on_track, span)
    before_s = min([_MARGIN_S, *((start_s - other[1]) / 2 for other in on_track[max(index - 1, 0) : index])])
    after_s = min([_MARGIN_S, *((other[0] - end_s) / 2 for other in on_track[index + 1 : index + 2])])
    clip = track.clip(start_s - before_s, end_s + after_s)
    speech_db = level_db(track.read(round(start_s * track.rate), round(end_s * track.rate)))
    return clip * np.float32(gain(_LEVEL_DB - speech_db))
