"""Lays a call's events against its recording, turn by turn. The recording decides; the events explain."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from statistics import median
from typing import Literal, TypeVar

from calls.record.events import (
    AgentSaid,
    AudioHeld,
    CallerSaid,
    ClockLagged,
    Event,
    PauseHeld,
    ReplyKind,
    ReplyTimed,
    StepPlayed,
    TalkedOver,
    ToolCalled,
)
from calls.record.snapshot import Snapshot
from reviews.analysis import phrases
from reviews.analysis.clocks import ON_EDGE_S, Correction, correction_for
from reviews.report import OverlapRow, ReplyRow, Utterance
from reviews.timeline import START, CutIn, FaultKind, Overlap, Reply, Speech, Timeline, covered_s
from voicelab.workspaces.targets import Targets

EventT = TypeVar("EventT", bound=Event)
MOMENT = attrgetter("at_s")

# How far an event may lie from the sound that it describes.
MATCH_S = 1.0
# No caller waits this long. A longer reported wait began at an old stamp.
LONGEST_REPORTED_WAIT_S = 30.0
STALE_BY_S = 3.0
# A lag makes a timing unreliable once it is both this long and this share of it.
STARVED_S = 0.25
STARVED_SHARE = 0.15
LONGEST_PAUSE_S = 2.0
BREATH_S = 0.6
# Without words, a filler is a short sound that opens most replies, always of one length, with a pause after it.
LONGEST_FILLER_S = 2.0
SAME_LENGTH_S = 0.12
FEWEST_OF_A_HABIT = 3
SPOILED_BY = {FaultKind.ONE_TRACK: "the speaker is unsure", FaultKind.MISALIGNED: "the sides do not line up"}
STEPS_OVER_THE_VOICE = ("cut_in", "backchannel")


@dataclass(frozen=True)
class StaleStamp:
    at_s: float
    implied_wait_s: float
    measured_wait_s: float | None


class ReconciledCall:
    """All that the rules may read. Its events are on the recording's clock."""

    def __init__(self, timeline: Timeline, snapshot: Snapshot, events: Sequence[Event]) -> None:
        self.timeline, self.snapshot, self.caller_sounds = timeline, snapshot, timeline.caller_sounds
        self.has_tracks = bool(timeline.caller or timeline.voice)
        self.correction: Correction | None = correction_for(timeline, events) if self.has_tracks else None
        moved = map(self.correction.move, events) if self.correction else events
        self._events: dict[type, list[Event]] = {}
        for event in sorted(moved, key=MOMENT):
            self._events.setdefault(type(event), []).append(event)
        self.logs_the_caller = CallerSaid in self._events
        self.stale_stamps: list[StaleStamp] = []
        self.fillers: set[Speech] = set()
        # For each turn that got fillers and no answer, the last of them.
        self.put_off: dict[Speech, Speech] = {}
        self.replies = list(self._measured_replies() if self.has_tracks else self._reported_replies())
        self.cold_is_usual = _cold_is_usual(self.replies)
        if self.cold_is_usual:
            self.replies = [reply.model_copy(update={"cold": False}) for reply in self.replies]
        if _tools_are_usual(self.replies):
            self.replies = [reply.model_copy(update={"usual": reply.kind == ReplyKind.TOOL}) for reply in self.replies]
        self.overlaps = [
            self._overlap_row(overlap)
            for overlap in timeline.overlaps
            if not self.spoiled(overlap.at_s, overlap.voice.end_s)
        ]

    @property
    def targets(self) -> Targets:
        return self.snapshot.targets

    @property
    def language(self) -> str:
        """Without its region. Where none is known, English is assumed."""
        return (self.snapshot.language or "en").lower().partition("-")[0]

    @property
    def ran_in_lab(self) -> bool:
        return self.snapshot.engine not in (None, "outside")

    def number(self, key: str) -> float | None:
        value = self.snapshot.value(key)
        return value if isinstance(value, int | float) else None

    def wait_s(self, reply: ReplyRow) -> float | None:
        """As measured or, where there is no recording, as reported."""
        return reply.trusted_wait_s if self.has_tracks else reply.reported_wait_s

    def events(self, kind: type[EventT], from_s: float = 0.0, until_s: float = float("inf")) -> list[EventT]:
        events = self._events.get(kind, [])
        first, last = bisect_left(events, from_s, key=MOMENT), bisect_right(events, until_s, key=MOMENT)
        return [event for event in events[first:last] if isinstance(event, kind)]

    def spoiled(self, start_s: float, end_s: float) -> str | None:
        """Why no timing between these moments can be trusted, if that is so."""
        for fault in self.timeline.faults:
            # On one track the doubt is over who spoke, which spoils the waits on either side of it.
            reach_s = ON_EDGE_S if fault.kind is FaultKind.ONE_TRACK else 0.0
            if any(start_s - reach_s < until_s and from_s < end_s + reach_s for from_s, until_s in fault.spoiled_s):
                return SPOILED_BY.get(fault.kind, fault.kind.value)
        if self.correction and self.correction.spoiled_s:
            from_s, until_s = self.correction.spoiled_s
            # The span runs from one anchor to the next, each as much as an edge's width inside its neighbours.
            if start_s < max(from_s, until_s - ON_EDGE_S) and min(until_s, from_s + ON_EDGE_S) < end_s:
                return "the clocks disagree"
        return None

    def held_s(self, at_s: float) -> float:
        """How long the Lab's own buffers had held what the agent played at this moment."""
        return sum(held.held_ms / 1000 for held in self.events(AudioHeld, 0.0, at_s)[-1:])

    def starved(self, start_s: float, end_s: float) -> bool:
        """A stall that began earlier counts for the part of it that lasted past `start_s`."""
        stalls = self.events(ClockLagged, start_s - self._longest_lag_s, end_s + 0.1)
        lag_s = sum(max(0, stall.lag_ms / 1000 - max(0, start_s - stall.at_s)) for stall in stalls)
        return lag_s >= max(STARVED_S, STARVED_SHARE * (end_s - start_s))

    @cached_property
    def _longest_lag_s(self) -> float:
        return max((stall.lag_ms for stall in self.events(ClockLagged)), default=0) / 1000

    def trusted(self, start_s: float, end_s: float) -> bool:
        return not self.spoiled(start_s, end_s) and not self.starved(start_s, end_s)

    @cached_property
    def cut_ins(self) -> list[CutIn]:
        """A caller who speaks up after a fair wait, or because a script says to interrupt, was not cut off."""
        return [
            cut
            for cut in self.timeline.cut_ins
            if cut.voice_start_s - cut.pause_start_s <= LONGEST_PAUSE_S
            and self.trusted(cut.pause_start_s, cut.caller_resumed_s)
            and not any(
                step.action in STEPS_OVER_THE_VOICE
                for step in self.events(StepPlayed, cut.voice_start_s, cut.caller_resumed_s + ON_EDGE_S)
            )
        ]

    @cached_property
    def transcript(self) -> list[Utterance]:
        """For each side, the agent's own record of the words where it kept one, or else what was heard."""
        lines = [
            *self._lines("caller", self.events(CallerSaid), self.caller_sounds),
            *self._lines("voice", self.events(AgentSaid), self.timeline.voice),
        ]
        return sorted(lines or self._lines("unknown", [], self.timeline.unattributed), key=lambda line: line.at_s)

    @cached_property
    def voice_lines(self) -> list[Utterance]:
        return [line for line in self.transcript if line.speaker != "caller"]

    def held_pause(self, from_s: float) -> bool:
        """Whether the agent took the caller's pause at this moment for a hesitation."""
        return bool(self.events(PauseHeld, from_s - ON_EDGE_S, from_s + ON_EDGE_S))

    def caller_words(self, speech: Speech) -> str | None:
        """As the agent took them down, unless it ran them together with what the caller said later."""
        said = self.events(CallerSaid, speech.start_s - ON_EDGE_S, speech.end_s)
        runs_on = any((event.end_s or 0) > speech.end_s + MATCH_S for event in said)
        return " ".join(event.text for event in said) if said and not runs_on else speech.text

    def _lines(
        self,
        speaker: Literal["caller", "voice", "unknown"],
        said: Sequence[CallerSaid | AgentSaid],
        heard: Sequence[Speech],
    ) -> list[Utterance]:
        if not said:
            stopped = {overlap.voice for overlap in self.timeline.overlaps if overlap.voice_stopped}
            return [
                Utterance(
                    speaker=speaker,
                    at_s=rounded_s(speech.start_s),
                    end_s=rounded_s(speech.end_s),
                    text=speech.text,
                    cut_off=speech in stopped,
                )
                for speech in heard
                if speech.text
            ]
        return [
            Utterance(
                speaker=speaker,
                at_s=rounded_s(event.at_s),
                end_s=None if event.end_s is None else rounded_s(event.end_s),
                text=event.text,
                cut_off=isinstance(event, AgentSaid) and event.cut_off,
                from_events=True,
            )
            for event in said
            if event.text.strip()
        ]

    def _measured_replies(self) -> Iterator[ReplyRow]:
        """A filler answers nothing, so what follows it is a reply to the same turn."""
        for reply in self.timeline.replies:
            row = self._measured(reply)
            yield row
            while row.kind == ReplyKind.FILLER:
                filler = reply.voice
                self.fillers.add(filler)
                if (following := self._voice_after(filler, reply.caller)) is None:
                    self.put_off[reply.caller] = filler
                    break
                reply = Reply(reply.caller, following)
                row = self._measured(reply, filler)
                yield row

    def _voice_after(self, filler: Speech, asked: Speech) -> Speech | None:
        """The agent's next turn, unless the caller's comes first."""
        voice, caller = self.timeline.voice, self.timeline.caller
        voice_index = bisect_right(voice, filler.start_s, key=START)
        caller_index = bisect_right(caller, asked.start_s, key=START)
        until_s = caller[caller_index].start_s if caller_index < len(caller) else float("inf")
        return next((speech for speech in voice[voice_index : voice_index + 1] if speech.start_s <= until_s), None)

    def _measured(self, reply: Reply, filler: Speech | None = None) -> ReplyRow:
        start_s, end_s = reply.caller.end_s, reply.voice.start_s
        withheld = self.spoiled(start_s, end_s)
        row = ReplyRow(
            caller_end_s=rounded_s(start_s),
            reply_start_s=rounded_s(end_s),
            wait_s=None if withheld else rounded_s(reply.wait_s - min(self.held_s(end_s), max(0.0, reply.wait_s))),
            kind=self._kind_heard(reply),
            after_filler=filler is not None,
            filled_s=rounded_s(covered_s(self.timeline.fills, start_s, end_s)),
            withheld=withheld,
            unreliable=self.starved(start_s, end_s),
        )
        nearby = self.events(ReplyTimed, filler.end_s if filler else min(start_s, end_s - MATCH_S), end_s + MATCH_S)
        timed = min(nearby, key=lambda event: abs(event.at_s - end_s), default=None)
        return self._explained(row, timed, reply.caller.start_s) if timed else row

    def _reported_replies(self) -> Iterator[ReplyRow]:
        for timed in self.events(ReplyTimed):
            if timed.kind not in (ReplyKind.GREETING, ReplyKind.RESUMED):
                row = ReplyRow(caller_end_s=None, reply_start_s=rounded_s(timed.at_s), wait_s=None)
                yield self._explained(row, timed, None)

    @cached_property
    def fillers_by_sound(self) -> set[Speech]:
        replies = self.timeline.replies
        lengths_s = {
            reply.voice: length_s
            for reply in replies
            if reply.voice.text is None
            and (length_s := reply.voice.end_s - reply.voice.start_s) <= LONGEST_FILLER_S
            and self._voice_after(reply.voice, reply.caller)
        }
        usual_s = median(lengths_s.values()) if lengths_s else 0.0
        alike = {voice for voice, length_s in lengths_s.items() if abs(length_s - usual_s) <= SAME_LENGTH_S}
        return alike if len(alike) >= max(FEWEST_OF_A_HABIT, len(replies) / 2) else set()

    def _goes_on_greeting(self, reply: Reply) -> bool:
        """A caller who talks over a recorded notice is not answered by the greeting that follows it anyway."""
        opening = self.timeline.voice[0]
        return (
            reply.voice in self.timeline.voice[1:2]
            and opening.start_s <= reply.caller.start_s < opening.end_s - self.targets.ignored_after_s
            and reply.voice.start_s - opening.end_s <= BREATH_S
        )

    def _kind_heard(self, reply: Reply) -> ReplyKind:
        if not self.ran_in_lab and self._goes_on_greeting(reply):
            return ReplyKind.GREETING
        said = self.events(AgentSaid, reply.voice.start_s - ON_EDGE_S, reply.voice.end_s)
        words = reply.voice.text or " ".join(event.text for event in said)
        if phrases.is_filler(words) or reply.voice in self.fillers_by_sound:
            return ReplyKind.FILLER
        return ReplyKind.TOOL if self.events(ToolCalled, reply.caller.end_s, reply.voice.start_s) else ReplyKind.REPLY

    def _explained(self, row: ReplyRow, timed: ReplyTimed, turn_start_s: float | None) -> ReplyRow:
        reported_s = None if timed.wait_ms is None else timed.wait_ms / 1000
        if reported_s is None and timed.caller_end_s is not None:
            reported_s = max(0.0, timed.at_s - timed.caller_end_s)
        stages_ms = {stage: round(ms, 1) for stage, ms in timed.stages_ms.items()}
        if reported_s is not None and self._is_stale(row, reported_s, turn_start_s):
            self.stale_stamps.append(StaleStamp(row.reply_start_s, reported_s, row.wait_s))
            reported_s, stages_ms = None, {}
        unexplained_ms = None
        if stages_ms and row.wait_s is not None:
            unexplained_ms = round(max(0.0, row.wait_s * 1000 - sum(stages_ms.values())), 1)
        explained = {
            "kind": row.kind if timed.kind == ReplyKind.REPLY or row.kind == ReplyKind.FILLER else timed.kind,
            "cold": timed.cold,
            "stages_ms": stages_ms,
            "unexplained_ms": unexplained_ms,
            "model_first_token_ms": timed.model_first_token_ms,
            "first_token_estimated": timed.first_token_estimated,
            "reported_wait_s": None if reported_s is None else rounded_s(reported_s),
            "reported_by": timed.reported_by,
            "request_id": timed.request_id,
        }
        return row.model_copy(update=explained)

    @staticmethod
    def _is_stale(row: ReplyRow, reported_s: float, turn_start_s: float | None) -> bool:
        if row.wait_s is None or turn_start_s is None:
            return reported_s > LONGEST_REPORTED_WAIT_S
        return reported_s > row.wait_s + STALE_BY_S and row.reply_start_s - reported_s < turn_start_s

    def _overlap_row(self, overlap: Overlap) -> OverlapRow:
        told = self.events(TalkedOver, overlap.at_s - ON_EDGE_S, overlap.caller.end_s)
        stop_s = next((event.stop_s for event in told if event.stop_s is not None), None)
        stopped = overlap.voice_stopped
        if stop_s is not None:
            stopped = stopped or overlap.voice.end_s - stop_s <= MATCH_S
        elif self.ran_in_lab and (told or self._voice_finished(overlap.voice)):
            # By sound alone, a reply that happens to end just then is like one that yields. The engine knows which.
            stopped = False
        return OverlapRow(
            at_s=rounded_s(overlap.at_s),
            end_s=rounded_s(overlap.caller.end_s),
            talk_over_s=rounded_s(overlap.talk_over_s),
            kind=overlap.kind,
            judged_by=overlap.judged_by,
            voice_stopped=stopped,
            text=self.caller_words(overlap.caller),
            decided_after_s=None if stop_s is None else rounded_s(max(0.0, stop_s - overlap.at_s)),
            unreliable=self.starved(overlap.at_s, overlap.voice.end_s),
        )

    def _voice_finished(self, voice: Speech) -> bool:
        said = self.events(AgentSaid, 0.0, voice.end_s)
        return bool(said) and not said[-1].cut_off


def _cold_is_usual(replies: Sequence[ReplyRow]) -> bool:
    """Cold turns are kept apart as exceptions. Unless they are a minority, they are what this caller got."""
    ordinary = [reply for reply in replies if reply.kind == ReplyKind.REPLY]
    timed = [reply for reply in ordinary if reply.trusted_wait_s is not None] or ordinary
    return bool(timed) and 2 * sum(reply.cold for reply in timed) >= len(timed)


def _tools_are_usual(replies: Sequence[ReplyRow]) -> bool:
    """An agent that looks up most of its answers makes its callers wait for that as a rule."""
    timed = [reply for reply in replies if reply.trusted_wait_s is not None] or replies
    groups = Counter(reply.group for reply in timed)
    return groups["tool"] > groups["reply"]


def rounded_s(seconds: float) -> float:
    """To the millisecond."""
    return round(float(seconds), 3)
