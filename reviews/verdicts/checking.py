"""Every check that applies to a call, and the verdict that they add up to."""

from collections.abc import Iterable, Iterator, Sequence

from calls.checks.kinds import Checks
from calls.record.events import Ended, PlatformReported
from calls.record.snapshot import Snapshot
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import CheckKind, CheckResult, Report, Verdict
from reviews.verdicts.actions import check_ending, check_tool, check_transfer
from reviews.verdicts.consulted import Consulted
from reviews.verdicts.judging import check_by_judge
from reviews.verdicts.limits import check_limits
from reviews.verdicts.mishearing import check_heard
from reviews.verdicts.parts import Part, checks_of_whole, steps_of
from reviews.verdicts.saying import check_phrase


def verdict_of(checks: Iterable[CheckResult]) -> Verdict:
    outcomes = {check.passed for check in checks if check.counts}
    return Verdict.UNCHECKED if not outcomes else Verdict.PASS if outcomes == {True} else Verdict.FAIL


def may_need_models(snapshot: Snapshot) -> bool:
    return bool(snapshot.scenario or snapshot.targets.never_says or snapshot.targets.always_says)


def checks_of(call: ReconciledCall, report: Report, consulted: Consulted) -> tuple[CheckResult, ...]:
    steps, whole = steps_of(call), checks_of_whole(call)
    results = [
        _placed(result, part) for part in (*steps, Part(whole)) for result in _checked(call, report, part, consulted)
    ]
    if whole.transferred is not None:
        results.append(check_transfer(call, whole.transferred))
    if whole.ended_by_agent is not None:
        results.append(check_ending(call, whole.ended_by_agent))
    standing = list(_standing(call, consulted))
    if whole.every_step or any(result.counts for result in results) or (standing and call.snapshot.scenario):
        results += _completion(call, steps, whole)
    return (*results, *standing)


def _checked(call: ReconciledCall, report: Report, part: Part, consulted: Consulted) -> Iterator[CheckResult]:
    checks = part.checks
    for kind in (CheckKind.SAYS, CheckKind.MENTIONS, CheckKind.NEVER_SAYS):
        yield from (check_phrase(call, part, kind, phrase, consulted) for phrase in getattr(checks, kind))
    yield from (check_tool(call, part, tool) for tool in checks.tools)
    if checks.heard:
        yield check_heard(call, part, checks.heard)
    yield from check_limits(report, part, checks.limits)
    yield from (check_by_judge(report.transcript, part, question, consulted) for question in checks.judge)


def _placed(result: CheckResult, part: Part) -> CheckResult:
    if part.played is None or part.played.exercised:
        return result.model_copy(update={"step": part.step})
    return CheckResult(
        **result.model_dump(include={"kind", "label", "subject", "counts"}),
        step=part.step,
        passed=None,
        evidence=f"The step was not exercised. {part.played.note}".strip(),
    )


def _completion(call: ReconciledCall, steps: Sequence[Part], whole: Checks) -> Iterator[CheckResult]:
    """A call that broke off has had no chance to fail the rest. This is listed only if it is asked for, or fails."""
    missed = [part.played for part in steps if part.played and not part.played.exercised]
    faults = [f"The call failed. {ended.reason}".strip() for ended in call.events(Ended) if ended.by == "fault"]
    faults += [f"Step {step.step + 1} was not exercised." for step in missed]
    if faults or whole.every_step:
        yield CheckResult(
            kind=CheckKind.COMPLETED,
            label="runs through every step",
            passed=not faults,
            evidence=" ".join(faults) or "Every step was exercised.",
            at_s=rounded_s(missed[0].at_s) if missed else None,
        )


def _standing(call: ReconciledCall, consulted: Consulted) -> Iterator[CheckResult]:
    """Nobody is owed a disclosure on a call that nobody took."""
    if any(told.unanswered for told in call.events(PlatformReported)):
        return
    for kind, phrases in ((CheckKind.SAYS, call.targets.always_says), (CheckKind.NEVER_SAYS, call.targets.never_says)):
        for phrase in phrases:
            yield check_phrase(call, Part(Checks()), kind, phrase, consulted, standing=True)
