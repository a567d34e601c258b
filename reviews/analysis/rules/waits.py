"""Replies that came late."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from statistics import correlation, median, median_high, median_low
from typing import NamedTuple

from calls.record.events import ReplyKind, WaitStage
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.analysis.rules.blame import Blame, Blamer, median_stages_s
from reviews.analysis.rules.reported import unplaced_waits_s
from reviews.analysis.stages import WORDING
from reviews.report import Code, Finding, ReplyRow
from voicelab.profiles.controls.platforms import platform_name

MEASURING_ERROR_S = 0.1
# Waits grow when a call's last third is this much slower than its first,
LEAST_GROWTH_S = 1.0
LEAST_GROWTH_RATIO = 1.5
# and they rise more steadily than chance would have them in one call of a hundred: Spearman's test, as a t value.
STEADY_RISE_T = 4.0
FEWEST_WAITS_FOR_A_TREND = 5
FEWEST_WAITS_TO_SPARE_ONE = 7


class Wait(NamedTuple):
    reply: ReplyRow
    seconds: float


class Growth(NamedTuple):
    early: Sequence[Wait]
    late: Sequence[Wait]


def slow_replies(call: ReconciledCall) -> Iterator[Finding]:
    blamer = _blamer(call)
    for reply, following in zip(call.replies, (*call.replies[1:], None), strict=False):
        # A turn is slow once, however many fillers came before its answer.
        if reply.kind == ReplyKind.GREETING or (following and following.after_filler):
            continue
        wait_s = call.wait_s(reply)
        if wait_s is not None and wait_s > call.targets.slow_s:
            at_s = reply.caller_end_s if reply.caller_end_s is not None else max(0.0, reply.reply_start_s - wait_s)
            decimals = 1 if round(wait_s, 1) > call.targets.slow_s else 2
            lead = f"{_waited(call)} {wait_s:.{decimals}f} s; over {call.targets.slow_s:g} s is slow."
            yield _finding(Code.SLOW_REPLY, lead, blamer.blame([reply], wait_s), rounded_s(at_s), reply.reply_start_s)


def median_over_target(call: ReconciledCall) -> Iterator[Finding]:
    waits = _ordinary_waits(call)
    waits_s = [wait.seconds for wait in waits] + ([] if call.has_tracks else unplaced_waits_s(call))
    if not waits_s:
        return
    replies, wait_s = [wait.reply for wait in waits], median(waits_s)
    target_s = call.targets.reply_s
    lead = f"{_waited(call)} {wait_s:.2f} s at the median; the target is {target_s:g} s."
    if wait_s <= target_s:
        # A window as long as the target cannot meet it, though measuring error may put the median a hair under.
        if (call.number("end_silence_ms") or 0) < 1000 * target_s or wait_s < target_s - MEASURING_ERROR_S:
            return
        lead += " That is within measuring error, and the silence window alone uses up the target."
    yield _finding(Code.MEDIAN_OVER_TARGET, lead, _blamer(call).blame(replies, wait_s, is_typical=True))


def growing_waits(call: ReconciledCall) -> Iterator[Finding]:
    """It costs no points of its own: the waits that it explains already do."""
    if not (growth := _growth(call)):
        return
    first, last = growth.early[0], growth.late[-1]
    early_s, late_s = (median(wait.seconds for wait in third) for third in growth)
    evidence = (
        f"The waits grow through the call. {_waited(call)} {first.seconds:.1f} s at first and "
        f"{last.seconds:.1f} s at the end."
    )
    before_s, after_s = (median_stages_s([wait.reply for wait in third]) for third in growth)
    grown_s = {stage: after_s[stage] - before_s[stage] for stage in before_s if stage in after_s}
    stage = max(grown_s, key=grown_s.__getitem__, default=None)
    advice = "Look for what builds up: a history that the model reads again on each turn, or audio that queues."
    if stage and grown_s[stage] >= (late_s - early_s) / 2:
        evidence += f" Most of that is in {WORDING[stage].phrase}, {before_s[stage]:.1f} s to {after_s[stage]:.1f} s."
        if stage != WaitStage.FIRST_TOKEN:
            advice = f"Look for a backlog that builds up in {WORDING[stage].phrase}."
    else:
        stage = None
    if stage != WaitStage.END_SILENCE:
        advice = f"The silence window does not grow, so it is not the cause. {advice}"
    yield Finding(code=Code.WAITS_GROW, evidence=evidence, advice=advice)


def _blamer(call: ReconciledCall) -> Blamer:
    return Blamer(call, waits_grow=_growth(call) is not None)


def _ordinary_waits(call: ReconciledCall) -> list[Wait]:
    ordinary = (reply for reply in call.replies if reply.group == "reply")
    return [Wait(reply, wait_s) for reply in ordinary if (wait_s := call.wait_s(reply)) is not None]


def _growth(call: ReconciledCall) -> Growth | None:
    waits = _ordinary_waits(call)
    if (growth := _steady_growth(waits)) or len(waits) < FEWEST_WAITS_TO_SPARE_ONE:
        return growth
    # A tool that nothing reported may have slowed one early turn.
    slowest = max(range(len(waits) // 2), key=lambda index: waits[index].seconds)
    stands_out = waits[slowest].seconds > LEAST_GROWTH_RATIO * median(wait.seconds for wait in waits)
    return _steady_growth(waits[:slowest] + waits[slowest + 1 :]) if stands_out else None


def _steady_growth(waits: Sequence[Wait]) -> Growth | None:
    if len(waits) < FEWEST_WAITS_FOR_A_TREND:
        return None
    third = round(len(waits) / 3)
    growth = Growth(waits[:third], waits[-third:])
    # Of two middle values each takes the less striking, so that one slow turn makes no trend.
    early_s = median_high(wait.seconds for wait in growth.early)
    late_s = median_low(wait.seconds for wait in growth.late)
    if late_s < max(early_s + LEAST_GROWTH_S, early_s * LEAST_GROWTH_RATIO):
        return None
    ordered_s = sorted(wait.seconds for wait in waits)
    ranks = [(bisect_left(ordered_s, wait.seconds) + bisect_right(ordered_s, wait.seconds)) / 2 for wait in waits]
    least_correlation = STEADY_RISE_T / math.sqrt(STEADY_RISE_T**2 + len(waits) - 2)
    return growth if correlation(range(len(waits)), ranks) >= least_correlation else None


def _waited(call: ReconciledCall) -> str:
    if call.has_tracks:
        return "The caller waited"
    reporter = call.snapshot.platform or (call.replies[0].reported_by if call.replies else None) or "the agent"
    return f"As reported by {platform_name(reporter)}, and not measured, the caller waited"


def _finding(code: Code, lead: str, blame: Blame, at_s: float | None = None, end_s: float | None = None) -> Finding:
    return Finding(
        code=code,
        at_s=at_s,
        end_s=end_s,
        evidence=f"{lead} {blame.evidence}",
        advice=blame.advice,
        model_limited=blame.model_limited,
        change=blame.change,
    )
