"""Spans of speech to turns, replies and overlaps."""

from collections.abc import Iterable, Mapping, Sequence

from calls.backchannels import is_backchannel
from reviews.listening.heard import Heard, Span
from reviews.timeline import Judge, Overlap, OverlapKind, Reply, Speech, Timeline


def arrange(
    heard: Heard, relabels: Mapping[float, OverlapKind] | None = None, *, reply_starts_s: Iterable[float] = ()
) -> Timeline:
    def turns(spans: Sequence[Span], words: Sequence[Speech]) -> list[Speech]:
        merged: list[Span] = []
        for start, end in spans:
            merged.append((merged.pop()[0] if merged and start - merged[-1][1] < 1 else start, end))
        return [Speech(a, b, " ".join(w.text or "" for w in words if a <= w.start_s < b) or None) for a, b in merged]

    voice, caller, overlaps, replies = turns(heard.voice_spans, heard.voice_words), [], [], []
    for sound in turns(heard.caller_spans, heard.caller_words):
        kind = OverlapKind.INTERRUPTION
        if under := next((turn for turn in voice if turn.start_s < sound.start_s < turn.end_s), None):
            brief = is_backchannel(sound.text) if sound.text else sound.end_s - sound.start_s < 0.7
            kind, judge = OverlapKind.BACKCHANNEL if brief else kind, Judge.WORDS if sound.text else Judge.SOUND
            if relabels and sound.start_s in relabels:
                kind, judge = relabels[sound.start_s], Judge.OPERATOR
            overlaps.append(Overlap(sound, under, kind, judge, under.end_s - sound.start_s < 1.2))
        if kind is OverlapKind.INTERRUPTION:
            caller.append(sound)
    for index, turn in enumerate(caller):
        answer = next((speech for speech in voice if speech.start_s >= turn.end_s), None)
        if answer and (turn is caller[-1] or answer.start_s < caller[index + 1].start_s):
            replies.append(Reply(turn, answer))
    return Timeline(
        heard.duration_s,
        tuple(caller),
        tuple(voice),
        tuple(replies),
        tuple(overlaps),
        (),
        heard.faults,
        heard.unattributed,
    )
