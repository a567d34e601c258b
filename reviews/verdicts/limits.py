"""Limits on a call's figures. What was not measured is never within a limit."""

from collections.abc import Iterator

from calls.checks.kinds import StepLimits
from reviews.analysis.figures import figures_of
from reviews.report import CheckKind, CheckResult, Code, Report
from reviews.verdicts.parts import Part

LABELS = {
    "max_wait_s": "no wait over {:g} s",
    "max_median_wait_s": "median wait of at most {:g} s",
    "min_score": "score of at least {:g}",
    "max_ignored_interruptions": "at most {:g} ignored interruptions",
    "max_false_stops": "at most {:g} false stops",
    "max_cut_ins": "at most {:g} cut-ins",
}
COUNTED = {"ignored_interruptions": Code.IGNORED_INTERRUPTION, "false_stops": Code.FALSE_STOP, "cut_ins": Code.CUT_IN}


def check_limits(report: Report, part: Part, limits: StepLimits) -> Iterator[CheckResult]:
    for name, limit in limits.model_dump(exclude_none=True).items():
        bound, _, figure = name.partition("_")
        value, at_s = _measured(report, part, figure)
        passed = None if value is None else value >= limit if bound == "min" else value <= limit
        beyond = "" if passed else f", {'under' if bound == 'min' else 'over'} {limit:g}"
        named = "The longest wait" if figure == "wait_s" else figure
        yield CheckResult(
            kind=CheckKind.LIMIT,
            label=LABELS[name].format(limit),
            subject=name,
            passed=passed,
            evidence=f"{named} was not measured." if value is None else f"{named} was {value:g}{beyond}.",
            at_s=at_s,
        )


def _measured(report: Report, part: Part, figure: str) -> tuple[float | None, float | None]:
    """The figure, and the moment that shows it."""
    if figure == "wait_s":
        waits = [
            (reply.trusted_wait_s, reply.caller_end_s)
            for reply in report.replies
            if reply.trusted_wait_s is not None and part.holds(reply.reply_start_s)
        ]
        # A caller who got no reply waited too.
        waits += [
            (round(finding.end_s - finding.at_s, 3), finding.at_s)
            for finding in report.findings
            if finding.code is Code.UNHEARD_CALLER and finding.at_s is not None and finding.end_s is not None
            if part.holds(finding.at_s)
        ]
        return max(waits, key=lambda wait: wait[0], default=(None, None))
    value = figures_of(report)[figure]
    if value is None or figure not in COUNTED:
        return value, None
    found = [each.at_s for each in report.findings if each.code is COUNTED[figure] and part.holds(each.at_s or 0.0)]
    return len(found), next(iter(found), None)
