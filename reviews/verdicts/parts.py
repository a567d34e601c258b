"""The parts of a call that checks apply to: the whole of it, and each step with its reply."""

import math
from dataclasses import dataclass
from typing import Any

from calls.checks.kinds import Checks, StepChecks
from calls.record.events import StepPlayed
from reviews.analysis.reconcile import ReconciledCall

# The reply to an earlier step runs on through these.
STEPS_WITHOUT_A_REPLY = ("backchannel", "stay_silent")


@dataclass(frozen=True)
class Part:
    checks: StepChecks
    # None for the whole call.
    played: StepPlayed | None = None
    from_s: float = 0.0
    until_s: float = math.inf

    @property
    def step(self) -> int | None:
        return None if self.played is None else self.played.step

    def holds(self, at_s: float) -> bool:
        return self.from_s <= at_s < self.until_s


def checks_of_whole(call: ReconciledCall) -> Checks:
    return Checks.model_validate((call.snapshot.scenario or {}).get("checks") or {})


def steps_of(call: ReconciledCall) -> list[Part]:
    """Those that were played, and then those that the call never came to."""
    listed = (call.snapshot.scenario or {}).get("steps")
    scripted: dict[int, Any] = dict(enumerate(listed if isinstance(listed, list) else []))
    played = call.events(StepPlayed)
    parts = []
    for index, step in enumerate(played):
        later = (other.at_s for other in played[index + 1 :] if other.action not in STEPS_WITHOUT_A_REPLY)
        checks = _checks(scripted.get(step.step, {}), step.expected_words)
        parts.append(Part(checks, step, step.at_s, next(later, math.inf)))
    end_s = call.timeline.duration_s
    for index in sorted(scripted.keys() - {step.step for step in played}):
        written = {key: str(scripted[index][key]) for key in ("action", "text")}
        missed = {"at_s": end_s, "step": index, "exercised": False, "note": "The call ended before it."}
        parts.append(Part(_checks(scripted[index], ()), StepPlayed.model_validate(written | missed), end_s))
    return parts


def _checks(step: dict[str, Any], expected_words: tuple[str, ...]) -> StepChecks:
    """Calls from before there were checks have expected words."""
    checks = StepChecks.model_validate(step.get("checks") or {})
    mentions = dict.fromkeys((*checks.mentions, *expected_words, *step.get("expected_words", ())))
    return checks.model_copy(update={"mentions": tuple(mentions)})
