"""Bridge the pauses inside a turn, but never a gap in which the floor changed hands."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence

from reviews.listening.heard import Heard, Span
from reviews.timeline import Speech

# A longer silence ends a turn even if nobody else speaks.
PAUSE_S = 1.0
SHORTEST_PAUSE_S = 0.25
# By sound alone, anything briefer is an acknowledgement.
BRIEF_S = 0.66
# How far a reported reply start may lie from the sound that it names.
_REPORT_SLACK_S = 0.15
# The longest that each kind of gap usually lasts in speech that was never stopped.
_DROPOUT_S, _COMMA_S, _SENTENCE_PAUSE_S, _LONG_BREATH_S = 0.1, 0.42, 0.55, 0.8
_SLOWEST_STOP_S = 5.0


def bridge(spans: Iterable[Span], parted: Callable[[Span, Span], bool]) -> list[Span]:
    """Join each span to the turn before it, unless `parted(turn, span)`."""
    turns: list[Span] = []
    for span in spans:
        if turns and not parted(turns[-1], span):
            turns[-1] = (turns[-1][0], span[1])
        else:
            turns.append(span)
    return turns


def is_brief(span: Span) -> bool:
    return span[1] - span[0] < BRIEF_S


def voice_turns(heard: Heard, reply_starts_s: Iterable[float]) -> list[Span]:
    spans, reported = _split_at_replies(heard.voice_spans, reply_starts_s)
    phrases = bridge(heard.caller_spans, lambda phrase, span: span[0] - phrase[1] >= _SENTENCE_PAUSE_S)
    cuts_s = set(heard.voice_cuts_s)

    def parted(turn: Span, span: Span) -> bool:
        stop_s, restart_s = turn[1], span[0]
        gap_s = restart_s - stop_s
        if gap_s >= PAUSE_S or restart_s in reported:
            return True
        latest = bisect_left(phrases, (restart_s,)) - 1
        if latest < 0 or gap_s < _DROPOUT_S or phrases[latest][1] < turn[0]:
            return False
        return _floor_changed_hands(phrases[latest], stop_s, restart_s, broke_off=stop_s in cuts_s)

    return bridge(spans, parted)


def _floor_changed_hands(phrase: Span, stop_s: float, restart_s: float, *, broke_off: bool) -> bool:
    """Whether the voice fell silent for the caller's `phrase`, rather than to draw breath."""
    began_s, ended_s = phrase
    gap_s, since_phrase_s = restart_s - stop_s, stop_s - ended_s
    if gap_s < _COMMA_S:
        return broke_off and not is_brief(phrase) and stop_s < ended_s < restart_s
    if is_brief(phrase):
        return began_s < stop_s and since_phrase_s < PAUSE_S and (broke_off or gap_s >= _LONG_BREATH_S)
    if broke_off:
        return since_phrase_s < _SLOWEST_STOP_S
    # A voice that carries on over the caller had only paused.
    return ended_s < restart_s and since_phrase_s < (PAUSE_S if gap_s >= _SENTENCE_PAUSE_S else 0)


def caller_turns(heard: Heard, voice: Sequence[Span]) -> list[Span]:
    def parted(turn: Span, span: Span) -> bool:
        gap_s = span[0] - turn[1]
        latest = bisect_right(voice, (span[0],)) - 1
        if gap_s >= PAUSE_S or latest < 0:
            return gap_s >= PAUSE_S
        voice_start_s, voice_end_s = voice[latest]
        if voice_start_s >= turn[1]:
            # No agent can have taken so short a gap for the end of the turn.
            return gap_s >= SHORTEST_PAUSE_S
        # "Yeah ... yeah" under the voice is two acknowledgements, not one long interruption.
        return gap_s >= _SENTENCE_PAUSE_S and is_brief(turn) and voice_start_s <= turn[0] and voice_end_s > span[0]

    return bridge(heard.caller_spans, parted)


def with_text(span: Span, words: Sequence[Speech]) -> Speech:
    """The turn, with the words of every clip whose middle lies in it."""

    def middle_s(clip: Speech) -> float:
        return (clip.start_s + clip.end_s) / 2

    inside = words[bisect_left(words, span[0], key=middle_s) : bisect_right(words, span[1], key=middle_s)]
    return Speech(*span, " ".join(clip.text for clip in inside if clip.text) if inside else None)


def _split_at_replies(spans: Sequence[Span], reply_starts_s: Iterable[float]) -> tuple[list[Span], set[float]]:
    """The spans, split where a reply follows another with no gap, and the starts of those that open a reply."""
    pieces, starts_s = list(spans), set()
    for at_s in sorted(reply_starts_s):
        after = bisect_left(pieces, (at_s,))
        nearby = [start_s for start_s, _ in pieces[max(after - 1, 0) : after + 1]]
        nearest_s = min(nearby, key=lambda start_s: abs(start_s - at_s), default=None)
        if nearest_s is not None and abs(nearest_s - at_s) <= _REPORT_SLACK_S:
            starts_s.add(nearest_s)
        elif after and at_s < pieces[after - 1][1] - _REPORT_SLACK_S:
            (start_s, end_s), split_s = pieces[after - 1], round(at_s, 3)
            pieces[after - 1 : after] = [(start_s, split_s), (split_s, end_s)]
            starts_s.add(split_s)
    return pieces, starts_s
