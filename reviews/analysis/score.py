"""The score. It depends on the share of turns that went wrong, so a call loses nothing for being long."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from reviews.analysis.reconcile import ReconciledCall
from reviews.report import Code, Finding
from reviews.timeline import OverlapKind

ALL_TURNS_FAULTY = 60
MEDIAN_OVER_TARGET = 11
# Reached when the median is twice the target.
MEDIAN_FAR_OVER_TARGET = 14
UNANSWERED_AT_THE_END = 21
CALL_FAILED = 31
ANSWERS_OWN_ECHO = 31
LONG_INSTRUCTIONS = 5
MEASURED_FAULTS = (Code.SLOW_REPLY, Code.UNHEARD_CALLER, Code.FALSE_STOP, Code.ANSWERS_OWN_ECHO)


def is_measurable(call: ReconciledCall, findings: Sequence[Finding]) -> bool:
    """A greeting, a filler or a noise that the agent talked through shows nothing of how a caller is answered."""
    return call.has_tracks and (
        any(reply.group == "reply" and reply.trusted_wait_s is not None for reply in call.replies)
        or any(overlap.kind != OverlapKind.NOISE and not overlap.unreliable for overlap in call.overlaps)
        or any(finding.code in MEASURED_FAULTS for finding in findings)
    )


def score_of(call: ReconciledCall, counted: Sequence[Finding], median_wait_s: float | None) -> int:
    starts_s = [turn.start_s for turn in call.timeline.caller]
    faulty_turns = {bisect_right(starts_s, finding.at_s + 0.001) for finding in counted if finding.at_s is not None}
    penalty = ALL_TURNS_FAULTY * min(1.0, len(faulty_turns) / max(1, len(starts_s)))
    codes = {finding.code for finding in counted}
    if Code.MEDIAN_OVER_TARGET in codes and median_wait_s is not None:
        excess = min(1.0, max(0.0, median_wait_s / call.targets.reply_s - 1))
        penalty += MEDIAN_OVER_TARGET + MEDIAN_FAR_OVER_TARGET * excess
    if any(f.code == Code.UNHEARD_CALLER and f.at_s is not None and f.at_s >= starts_s[-1] for f in counted):
        penalty += UNANSWERED_AT_THE_END
    if Code.CALL_FAILED in codes:
        penalty += CALL_FAILED
    if Code.ANSWERS_OWN_ECHO in codes:
        penalty += ANSWERS_OWN_ECHO
    if Code.LONG_INSTRUCTIONS in codes:
        penalty += LONG_INSTRUCTIONS
    return max(0, math.floor(round(100 - penalty, 6)))
