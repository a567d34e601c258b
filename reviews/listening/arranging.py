"""Turns to replies, overlaps and cut-ins."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter

from calls.backchannels import is_backchannel, is_objection, spoken_words
from reviews.listening.heard import Heard, Span
from reviews.listening.turns import caller_turns, is_brief, voice_turns, with_text
from reviews.timeline import CutIn, Judge, Overlap, OverlapKind, Reply, Speech, Timeline

_START = attrgetter("start_s")
_RELABEL_SLACK_S = 0.05
# A voice that fades out later than this after a sound began has come to its own end.
_REACTION_S = 1.0
# One that breaks off was stopped, and a sound that ended this recently is the likely cause.
_CAUSE_S = 1.5
_RESUMES_WITHIN_S = 6.0
# A caller who goes on this soon after the voice starts had not finished.
_UNFINISHED_S = 1.2


def arrange(
    heard: Heard, relabels: Mapping[float, OverlapKind] | None = None, *, reply_starts_s: Iterable[float] = ()
) -> Timeline:
    """`relabels` maps an overlap's `at_s` to the kind that an operator gave it.

    `reply_starts_s` is where the agent says that its replies began. Sound alone cannot tell a reply that follows the
    last one at once from its next sentence.
    """
    voice_spans = voice_turns(heard, reply_starts_s)
    voice = [with_text(span, heard.voice_words) for span in voice_spans]
    spoken = [with_text(span, heard.caller_words) for span in caller_turns(heard, voice_spans)]
    cuts_s = set(heard.voice_cuts_s)

    overlaps = [_relabelled(overlap, relabels or {}) for overlap in _overlaps(spoken, heard.noise_spans, voice, cuts_s)]
    asides = {overlap.caller for overlap in overlaps if overlap.kind is not OverlapKind.INTERRUPTION}
    caller = sorted({*spoken, *(overlap.caller for overlap in overlaps)} - asides, key=_START)
    return Timeline(
        duration_s=heard.duration_s,
        caller=tuple(caller),
        voice=tuple(voice),
        replies=tuple(_replies(caller, voice)),
        overlaps=tuple(_with_stops(overlaps, caller, voice, cuts_s)),
        cut_ins=tuple(_cut_ins(caller, voice)),
        faults=heard.faults,
        unattributed=heard.unattributed,
        sides=heard.sides,
    )


def _under_way(turns: Sequence[Speech], at_s: float) -> Speech | None:
    latest = bisect_right(turns, at_s, key=_START) - 1
    return turns[latest] if latest >= 0 and at_s < turns[latest].end_s else None


def _next(turns: Sequence[Speech], from_s: float) -> Speech | None:
    index = bisect_left(turns, from_s, key=_START)
    return turns[index] if index < len(turns) else None


def _overlaps(
    spoken: Sequence[Speech], noises: Sequence[Span], voice: Sequence[Speech], cuts_s: set[float]
) -> list[Overlap]:
    overlaps = []
    for sound in spoken:
        if (floor := _under_way(voice, sound.start_s)) and not _answers_early(sound, floor, cuts_s):
            overlaps.append(Overlap(sound, floor, *_judge(sound, floor), voice_stopped=False))
    for span in noises:
        if (floor := _under_way(voice, span[0])) and not _under_way(spoken, span[0]):
            overlaps.append(Overlap(Speech(*span), floor, OverlapKind.NOISE, Judge.SOUND, voice_stopped=False))
    return sorted(overlaps, key=attrgetter("at_s"))


def _answers_early(sound: Speech, floor: Speech, cuts_s: set[float]) -> bool:
    """A "yes" on the last syllable of a question answers it."""
    asked = (floor.text or "").rstrip().endswith(("?", "？", "؟"))
    finishing = floor.end_s not in cuts_s and floor.end_s < sound.end_s
    return asked and finishing and is_brief((sound.start_s, sound.end_s))


def _judge(sound: Speech, floor: Speech) -> tuple[OverlapKind, Judge]:
    text, brief = sound.text or "", is_brief((sound.start_s, sound.end_s))
    word_count = len(spoken_words(text))
    if is_backchannel(text):
        return OverlapKind.BACKCHANNEL, Judge.WORDS
    if is_objection(text) or word_count > 1:
        return OverlapKind.INTERRUPTION, Judge.WORDS
    # One brief word that is neither is often a misheard "okay". Whatever the voice did gets the benefit of the doubt.
    yielded_to_a_word = word_count == 1 and floor.end_s - sound.start_s < _REACTION_S
    return OverlapKind.BACKCHANNEL if brief and not yielded_to_a_word else OverlapKind.INTERRUPTION, Judge.SOUND


def _relabelled(overlap: Overlap, relabels: Mapping[float, OverlapKind]) -> Overlap:
    for at_s, kind in relabels.items():
        if abs(at_s - overlap.at_s) <= _RELABEL_SLACK_S:
            return replace(overlap, kind=OverlapKind(kind), judged_by=Judge.OPERATOR)
    return overlap


def _with_stops(
    overlaps: Sequence[Overlap], caller: Sequence[Speech], voice: Sequence[Speech], cuts_s: set[float]
) -> Iterator[Overlap]:
    """A voice stops once, so one overlap at most is its cause: an interruption before a backchannel before a noise."""
    for floor, group in groupby(overlaps, attrgetter("voice")):
        during = list(group)
        resumption, answer = _next(voice, floor.end_s), _next(caller, floor.end_s)
        resumes = (
            resumption is not None
            and resumption.start_s - floor.end_s < _RESUMES_WITHIN_S
            and (answer is None or answer.start_s > resumption.start_s)
        )
        suspects = [overlap for overlap in during if _could_have_stopped(overlap, floor.end_s in cuts_s, resumes)]
        cause = min(suspects, key=lambda overlap: (list(OverlapKind).index(overlap.kind), -overlap.at_s), default=None)
        yield from (replace(overlap, voice_stopped=overlap is cause) for overlap in during)


def _could_have_stopped(overlap: Overlap, broke_off: bool, resumes: bool) -> bool:
    if overlap.kind is OverlapKind.INTERRUPTION:
        return broke_off or overlap.voice.end_s - overlap.caller.end_s < _REACTION_S
    if broke_off:
        return overlap.voice.end_s - overlap.caller.end_s < _CAUSE_S
    return overlap.kind is OverlapKind.BACKCHANNEL and resumes and overlap.talk_over_s < _REACTION_S


def _replies(caller: Sequence[Speech], voice: Sequence[Speech]) -> Iterator[Reply]:
    for turn, following in zip(caller, [*caller[1:], None], strict=False):
        answer = _next(voice, turn.end_s)
        if answer is None or (following and following.start_s < answer.start_s):
            continue
        # A voice that came in before the caller's end has answered already; its next turn is no late reply.
        current = _under_way(voice, turn.end_s)
        if current is None or current.start_s <= turn.start_s:
            yield Reply(turn, answer)


def _cut_ins(caller: Sequence[Speech], voice: Sequence[Speech]) -> Iterator[CutIn]:
    for before, after in pairwise(caller):
        entry = _next(voice, before.end_s)
        if entry and 0 <= after.start_s - entry.start_s < _UNFINISHED_S and after.start_s < entry.end_s:
            yield CutIn(before.end_s, entry.start_s, after.start_s)
