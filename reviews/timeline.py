"""Who spoke when, as heard in a recording. Times are seconds from its start."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from operator import attrgetter
from typing import Literal

# Where the caller is: on a channel or, in one mixed track, the speaker who is heard first or second.
Side = Literal["left", "right", "first", "second"]
_OPPOSITES: dict[Side, Side] = {"left": "right", "right": "left", "first": "second", "second": "first"}


@dataclass(frozen=True)
class Speech:
    """One side's turn, with the pauses inside it bridged."""

    start_s: float
    end_s: float
    # None when the words were not transcribed.
    text: str | None = None


START = attrgetter("start_s")


def latest_begun(turns: Sequence[Speech], at_s: float) -> Speech | None:
    count = bisect_right(turns, at_s, key=START)
    return turns[count - 1] if count else None


def under_way(turns: Sequence[Speech], at_s: float) -> Speech | None:
    return turn if (turn := latest_begun(turns, at_s)) and at_s < turn.end_s else None


def next_from(turns: Sequence[Speech], from_s: float) -> Speech | None:
    index = bisect_left(turns, from_s, key=START)
    return turns[index] if index < len(turns) else None


def covered_s(spans: Sequence[tuple[float, float]], from_s: float, until_s: float) -> float:
    """How much of the time between two moments the spans take up."""
    nearby = spans[max(bisect_left(spans, (from_s,)) - 1, 0) : bisect_left(spans, (until_s,))]
    return sum(max(min(end_s, until_s) - max(start_s, from_s), 0) for start_s, end_s in nearby)


@dataclass(frozen=True)
class Reply:
    """The agent's answer to a turn of the caller's."""

    caller: Speech
    voice: Speech

    @property
    def wait_s(self) -> float:
        return self.voice.start_s - self.caller.end_s


class OverlapKind(StrEnum):
    INTERRUPTION = "interruption"
    BACKCHANNEL = "backchannel"
    NOISE = "noise"


class DecidedBy(StrEnum):
    SOUND = "sound"
    WORDS = "words"
    OPERATOR = "operator"


@dataclass(frozen=True)
class Overlap:
    """The caller made a sound while the agent held the floor."""

    caller: Speech
    voice: Speech
    kind: OverlapKind
    judged_by: DecidedBy
    # Whether the agent stopped for it, rather than talking on or coming to its own end.
    voice_stopped: bool

    @property
    def at_s(self) -> float:
        return self.caller.start_s

    @property
    def talk_over_s(self) -> float:
        return self.voice.end_s - self.caller.start_s


@dataclass(frozen=True)
class CutIn:
    """The agent started before the caller had finished: in a pause of theirs, or over their words."""

    # Deep in their words there is no pause to speak of, and all three are the moment at which the agent started.
    pause_start_s: float
    voice_start_s: float
    caller_resumed_s: float

    @property
    def in_pause(self) -> bool:
        return self.pause_start_s < self.caller_resumed_s


@dataclass(frozen=True)
class Sides:
    """Which speaker was taken for the caller, and why."""

    caller: Side
    # `default` means that the evidence was too weak to tell.
    chosen_by: Literal["given", "evidence", "default"]
    # A sentence or two for the operator.
    explanation: str

    @property
    def caller_channel(self) -> Literal["left", "right"] | None:
        return self.caller if self.caller in ("left", "right") else None

    @property
    def opposite(self) -> Side:
        return _OPPOSITES[self.caller]


class FaultKind(StrEnum):
    ECHO = "echo"
    CLIPPING = "clipping"
    ONE_TRACK = "one_track"
    # Only in hearings from before the sides were found.
    SWAPPED = "swapped"
    MISALIGNED = "misaligned"
    DAMAGED = "damaged"


@dataclass(frozen=True)
class RecordingFault:
    kind: FaultKind
    detail: str
    at_s: float = 0.0
    # Stretches whose timings cannot be trusted. Empty if the fault was overcome, as most echo is.
    spoiled_s: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class Timeline:
    duration_s: float
    # Backchannels and noises are not turns; they appear among the overlaps only.
    caller: tuple[Speech, ...] = ()
    voice: tuple[Speech, ...] = ()
    replies: tuple[Reply, ...] = ()
    overlaps: tuple[Overlap, ...] = ()
    cut_ins: tuple[CutIn, ...] = ()
    faults: tuple[RecordingFault, ...] = ()
    # The words of a recording with no track for each side, whose speakers cannot be told apart.
    unattributed: tuple[Speech, ...] = ()
    sides: Sides | None = None
    # False where there is only an export.
    is_recorded: bool = False
    # Of the agent: its turns that broke off or ended abruptly, the gaps in its audio, and its sounds other than speech.
    cuts_s: frozenset[float] = frozenset()
    abrupt_ends_s: frozenset[float] = frozenset()
    dropouts: tuple[tuple[float, float], ...] = ()
    fills: tuple[tuple[float, float], ...] = ()
    # Each silence of the agent's that is long enough for it to have stopped and begun again, within a turn or not.
    voice_pauses: tuple[tuple[float, float], ...] = ()

    @cached_property
    def caller_sounds(self) -> list[Speech]:
        """Turns, backchannels and noises alike."""
        return sorted(dict.fromkeys((*self.caller, *(overlap.caller for overlap in self.overlaps))), key=START)

    @property
    def is_one_track(self) -> bool:
        return any(fault.kind is FaultKind.ONE_TRACK for fault in self.faults)
