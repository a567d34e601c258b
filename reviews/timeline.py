"""Who spoke when, as heard in a recording. Times are seconds from its start."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Speech:
    """One side's turn, with the pauses inside it bridged."""

    start_s: float
    end_s: float
    # None when the words were not transcribed.
    text: str | None = None


@dataclass(frozen=True)
class Reply:
    """The voice's answer to a turn of the caller's."""

    caller: Speech
    voice: Speech

    @property
    def wait_s(self) -> float:
        return self.voice.start_s - self.caller.end_s


class OverlapKind(StrEnum):
    INTERRUPTION = "interruption"
    BACKCHANNEL = "backchannel"
    NOISE = "noise"


class Judge(StrEnum):
    SOUND = "sound"
    WORDS = "words"
    OPERATOR = "operator"


@dataclass(frozen=True)
class Overlap:
    """The caller made a sound while the voice held the floor."""

    caller: Speech
    voice: Speech
    kind: OverlapKind
    judged_by: Judge
    # Whether the voice stopped for it, rather than talking on or coming to its own end.
    voice_stopped: bool

    @property
    def at_s(self) -> float:
        return self.caller.start_s

    @property
    def talk_over_s(self) -> float:
        return self.voice.end_s - self.caller.start_s


@dataclass(frozen=True)
class CutIn:
    """The voice started in a pause of the caller's, who had not finished."""

    pause_start_s: float
    voice_start_s: float
    caller_resumed_s: float


class FaultKind(StrEnum):
    ECHO = "echo"
    CLIPPING = "clipping"
    ONE_TRACK = "one_track"
    SWAPPED = "swapped"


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
