"""Which of two speakers is the agent. No one sign is proof, so each is weighed."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from calls.backchannels import spoken_words
from calls.record.events import AgentSaid, CallerSaid, Event
from reviews.listening.heard import Span
from reviews.listening.turns import PAUSE_S, bridge, is_brief
from reviews.timeline import Side, Sides, covered_s

# Weights are rough log-odds. Most recorders put the caller on the left, so less than this does not move them.
_ENOUGH = 2.0
_WORTH_NAMING = 0.5
# An agent greets at once. A caller who speaks first later than this has waited in vain.
_GREETING_WITHIN_S = 2.8
_HELLO_S, _ALREADY_SPEAKING_S, _AT_ONCE_S = 1.5, 0.15, 0.7
_INTRODUCTION_S, _ENOUGH_TALK_S = 2.0, 12.0
_THINKING_ENDS_WITHIN_S = 0.6

_AGENTS_WORDS = re.compile(
    r"\b(thanks?( you)? for (calling|contacting|holding|waiting|letting me know)|welcome to|you've reached"
    r"|(how|what) (else )?(can|may|could) i (help|assist|do for)|(is there )?anything else i can|be recorded"
    r"|(i'm|i am) (calling|reaching out) (from|on behalf)|(virtual|ai|automated|voice) (assistant|agent|receptionist)"
    r"|am i speaking (with|to)|would you like|do you (prefer|want me to)|let me (check|look|see|pull|confirm)"
    r"|(can|could|may) (i (have|get)|you (please )?(provide|confirm|spell|verify|tell me)) your|please provide"
    r"|your (appointment|order|booking|reservation|account|request) (is|has|was)|you're (all set|welcome)"
    r"|(we|we're|we are) (open|closed?|offer)|happy to help|our (records|office|team|hours))\b"
)
_CALLERS_WORDS = re.compile(
    r"\b(i('d| would) like to (book|make|schedule|reschedule|cancel|order|check|know|speak|pay|change|move)"
    r"|i (need|want) (to (book|make|schedule|reschedule|cancel|order|know|speak|pay|change|get)|an?|my)"
    r"|i was wondering|can you (help|tell) me(?! your)|(are you|do you) (open|accept|take|offer|sell)"
    r"|my (date of birth|birthday|appointment|order|account|card|insurance|address|prescription|phone number)"
    r"|how much (is|does|do|are)|what (time|are your)|that's all|wrong number|who is this|not interested)\b"
)


@dataclass(frozen=True)
class Speaker:
    """What is known of one side before its role is."""

    spans: Sequence[Span]
    # Sounds other than speech. On one track, both have the same.
    sounds: Sequence[Span] = ()
    cuts_s: Sequence[float] = ()
    # How much the voice's colour changes from turn to turn, in decibels.
    unsteadiness_db: float | None = None
    echoes_on_the_other: bool = False
    words: str = ""

    @property
    def turns(self) -> list[Span]:
        return bridge(self.spans, lambda turn, span: span[0] - turn[1] >= PAUSE_S)

    @property
    def talk_s(self) -> float:
        return sum(end_s - start_s for start_s, end_s in self.spans)


class Sign(NamedTuple):
    # Completes "That side …".
    says: str
    weight: float


def choose_sides(a: Speaker, b: Speaker, asked: str, events: Sequence[Event], *, one_track: bool) -> Sides:
    """`a` is the left channel or, on one track, the speaker who is heard first."""
    names: tuple[Side, Side] = ("first", "second") if one_track else ("left", "right")
    if not one_track and asked in ("first", "second") and a.spans and b.spans:
        asked = names[(a.spans[0] < b.spans[0]) != (asked == "first")]
    if asked in names:
        caller = names[names.index(asked)]
        return Sides(caller, "given", f"{_placed(caller)}, as given.")

    signs = [list(_signs(a, b, events, one_track)), list(_signs(b, a, events, one_track))]
    a_leads = sum(sign.weight for sign in signs[0]) - sum(sign.weight for sign in signs[1])
    if abs(a_leads) < (_ENOUGH / 2 if one_track else _ENOUGH):
        # One track has no usual order to fall back on.
        caller = names[one_track and a_leads >= 0]
        return Sides(caller, "default", f"{_placed(caller)}, by default: the evidence was too weak to tell.")
    caller = names[a_leads > 0]
    named = [sign.says for sign in sorted(signs[a_leads < 0], key=lambda s: -s.weight) if sign.weight >= _WORTH_NAMING]
    listed = " and ".join(filter(None, (", ".join(named[:-1]), *named[-1:])))
    return Sides(caller, "evidence", f"{_placed(caller)}: the other {'speaker' if one_track else 'side'} {listed}.")


def _placed(caller: Side) -> str:
    if caller in ("left", "right"):
        return f"The caller is on the {caller}"
    return f"From one track. The caller is the speaker who is heard {caller}"


def _signs(own: Speaker, other: Speaker, events: Sequence[Event], one_track: bool) -> Iterator[Sign]:
    """The reasons to take `own` for the agent."""
    yield Sign("is the agent by the export's times", 6 * _agrees_in_time(own, other, events))
    yield Sign("says the agent's words in the export", 6 * _agrees_in_words(own, other, events))
    plain_own, plain_other = (" ".join(spoken_words(speaker.words)) for speaker in (own, other))
    telling = {match[0] for match in (*_AGENTS_WORDS.finditer(plain_own), *_CALLERS_WORDS.finditer(plain_other))}
    yield Sign("speaks as an agent does", 1.5 * min(len(telling), 6))
    if not own.spans or not other.spans:
        return
    yield _opening(own, other, one_track)
    yield Sign("speaks last", 0.4 * (own.spans[-1][1] > other.spans[-1][1]))
    if own.talk_s + other.talk_s > _ENOUGH_TALK_S:
        yield Sign("talks more", min(max(1.2 * math.log2(own.talk_s / other.talk_s), 0), 1.5))
    thinks_more = _thinking_share(own) - _thinking_share(other)
    yield Sign("plays a sound before its replies", min(max(8 * thinks_more - 1, 0), 3.5))
    if own.unsteadiness_db and other.unsteadiness_db:
        doublings = math.log2(other.unsteadiness_db / own.unsteadiness_db)
        yield Sign("has the steadier voice", min(max(2 * doublings - 0.8, 0), 1.2))
    if not one_track:
        yield Sign("echoes on the other track", 2 * own.echoes_on_the_other)
        yield Sign("is stopped in mid-word", min(0.6 * _stopped(own, other), 1.2))
        yield Sign("gets murmurs of agreement", min(0.5 * _murmured_to(own, other), 1))


def _opening(own: Speaker, other: Speaker, one_track: bool) -> Sign:
    (start_s, end_s), (their_start_s, their_end_s) = own.turns[0], other.turns[0]
    if their_start_s < start_s:
        # On an outbound call, whoever picks up says hello, and the agent then introduces itself.
        answers_hello = their_end_s - their_start_s < _HELLO_S and end_s - start_s > _INTRODUCTION_S
        return Sign("introduces itself after a hello", 1.8 * answers_hello)
    # On one track, a recording may open in the middle of a notice in a third voice, which the greeting follows at once.
    is_notice = one_track and start_s < _ALREADY_SPEAKING_S and their_start_s - end_s < _AT_ONCE_S
    if end_s - start_s < _HELLO_S or is_notice:
        return Sign("greets", 0)
    ringing = [until_s for _, until_s in (*own.sounds, *other.sounds) if until_s <= start_s + _ALREADY_SPEAKING_S]
    at_once = start_s - max(ringing, default=0) < _GREETING_WITHIN_S
    contested = their_start_s - start_s < PAUSE_S if start_s > _ALREADY_SPEAKING_S else one_track
    return Sign("greets", 2 if at_once and not contested else 0.8)


def _thinking_share(speaker: Speaker) -> float:
    """The share of its turns that come straight after typing or music. One may do so by chance."""
    ends_s, turns = [end_s for _, end_s in speaker.sounds], speaker.turns
    count = sum(
        bisect_right(ends_s, start_s + 0.1) > bisect_left(ends_s, start_s - _THINKING_ENDS_WITHIN_S)
        for start_s, _ in turns[1:]
    )
    return count / len(turns) if count > 1 else 0


def _stopped(own: Speaker, other: Speaker) -> int:
    return sum(covered_s(other.spans, cut_s - 0.5, cut_s) > 0.2 for cut_s in own.cuts_s)


def _murmured_to(own: Speaker, other: Speaker) -> int:
    return sum(is_brief(turn) and covered_s(own.spans, turn[0] - 0.5, turn[1] + 1) > 1.2 for turn in other.turns)


def _agrees_in_time(own: Speaker, other: Speaker, events: Sequence[Event]) -> bool:
    """The clocks may differ, and then no choice fits most lines."""
    lines = [event for event in events if isinstance(event, CallerSaid | AgentSaid)]
    fitting = 0
    for line in lines:
        speaker, listener = (own, other) if isinstance(line, AgentSaid) else (other, own)
        until_s = line.end_s if line.end_s and line.end_s > line.at_s else line.at_s + 2
        fitting += covered_s(speaker.spans, line.at_s, until_s) > 2 * covered_s(listener.spans, line.at_s, until_s)
    return len(lines) >= 2 and fitting >= 0.75 * len(lines)


def _agrees_in_words(own: Speaker, other: Speaker, events: Sequence[Event]) -> bool:
    agents, callers = (
        {word for event in events if isinstance(event, kind) for word in spoken_words(event.text)}
        for kind in (AgentSaid, CallerSaid)
    )
    own_words, other_words = set(spoken_words(own.words)), set(spoken_words(other.words))
    straight = len(own_words & (agents - callers)) + len(other_words & (callers - agents))
    crossed = len(own_words & (callers - agents)) + len(other_words & (agents - callers))
    return straight >= max(6, 3 * crossed)
