"""Turns to replies, overlaps and cut-ins."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter

from calls.backchannels import is_backchannel, is_objection, may_be_a_misheard_backchannel, spoken_words
from reviews.listening.heard import Heard, Span
from reviews.listening.turns import SHORTEST_PAUSE_S, caller_turns, is_brief, voice_turns, with_text
from reviews.timeline import (
    START,
    CutIn,
    DecidedBy,
    FaultKind,
    Overlap,
    OverlapKind,
    Reply,
    Speech,
    Timeline,
    next_from,
    under_way,
)

_QUESTION_MARKS = ("?", "？", "؟")
_RELABEL_SLACK_S = 0.05
# A voice that fades out later than this after a sound began has come to its own end.
_REACTION_S = 1.0
# One that breaks off was stopped, and a sound that ended this recently is the likely cause.
_CAUSE_S = 1.5
_RESTARTS_AFTER_S, _RESUMES_WITHIN_S = 0.5, 6.0
# A caller who goes on this soon after the voice starts had not finished.
_UNFINISHED_S = 1.2
# A voice that comes in on less than this of the caller's last word is merely prompt.
_LAST_WORD_S = 0.35
# A voice that starts this soon after the caller went on had made up its mind in their pause, if that was this short.
_TOO_LATE_TO_HEAR_S, _LONGEST_PAUSE_S = 0.3, 2.0
_NOTICE = re.compile(
    r"\b(recorded|monitored|recording this|quality (and|assurance)|training purposes)\b", re.IGNORECASE
)
_ALREADY_SPEAKING_S, _NOTICE_S, _PLAYS_ON_S = 0.15, 6.0, 2.0


def arrange(
    heard: Heard, relabels: Mapping[float, OverlapKind] | None = None, *, reply_starts_s: Iterable[float] = ()
) -> Timeline:
    """`relabels` maps an overlap's `at_s` to the kind that an operator gave it.

    `reply_starts_s` is where the agent says that its replies began. Sound alone cannot tell a reply that follows the
    last one at once from its next sentence.
    """
    reply_starts_s = list(reply_starts_s)
    voice_spans = voice_turns(heard, reply_starts_s)
    voice = [with_text(span, heard.voice_words) for span in voice_spans]
    spoken = [with_text(span, heard.caller_words) for span in caller_turns(heard, voice_spans)]
    cuts_s = set(heard.voice_cuts_s)

    one_track = any(fault.kind is FaultKind.ONE_TRACK for fault in heard.faults)
    # An excerpt opens in mid-speech too, and an agent that logs its replies has logged its first.
    opens_a_call = len(voice) > 2 and not reply_starts_s
    overlaps = [
        _relabelled(overlap, relabels or {})
        for overlap in ([] if one_track else _overlaps(spoken, heard.noise_spans, voice, cuts_s))
        if not (overlap.voice is voice[0] and _is_over_a_notice(overlap, may_be_unheard=opens_a_call))
    ]
    asides = {overlap.caller for overlap in overlaps if overlap.kind is not OverlapKind.INTERRUPTION}
    caller = sorted({*spoken, *(overlap.caller for overlap in overlaps)} - asides, key=START)
    cut_ins = [*_cut_ins_on_pauses(caller, voice), *_cut_ins_over_words(caller, voice, heard.caller_spans, cuts_s)]
    return Timeline(
        duration_s=heard.duration_s,
        caller=tuple(caller),
        voice=tuple(voice),
        replies=tuple(reply for reply in _replies(caller, voice) if not one_track or reply.wait_s >= SHORTEST_PAUSE_S),
        overlaps=tuple(_with_stops(overlaps, caller, voice, cuts_s)),
        cut_ins=() if one_track else tuple(sorted(cut_ins, key=attrgetter("voice_start_s"))),
        faults=heard.faults,
        unattributed=heard.unattributed,
        sides=heard.sides,
        is_recorded=True,
        cuts_s=frozenset(cuts_s),
        abrupt_ends_s=frozenset(heard.voice_abrupt_ends_s),
        dropouts=heard.voice_dropouts,
        fills=heard.voice_fills,
        voice_pauses=tuple((a, b) for (_, a), (b, _) in pairwise(heard.voice_spans) if b - a >= _RESTARTS_AFTER_S),
    )


def _overlaps(
    spoken: Sequence[Speech], noises: Sequence[Span], voice: Sequence[Speech], cuts_s: set[float]
) -> list[Overlap]:
    overlaps = []
    for sound in spoken:
        if (floor := under_way(voice, sound.start_s)) and not _answers_early(sound, floor, cuts_s):
            overlaps.append(Overlap(sound, floor, *_judge(sound, floor), voice_stopped=False))
    for span in noises:
        if (floor := under_way(voice, span[0])) and not under_way(spoken, span[0]):
            overlaps.append(Overlap(Speech(*span), floor, OverlapKind.NOISE, DecidedBy.SOUND, voice_stopped=False))
    return sorted(overlaps, key=attrgetter("at_s"))


def _answers_early(sound: Speech, floor: Speech, cuts_s: set[float]) -> bool:
    """A "yes" on the last syllable of a question answers it."""
    asked = (floor.text or "").rstrip().endswith(_QUESTION_MARKS)
    finishing = floor.end_s not in cuts_s and floor.end_s < sound.end_s
    return asked and finishing and is_brief((sound.start_s, sound.end_s))


def _is_over_a_notice(overlap: Overlap, *, may_be_unheard: bool) -> bool:
    """Whether the voice's first turn opens with a notice that the call is recorded, which nobody can interrupt.

    Its words often go unheard, because the recording starts part of the way through it.
    """
    floor, after_s = overlap.voice, overlap.at_s - overlap.voice.start_s
    if after_s > _NOTICE_S or overlap.talk_over_s < _PLAYS_ON_S:
        return False
    if _NOTICE.search(floor.text or ""):
        return True
    unworded = floor.text is None and overlap.caller.text is None
    was_playing = floor.start_s < _ALREADY_SPEAKING_S and may_be_unheard
    return was_playing and overlap.kind is OverlapKind.INTERRUPTION and (unworded or after_s < _REACTION_S)


def _judge(sound: Speech, floor: Speech) -> tuple[OverlapKind, DecidedBy]:
    text, brief = sound.text or "", is_brief((sound.start_s, sound.end_s))
    word_count = len(spoken_words(text))
    if is_backchannel(text):
        return OverlapKind.BACKCHANNEL, DecidedBy.WORDS
    answers = word_count == 1 and any(mark in (floor.text or "") for mark in _QUESTION_MARKS)
    if is_objection(text) or answers or (word_count and not may_be_a_misheard_backchannel(text)):
        return OverlapKind.INTERRUPTION, DecidedBy.WORDS
    # Nothing tells "Oakey" from a name, so whatever the agent did gets the benefit of the doubt.
    yielded_to_a_word = word_count == 1 and floor.end_s - sound.start_s < _REACTION_S
    return OverlapKind.BACKCHANNEL if brief and not yielded_to_a_word else OverlapKind.INTERRUPTION, DecidedBy.SOUND


def _relabelled(overlap: Overlap, relabels: Mapping[float, OverlapKind]) -> Overlap:
    for at_s, kind in relabels.items():
        if abs(at_s - overlap.at_s) <= _RELABEL_SLACK_S:
            return replace(overlap, kind=OverlapKind(kind), judged_by=DecidedBy.OPERATOR)
    return overlap


def _with_stops(
    overlaps: Sequence[Overlap], caller: Sequence[Speech], voice: Sequence[Speech], cuts_s: set[float]
) -> Iterator[Overlap]:
    """A voice stops once, so one overlap at most is its cause: an interruption before a backchannel before a noise."""
    for floor, group in groupby(overlaps, attrgetter("voice")):
        during = list(group)
        resumption, answer = next_from(voice, floor.end_s), next_from(caller, floor.end_s)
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
        answer = next_from(voice, turn.end_s)
        if answer is None or (following and following.start_s < answer.start_s):
            continue
        # A voice that came in before the caller's end has answered already; its next turn is no late reply.
        current = under_way(voice, turn.end_s)
        if current is None or current.start_s <= turn.start_s:
            yield Reply(turn, answer)


def _cut_ins_on_pauses(caller: Sequence[Speech], voice: Sequence[Speech]) -> Iterator[CutIn]:
    for before, after in pairwise(caller):
        entry = next_from(voice, before.end_s)
        if entry and 0 <= after.start_s - entry.start_s < _UNFINISHED_S and after.start_s < entry.end_s:
            yield CutIn(before.end_s, entry.start_s, after.start_s)


def _cut_ins_over_words(
    caller: Sequence[Speech], voice: Sequence[Speech], caller_spans: Sequence[Span], cuts_s: set[float]
) -> Iterator[CutIn]:
    for entry in voice:
        turn, at_s = under_way(caller, entry.start_s), entry.start_s
        if turn is None or turn.start_s == at_s:
            continue
        broke_off = entry.end_s in cuts_s
        murmur = is_backchannel(entry.text) if entry.text else is_brief((at_s, entry.end_s))
        if (murmur and not broke_off) or turn.end_s - at_s < _LAST_WORD_S:
            continue
        latest = bisect_right(caller_spans, (at_s, at_s)) - 1
        paused_s, resumed_s = caller_spans[latest - 1][1] if latest else -_LONGEST_PAUSE_S, caller_spans[latest][0]
        spoke_between = under_way(voice, paused_s) or next_from(voice, paused_s) is not entry
        just_resumed = at_s - resumed_s < _TOO_LATE_TO_HEAR_S and resumed_s - paused_s >= SHORTEST_PAUSE_S
        in_pause = just_resumed and at_s - paused_s < _LONGEST_PAUSE_S and not spoke_between
        yield CutIn(paused_s, at_s, resumed_s) if in_pause else CutIn(at_s, at_s, at_s)
