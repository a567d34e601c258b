"""From what was heard, what was set and what was logged, to a review. Pure: the same input gives the same bytes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median, quantiles
from typing import Literal

from calls.record.events import Event, LanguageChanged, Notice, ToolCalled
from calls.record.snapshot import Snapshot
from reviews.analysis.in_force import settle, with_reported
from reviews.analysis.pointers import with_pointers
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.analysis.rules import (
    cut_ins,
    delivery,
    mishearing,
    overlaps,
    proofs,
    records,
    repeats,
    reported,
    silences,
    steps,
    waits,
    wording,
)
from reviews.analysis.score import is_measurable, score_of
from reviews.report import Code, Finding, Report, Summary
from reviews.timeline import DecidedBy, OverlapKind, Timeline
from reviews.verdicts.checking import checks_of, verdict_of
from reviews.verdicts.consulted import Consulted

RULES = (
    silences.failed_calls,
    waits.median_over_target,
    waits.slow_replies,
    waits.growing_waits,
    reported.slow_unplaced_waits,
    silences.unheard_callers,
    cut_ins.cut_ins,
    silences.long_gaps,
    delivery.stalled_replies,
    delivery.choppy_audio,
    silences.never_answered,
    overlaps.interruption_faults,
    mishearing.answered_echoes,
    mishearing.dropped_words,
    wording.long_instructions,
    repeats.repetitions,
    repeats.repeated_fillers,
    wording.stock_phrases,
    wording.wrong_scripts,
    wording.answered_murmurs,
    wording.respect_cadence,
    records.recording_faults,
    records.disagreeing_clocks,
    records.stale_stamps,
    records.starved_turns,
    records.unsupported_controls,
)


def assess(
    timeline: Timeline,
    snapshot: Snapshot | None = None,
    events: Sequence[Event] = (),
    consulted: Consulted | None = None,
) -> Report:
    if unanswered := reported.unanswered(events):
        timeline = replace(timeline, replies=(), overlaps=(), cut_ins=())
    given = snapshot or Snapshot()
    call = ReconciledCall(timeline, with_reported(given, events), events)
    call.snapshot, proof_rows = settle(given, call.snapshot, proofs.proofs_of(call))
    findings = [unanswered] if unanswered else [finding for rule in RULES for finding in rule(call)]
    findings = list(with_pointers(findings, call.snapshot, proof_rows))
    findings += proofs.contradictions(proof_rows)
    summary = _summary(call, findings)
    score = raw_score = None
    if is_measurable(call, findings):
        score = score_of(call, [finding for finding in findings if finding.lowers_score], summary.median_wait_s)
        raw_score = score_of(call, [finding for finding in findings if finding.scored], summary.median_wait_s)
    report = Report(
        score=score,
        raw_score=raw_score,
        duration_s=rounded_s(timeline.duration_s),
        caller_channel=_caller_channel(call),
        sides=timeline.sides,
        overlap_measured=not timeline.is_one_track,
        summary=summary,
        replies=tuple(call.replies),
        interruptions=tuple(overlap for overlap in call.overlaps if overlap.kind == OverlapKind.INTERRUPTION),
        backchannels=tuple(overlap for overlap in call.overlaps if overlap.kind != OverlapKind.INTERRUPTION),
        findings=tuple(findings),
        proofs=tuple(proof_rows),
        steps=(),
        transcript=tuple(call.transcript),
        tool_calls=tuple(call.events(ToolCalled)),
        platform_account=reported.account_of(call),
        notices=tuple(_notices(call, summary)),
    )
    checks = checks_of(call, report, consulted or Consulted())
    rows = steps.step_rows(call, checks)
    findings += steps.step_faults(rows)
    findings.sort(key=lambda finding: (not finding.scored, finding.at_s is not None, finding.at_s or 0.0))
    checked = {"verdict": verdict_of(checks), "checks": checks, "steps": tuple(rows), "findings": tuple(findings)}
    return report.model_copy(update=checked)


def _caller_channel(call: ReconciledCall) -> Literal["left", "right"] | None:
    if sides := call.timeline.sides:
        return sides.caller_channel
    return "left" if call.has_tracks else None


def _summary(call: ReconciledCall, findings: Sequence[Finding]) -> Summary:
    waits_s: dict[str, list[float]] = defaultdict(list)
    for reply in call.replies:
        if reply.trusted_wait_s is not None:
            waits_s[reply.group].append(reply.trusted_wait_s)
    ordinary_s = waits_s.pop("reply", [])
    reported_s = [r.reported_wait_s for r in call.replies if r.reported_wait_s is not None and r.group == "reply"]
    reported_s += reported.unplaced_waits_s(call)
    counts = Counter(finding.code for finding in findings)
    return Summary(
        turns=len(call.timeline.caller) or sum(line.speaker == "caller" for line in call.transcript),
        median_wait_s=rounded_s(median(ordinary_s)) if ordinary_s else None,
        p95_wait_s=rounded_s(p95(ordinary_s)) if ordinary_s else None,
        medians_apart_s={group: rounded_s(median(values)) for group, values in sorted(waits_s.items())},
        reported_median_wait_s=rounded_s(median(reported_s)) if reported_s else None,
        target_wait_s=call.targets.reply_s,
        slow_wait_s=call.targets.slow_s,
        slow_replies=counts[Code.SLOW_REPLY],
        ignored_interruptions=None if call.timeline.is_one_track else counts[Code.IGNORED_INTERRUPTION],
        false_stops=None if call.timeline.is_one_track else counts[Code.FALSE_STOP],
        cut_ins=None if call.timeline.is_one_track else counts[Code.CUT_IN],
        unheard_callers=counts[Code.UNHEARD_CALLER],
        model_limited=sum(finding.model_limited for finding in findings),
        relabelled_overlaps=sum(overlap.judged_by == DecidedBy.OPERATOR for overlap in call.timeline.overlaps),
        respect_words_per_reply=wording.respect_words_per_reply(call),
    )


def p95(values: list[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0]


def _notices(call: ReconciledCall, summary: Summary) -> list[str]:
    notices = [notice.text for notice in call.events(Notice)]
    notices += [
        f"The call moved to {moved.language}, for which there is no voice."
        for moved in call.events(LanguageChanged)
        if not moved.has_voice
    ]
    if call.cold_is_usual:
        notices.append("The model reported little or no cached prompt on half the turns or more, so those count too.")
    if any(reply.usual for reply in call.replies):
        notices.append("Most replies waited for a tool, so those count in the median too.")
    if summary.relabelled_overlaps:
        notices.append(f"Recomputed after an operator relabelled {summary.relabelled_overlaps} of the overlaps.")
    if call.correction and not call.correction.spoiled_s:
        notices.append(f"The events were moved by {call.correction.jump_s:+.1f} s to line up with the recording.")
    if not call.has_tracks and any(line.from_events for line in call.transcript):
        notices.append("Nothing was measured from audio: times and waits are the agent's own account.")
    if call.snapshot.engine == "outside" and not call.snapshot.settings:
        notices.append("The agent reported no settings, so their present values are unknown.")
    return list(dict.fromkeys(notices))
