"""How a review's values are written for people."""

from collections import Counter

from calls.record.snapshot import SettingValue
from reviews.analysis.figures import figures_of
from reviews.report import CheckResult, Finding, Recommendation, ReplyRow, Report
from voicelab.profiles.controls import display_value
from voicelab.profiles.controls.platforms import platform_name

NOT_MEASURED = "not measured"
SHORTEST_FILL_S = 0.3
FAIR_SCORE, GOOD_SCORE = 70, 90
# The counts in every table of calls, with their headings.
HEADLINE_COUNTS = {
    "slow_replies": "Slow",
    "ignored_interruptions": "Ignored",
    "false_stops": "False stops",
    "cut_ins": "Cut-ins",
}


def tally(report: Report) -> str:
    """What the verdict rests on."""
    outcomes = Counter(check.outcome for check in report.checks if check.counts)
    total = outcomes.total()
    if not total:
        return "Nothing checked whether the agent was right."
    others = [f"{count} {outcome}" for outcome, count in sorted(outcomes.items(), reverse=True) if outcome != "passed"]
    return ", ".join([f"{outcomes['passed']} of {total} check{'s' * (total > 1)} passed", *others]) + "."


def worst_first(report: Report) -> list[CheckResult]:
    return sorted(report.checks, key=lambda check: (not check.counts, (False, None, True).index(check.passed)))


def check_tone(check: CheckResult) -> str:
    return {True: "good", False: "bad", None: "warn"}[check.passed] if check.counts else ""


def overview_counts(report: Report) -> list[str]:
    """The cells under `HEADLINE_COUNTS`."""
    figures = figures_of(report)
    return [counted(figures[name]) for name in HEADLINE_COUNTS]


def counted(count: float | None) -> str:
    return NOT_MEASURED if count is None else f"{count:,}"


def overlap_faults(report: Report) -> str:
    figures = figures_of(report)
    labels = {"ignored_interruptions": "Ignored interruptions", "false_stops": "false stops", "cut_ins": "cut-ins"}
    return " · ".join(f"{label}: {counted(figures[name])}" for name, label in labels.items())


def seconds(value_s: float | None) -> str:
    return NOT_MEASURED if value_s is None else f"{value_s:.2f} s"


def clock(at_s: float) -> str:
    minutes, tenths = divmod(round(at_s * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def score_tone(score: int | None) -> str:
    if score is None:
        return ""
    return "good" if score >= GOOD_SCORE else "warn" if score >= FAIR_SCORE else "bad"


def standing(finding: Finding) -> str:
    """Why a finding leaves the score alone; empty for one that lowers it."""
    if finding.model_limited:
        return "model-limited"
    return "" if finding.scored else "not scored"


def caveats_of(reply: ReplyRow) -> list[str]:
    """What filled a reply's wait, and why its figures are missing or are not the Lab's own."""
    caveats = [f"withheld: {reply.withheld}"] if reply.withheld else []
    if reply.filled_s >= SHORTEST_FILL_S:
        caveats.append(f"filled for {reply.filled_s:.1f} s by a sound that is not speech")
    if reply.first_token_estimated:
        caveats.append("first token estimated")
    if (reply.reported_by or reply.wait_s is None) and (reply.stages_ms or reply.reported_wait_s is not None):
        total = "stages" if reply.reported_wait_s is None else seconds(reply.reported_wait_s)
        caveats.append(f"{total} as reported by {platform_name(reply.reported_by or 'the agent')}")
    return caveats


def before_and_after(change: Recommendation) -> tuple[str, str]:
    """Two short phrases. A line added to a long text is shown alone."""
    if change.added_line:
        return "as now", f"add “{change.added_line}”"

    def shown(value: SettingValue) -> str:
        return display_value("" if change.platform else change.key, value)

    return "unknown" if change.present is None else shown(change.present), shown(change.to)
