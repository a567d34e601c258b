"""What a shared report leads with, and which calls stand behind it."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.db.models import Avg, Case, Count, F, Q, QuerySet, When
from django.utils import timezone
from django.utils.formats import date_format

from calls.record.snapshot import SettingValue
from reviews.display.figures import NOT_MEASURED, seconds, tally
from reviews.lifecycle.writing import latest_report
from reviews.models import FindingRow, Review
from reviews.overview.answerers import Answerer
from reviews.overview.trends import WAIT_SERIES, trend_of, trend_plot
from reviews.report import Code, Verdict
from reviews.sharing.models import Share
from reviews.tuning.models import Run
from reviews.tuning.runs.experiment import ExperimentResult
from reviews.tuning.runs.running import result_of
from reviews.tuning.runs.suite import SuiteResult
from reviews.tuning.runs.tune import TuneResult
from voicelab.profiles.controls import display_value, label_of
from voicelab.web.plots import Plot

WEEK = timedelta(days=7)
MOST_CALLS = 5
FAULTS_NAMED = 3
LONGEST_SETTING_CHARS = 60


@dataclass(frozen=True)
class Lead:
    title: str
    conclusion: str
    details: list[str] = field(default_factory=list)
    # Its first row is the headings.
    table: list[list[str]] = field(default_factory=list)
    plot: Plot | None = None
    # The calls to show whole, each with its heading. A call's own label is often a file's name.
    calls: dict[UUID, str] = field(default_factory=dict)


def is_private(key: str, value: SettingValue) -> bool:
    """A prompt may hold what is known of the contact, or what the agent is told never to say."""
    return key == "instructions" or len(str(value)) > LONGEST_SETTING_CHARS


def lead_of(share: Share) -> Lead:
    if share.call_id:
        return _of_call(share.call_id)
    if share.run:
        return _of_run(share.run)
    return _of_week(Answerer(share.workspace_id, share.agent, share.by_engine), share.last_day)


def _of_call(call_id: UUID) -> Lead:
    if (report := latest_report(call_id)) is None:
        return Lead("A call", "This call has not been reviewed yet.")
    summary, faults = report.summary, [finding for finding in report.findings if finding.scored]
    checked = {Verdict.PASS: "passed its checks and ", Verdict.FAIL: "failed its checks and "}.get(report.verdict, "")
    scored = "has no score" if report.score is None else f"scored {report.score} of 100"
    wait = f"Its median wait was {seconds(summary.median_wait_s)}; the target is {summary.target_wait_s:g} s."
    details = [tally(report), *(f"{finding.code.label}: {finding.evidence}" for finding in faults[:FAULTS_NAMED])]
    return Lead("A call", f"The call {checked}{scored}. {wait}", details, calls={call_id: "The call"})


def _of_run(run: Run) -> Lead:
    title = f"{run.get_kind_display()} of {date_format(timezone.localtime(run.created_at), 'j M Y')}"
    result = None if run.status == Run.Status.RUNNING else result_of(run)
    notes = [] if run.status == Run.Status.DONE else [f"The run's status is {run.status}. {run.reason}".strip()]
    worst = _worst(Review.objects.current().filter(call__run_step__run=run), MOST_CALLS)
    if isinstance(result, SuiteResult):
        passed = sum(case.outcome == "passed" for case in result.cases)
        cases = sorted(result.cases, key=lambda case: case.outcome != "failed")
        # Why a case failed is told with its call, where what was said can be masked with the call's own contact.
        table = [["Scenario", "Outcome"], *([case.name, case.outcome] for case in cases)]
        conclusion = f"Outcome: {result.outcome}. {passed} of {len(cases)} calls passed."
        return Lead(title, conclusion, notes, table, calls=worst)
    if isinstance(result, ExperimentResult):
        sentences = [
            f"{each.arm.name} against {result.baseline.name}: {each.comparison.in_words}" for each in result.challenges
        ]
        rows = [
            [each.arm.name, row.label, _figure(row.baseline), _figure(row.challenger), row.in_figures]
            for each in result.challenges
            for row in each.comparison.differences
        ]
        table = [["Side", "Measure", result.baseline.name, "This side", "Difference and interval"], *rows]
        return Lead(title, " ".join(sentences), notes, table, calls=worst)
    if isinstance(result, TuneResult):
        return _of_tuning(title, result, notes)
    return Lead(title, "This run has come to no conclusion.", notes, calls=worst)


def _of_tuning(title: str, result: TuneResult, notes: list[str]) -> Lead:
    def shown(key: str, value: SettingValue | None) -> str:
        if value is None:
            return "unknown"
        return "a text, left out" if is_private(key, value) else display_value(key, value)

    scores = (_figure(report.score, 0) for report in (result.before, result.after))
    waits = (seconds(report.summary.median_wait_s) for report in (result.before, result.after))
    conclusion = f"Score: {' to '.join(scores)}. Median wait: {' to '.join(waits)}. {result.standing}"
    rows = [[label_of(key), shown(key, result.changed_from[key]), shown(key, to)] for key, to in result.changed.items()]
    return Lead(
        title,
        conclusion,
        [*notes, *filter(None, [result.trade_off])],
        [["Setting", "Before", "After"], *rows] if rows else [],
        calls={result.before_call_id: "Before", result.after_call_id: "After"},
    )


def _of_week(answerer: Answerer, last_day: date) -> Lead:
    end = timezone.make_aware(datetime.combine(last_day + timedelta(days=1), time()))
    title = f"{answerer.name}: the week to {date_format(last_day, 'j M Y')}"
    whole_week = answerer.reviews().filter(called_at__gte=end - WEEK, called_at__lt=end)
    # Test calls are of drafts and hard cases, so they are never pooled with live ones.
    is_test = not whole_week.filter(is_test=False).exists()
    reviews, kind = whole_week.filter(is_test=is_test), "test" if is_test else "live"
    if not (count := reviews.count()):
        return Lead(title, "No call was reviewed in this week.")
    earlier = answerer.reviews().filter(is_test=is_test, called_at__gte=end - 2 * WEEK, called_at__lt=end - WEEK)
    now, before = _figures_of(reviews), _figures_of(earlier) if earlier.exists() else None
    conclusion = f"Over {count:,} {kind} call{'s' * (count != 1)}, the mean score was {now['Mean score']} "
    conclusion += f"and the median wait {now['Median wait']}."
    if before:
        conclusion += f" The week before, they were {before['Mean score']} and {before['Median wait']}."
    faults = FindingRow.objects.filter(review__in=reviews.values("pk"), scored=True).values_list("code")
    commonest = faults.annotate(calls=Count("review", distinct=True)).order_by("-calls", "code")[:FAULTS_NAMED]
    trend = trend_of(reviews)
    details = [f"{Code(code).label}, in {calls:,} of {count:,} calls." for code, calls in commonest]
    if trend.one_call_in > 1:
        details.append(f"Waits and cut-ins are drawn from one call in {trend.one_call_in}.")
    table = [
        ["", "This week", "The week before"],
        *([name, now[name], before[name] if before else "no calls"] for name in now),
    ]
    return Lead(
        title, conclusion, details, table, trend_plot(trend.points, WAIT_SERIES, " s"), _worst(reviews, FAULTS_NAMED)
    )


def _figures_of(reviews: QuerySet[Review]) -> dict[str, str]:
    verdicts = {each.value: Count("pk", filter=Q(verdict=each.value)) for each in (Verdict.PASS, Verdict.FAIL)}
    sums = reviews.aggregate(calls=Count("pk"), mean_score=Avg("score"), **verdicts)
    whole, checked = trend_of(reviews).whole, sums["pass"] + sums["fail"]
    return {
        "Calls": f"{sums['calls']:,}",
        "Checks passed": f"{sums['pass']:,} of {checked:,} calls" if checked else "none checked",
        "Mean score": _figure(sums["mean_score"], 0),
        "Median wait": seconds(whole.median_wait_s if whole else None),
        "19 in 20 waits are under": seconds(whole.p95_wait_s if whole else None),
        "Turns cut in on (%)": _figure(whole.cut_in_percent if whole else None, 1),
    }


def _worst(reviews: QuerySet[Review], count: int) -> dict[UUID, str]:
    ranked = reviews.order_by(
        Case(When(verdict=Verdict.FAIL, then=0), default=1), F("score").asc(nulls_last=True), "pk"
    )
    call_ids = ranked.values_list("call", flat=True)[:count]
    return {
        pk: "The worst call" if not place else f"Call {place + 1}, counting from the worst"
        for place, pk in enumerate(call_ids)
    }


def _figure(value: float | None, decimals: int = 2) -> str:
    return NOT_MEASURED if value is None else f"{value:.{decimals}f}"
