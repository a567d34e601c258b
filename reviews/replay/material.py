"""What a reviewed call shows of its caller's habits, apart from how the agent happened to treat them."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from pydantic import ConfigDict, TypeAdapter, with_config

from calls.backchannels import is_objection
from calls.engines.turn_taking import GOES_ON_WITHIN_S, GOING_ON_MS
from calls.record.events import Event, PauseHeld, ReplyKind, ReplyTimed, StepPlayed
from calls.record.snapshot import Snapshot
from reviews.analysis.in_force import known_value, with_reported
from reviews.analysis.reconcile import ReconciledCall
from reviews.listening import Heard
from reviews.listening.heard import Span
from reviews.timeline import Overlap, OverlapKind, Speech, Timeline
from voicelab.profiles.controls import ENGINE_NAMES
from voicelab.profiles.sources import DRAFT

# A caller who says more after a longer silence than this had finished, and was kept waiting.
LONGEST_HESITATION_S = 2.0
SAME_MOMENT_S = 0.15
# The engine and the review place the end of a soft word differently.
SAME_PAUSE_S = 0.3
# From the end of a short word until the cascade has read it.
TRANSCRIBED_AFTER_S = 0.3


@dataclass(frozen=True)
class Pace:
    """How a reply's wait depends on the silence window: work done inside the window costs the caller nothing."""

    ready_s: float = 0.0
    after_s: float = 0.0

    def wait_s(self, window_s: float) -> float:
        return max(window_s, self.ready_s) + self.after_s


@dataclass(frozen=True)
class Spoken:
    spans: tuple[Span, ...]

    @cached_property
    def _longest_pause_s(self) -> float:
        return max((start_s - end_s for (_, end_s), (start_s, _) in pairwise(self.spans)), default=-math.inf)

    def pauses_for(self, length_s: float) -> bool:
        """Whether some pause is this long, to within a millisecond. Asking spares replaying most turns and sounds."""
        return self._longest_pause_s > length_s - 0.001


@dataclass(frozen=True)
class CallerTurn(Spoken):
    """All that the caller meant to say, through any pause in which the agent cut in."""

    pace: Pace
    # Where the agent judged the caller unfinished: each such pause's start, and the window that it then allowed.
    held_s: tuple[tuple[float, float], ...] = ()

    def least_window_s(self, pause_start_s: float) -> float:
        return max((window_s for at_s, window_s in self.held_s if abs(at_s - pause_start_s) < SAME_PAUSE_S), default=0)


@dataclass(frozen=True)
class SoundOverAgent(Spoken):
    is_interruption: bool
    # How long the agent had still to speak. Unknown, and so taken as endless, where it was stopped.
    voice_left_s: float
    # When the cascade would stop for it whatever its length, unless the threshold is raised.
    prompt_stop_s: float = math.inf


@with_config(ConfigDict(ser_json_inf_nan="constants", defer_build=True))
@dataclass(frozen=True)
class Material:
    calls: int = 0
    audio_s: float = 0.0
    turns: tuple[CallerTurn, ...] = ()
    sounds: tuple[SoundOverAgent, ...] = ()
    # One for each reply whose silence window is known.
    paces: tuple[Pace, ...] = ()
    # Of one call to an outside agent: its settings as it runs, where they are known and no draft changed them.
    usual: tuple[tuple[str, int], ...] = ()


MATERIAL = TypeAdapter(Material)


def pooled(materials: Iterable[Material]) -> Material:
    parts = list(materials)
    return Material(
        calls=sum(part.calls for part in parts),
        audio_s=sum(part.audio_s for part in parts),
        turns=tuple(turn for part in parts for turn in part.turns),
        sounds=tuple(sound for part in parts for sound in part.sounds),
        paces=tuple(pace for part in parts for pace in part.paces),
    )


def material_of(heard: Heard, timeline: Timeline, snapshot: Snapshot, events: Sequence[Event]) -> Material:
    if timeline.is_one_track:
        # It shows neither a murmur under the agent nor a caller who went on.
        return Material()

    def spans_in(start_s: float, end_s: float) -> tuple[Span, ...]:
        first, last = (bisect_left(heard.caller_spans, (at_s,)) for at_s in (start_s, end_s))
        return heard.caller_spans[first:last]

    spoiled_s = [span for fault in timeline.faults for span in fault.spoiled_s]

    def is_sound(start_s: float, end_s: float) -> bool:
        return not any(start_s < stop_s and from_s < end_s for from_s, stop_s in spoiled_s)

    given, snapshot = snapshot, with_reported(snapshot, events)
    paces = tuple(_paces(timeline, snapshot, events))
    usual = Pace(median(p.ready_s for p in paces), median(p.after_s for p in paces)) if paces else Pace()
    whole_turns = _whole_turns(ReconciledCall(timeline, snapshot, events))
    holds = [event for event in events if isinstance(event, PauseHeld)]
    turns = [
        CallerTurn(
            spans_in(start_s, end_s),
            usual,
            tuple((hold.at_s, hold.window_ms / 1000) for hold in holds if start_s < hold.at_s < end_s),
        )
        for start_s, end_s in whole_turns
        if is_sound(start_s, end_s)
    ]
    replies = {reply.voice for reply in timeline.replies}
    sounds = [
        SoundOverAgent(
            spans_in(overlap.at_s, overlap.caller.end_s),
            overlap.kind is OverlapKind.INTERRUPTION,
            math.inf if overlap.voice_stopped else overlap.talk_over_s,
            _prompt_stop_s(overlap, overlap.voice in replies) if snapshot.engine == "cascade" else math.inf,
        )
        for overlap in timeline.overlaps
        if overlap.kind is not OverlapKind.NOISE and is_sound(overlap.at_s, overlap.caller.end_s)
    ]
    return Material(
        calls=1,
        audio_s=timeline.duration_s,
        turns=tuple(turn for turn in turns if turn.spans),
        sounds=tuple(sound for sound in sounds if sound.spans),
        paces=paces,
        usual=tuple(_usual(given, snapshot)),
    )


def _usual(given: Snapshot, reported: Snapshot) -> Iterator[tuple[str, int]]:
    if given.engine in ENGINE_NAMES or any(item.source == DRAFT for item in given.settings.values()):
        return
    # Where words decide an interruption, the replay cannot.
    by_length = not reported.value("interrupt_min_words") and reported.value("interruptions_enabled") is not False
    for control in ("end_silence_ms", "interrupt_min_ms")[: 1 + by_length]:
        if (value := known_value(reported, control)) is not None:
            yield control, value


def _prompt_stop_s(overlap: Overlap, is_over_a_reply: bool) -> float:
    if is_over_a_reply and overlap.at_s - overlap.voice.start_s <= GOES_ON_WITHIN_S:
        return GOING_ON_MS / 1000
    if is_objection(overlap.caller.text or ""):
        return overlap.caller.end_s - overlap.at_s + TRANSCRIBED_AFTER_S
    return math.inf


def _whole_turns(call: ReconciledCall) -> list[Span]:
    """The silence before a script's next step is no hesitation, unless that step goes on with the same turn."""
    timeline = call.timeline
    resumed_s = {cut_in.caller_resumed_s for cut_in in call.cut_ins if cut_in.in_pause}
    answered = {reply.caller for reply in timeline.replies}
    whole: list[Span] = []
    previous: Speech | None = None
    for speech in timeline.caller:
        if (
            previous
            and speech.start_s - previous.end_s < LONGEST_HESITATION_S
            and (speech.start_s in resumed_s or previous not in answered)
        ):
            whole[-1] = (whole[-1][0], speech.end_s)
        else:
            whole.append((speech.start_s, speech.end_s))
        previous = speech
    steps_s = [step.at_s - SAME_MOMENT_S for step in call.events(StepPlayed) if step.action != "go_on"]
    edges_s = ([start_s, *(at_s for at_s in steps_s if start_s < at_s < end_s), end_s] for start_s, end_s in whole)
    return [turn for edges in edges_s for turn in pairwise(edges)]


def _paces(timeline: Timeline, snapshot: Snapshot, events: Sequence[Event]) -> Iterator[Pace]:
    window_ms = known_value(snapshot, "end_silence_ms")
    if window_ms is None or snapshot.value("early_end_of_turn"):
        return
    timings = sorted((event for event in events if isinstance(event, ReplyTimed)), key=lambda event: event.at_s)
    holds = [event for event in events if isinstance(event, PauseHeld)]
    is_mostly_warm = 2 * sum(timed.cold for timed in timings) < len(timeline.replies)
    for reply in timeline.replies:
        index = bisect_left(timings, reply.voice.start_s - SAME_MOMENT_S, key=lambda event: event.at_s)
        timed = next((t for t in timings[index : index + 1] if t.at_s < reply.voice.start_s + SAME_MOMENT_S), None)
        if timed and ((timed.cold and is_mostly_warm) or timed.kind is not ReplyKind.REPLY):
            continue
        ready_s = (timed.ready_after_ms or 0) / 1000 if timed and snapshot.value("early_start") else 0
        held_ms = (hold.window_ms for hold in holds if abs(hold.at_s - reply.caller.end_s) < SAME_PAUSE_S)
        ready_s = max([ready_s, *(ms / 1000 for ms in held_ms)])
        if (after_s := reply.wait_s - max(window_ms / 1000, ready_s)) > -SAME_MOMENT_S:
            yield Pace(ready_s, after_s)
