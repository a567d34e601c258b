"""Whose turn it is. Pure, and stepped by stretches of any length, so a recording replays far faster than real time.

A turn opens with `BEGAN` and closes with `FINISHED`. In between, each `PAUSED` is followed by `RESUMED` or `FINISHED`,
and `INTERRUPTED` comes at most once. Only `set_window` can reopen a turn, which then finishes again.
How the stretches are cut never changes the decisions or their times.
"""

from dataclasses import dataclass
from enum import StrEnum

# Quiet after which a reply is worth preparing. Shorter gaps lie inside words.
PAUSE_S = 0.096
# Sounds further apart than this do not add up to an interruption.
BRIDGED_GAP_S = 0.4
# A caller who speaks this soon into a reply had not finished, and this much of their speech stops it.
GOES_ON_WITHIN_S, GOING_ON_MS = 0.5, 120
# The default threshold. Whoever raises it wants an agent that is hard to stop, so then nothing stops it sooner.
USUAL_INTERRUPT_MIN_MS = 600
ROUNDING_S = 1e-6


class Move(StrEnum):
    BEGAN = "began"
    PAUSED = "paused"
    RESUMED = "resumed"
    FINISHED = "finished"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Decision:
    move: Move
    at_s: float
    turn_start_s: float
    speech_end_s: float


@dataclass(frozen=True)
class TurnRules:
    end_silence_ms: float
    interrupt_min_ms: float
    interruptions_enabled: bool = True

    @property
    def may_stop_at_once(self) -> bool:
        return self.interruptions_enabled and self.interrupt_min_ms <= USUAL_INTERRUPT_MIN_MS


class TurnTaker:
    def __init__(self, rules: TurnRules) -> None:
        self._rules = rules
        self._now_s = 0.0
        self._turn_start_s: float | None = None
        self._latest_start_s: float | None = None
        self._speech_end_s = 0.0
        self._threshold_ms = rules.interrupt_min_ms
        self._window_s = rules.end_silence_ms / 1000
        self._paused = False
        self._overlap_start_s: float | None = None
        self._interrupted = False

    @property
    def in_turn(self) -> bool:
        return self._turn_start_s is not None

    def set_window(self, silence_ms: float) -> None:
        """End the turn after this much quiet instead. It holds until the caller speaks again.

        A turn that ended on a shorter window is opened again, if this one has not passed too.
        """
        self._window_s = silence_ms / 1000
        if self._now_s + ROUNDING_S < self._speech_end_s + self._window_s:
            self._turn_start_s = self._latest_start_s

    def expect_going_on(self) -> None:
        """The sound under way continues a turn that the agent took for finished."""
        if self._rules.may_stop_at_once:
            self._threshold_ms = min(self._threshold_ms, GOING_ON_MS)

    def hear(self, until_s: float, *, speaking: bool, voice_speaking: bool) -> list[Decision]:
        """Take the stretch since the last one, throughout which each side was speaking or was not."""
        decisions = self._speech(until_s, voice_speaking) if speaking else self._quiet(until_s)
        self._now_s = until_s
        return decisions

    def _speech(self, until_s: float, voice_speaking: bool) -> list[Decision]:
        decisions = []
        if self._now_s - self._speech_end_s > BRIDGED_GAP_S + ROUNDING_S or not voice_speaking:
            self._overlap_start_s, self._threshold_ms = None, self._rules.interrupt_min_ms
        if self._turn_start_s is None:
            self._turn_start_s, self._overlap_start_s, self._interrupted = self._now_s, None, False
            self._latest_start_s, self._threshold_ms = self._now_s, self._rules.interrupt_min_ms
            decisions.append(self._decide(Move.BEGAN, self._now_s))
        elif self._paused:
            decisions.append(self._decide(Move.RESUMED, self._now_s))
        self._paused, self._speech_end_s, self._window_s = False, until_s, self._rules.end_silence_ms / 1000
        if voice_speaking and self._rules.interruptions_enabled and not self._interrupted:
            if self._overlap_start_s is None:
                self._overlap_start_s = self._now_s
            due_s = self._overlap_start_s + self._threshold_ms / 1000
            if due_s < until_s - ROUNDING_S:
                self._interrupted = True
                decisions.append(self._decide(Move.INTERRUPTED, max(due_s, self._now_s)))
        return decisions

    def _quiet(self, until_s: float) -> list[Decision]:
        decisions: list[Decision] = []
        if self._turn_start_s is None:
            return decisions
        quiet_s = until_s - self._speech_end_s + ROUNDING_S
        pause_s = min(PAUSE_S, self._window_s)
        if not self._paused and quiet_s >= pause_s:
            self._paused = True
            decisions.append(self._decide(Move.PAUSED, self._speech_end_s + pause_s))
        if quiet_s >= self._window_s:
            decisions.append(self._decide(Move.FINISHED, max(self._speech_end_s + self._window_s, self._now_s)))
            self._turn_start_s = None
        return decisions

    def _decide(self, move: Move, at_s: float) -> Decision:
        assert self._turn_start_s is not None
        return Decision(move, at_s, self._turn_start_s, min(self._speech_end_s, at_s))
