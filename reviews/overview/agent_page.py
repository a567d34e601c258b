"""One agent: how its calls are going, what most often goes wrong, and the way on."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from calls.hosted.models import PlatformChange
from calls.models import Agent
from reviews.display.figures import before_and_after, score_tone, seconds
from reviews.models import FindingRow, Review
from reviews.overview.answerers import Answerer
from reviews.overview.panels import CallRow
from reviews.overview.trends import OVERLAP_SERIES, WAIT_SERIES, TrendPoint, trend_of, trend_plot
from reviews.report import Code
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Change
from voicelab.workspaces.needs_you import open_items

MOST_CALLS_READ = 600
FAULTS_AMONG = 200
FAULTS_SHOWN = 5
LATEST_CALLS = 8
MOST_APPLIES = 10


@dataclass(frozen=True)
class CommonFault:
    code: Code
    calls: int
    # The latest call that has it.
    review: Review
    # The index of that review's finding which proposes a change, the setting, and the change in words.
    finding_number: int | None = None
    setting: str = ""
    change: str = ""


def agent_figures(agent: Agent, days: int, kind: dict[str, bool]) -> dict[str, Any]:
    since = timezone.now() - timedelta(days=days)
    reviews = Answerer(agent.workspace_id, agent).reviews().filter(called_at__gte=since, **kind)
    trend, target_s = trend_of(reviews, MOST_CALLS_READ), agent.workspace.targets.reply_s
    marks = [*_version_marks(trend.points), *_apply_marks(agent, trend.points)]
    latest_ids = list(reviews.values_list("pk", flat=True)[:FAULTS_AMONG])
    latest = Review.objects.filter(pk__in=latest_ids[:LATEST_CALLS]).select_related("call").defer("call__snapshot")
    whole = trend.whole
    return {
        "count": trend.calls,
        "whole": whole,
        "score_tone": score_tone(None if whole is None or whole.score is None else round(whole.score)),
        "median_wait": seconds(whole.median_wait_s if whole else None),
        "p95_wait": seconds(whole.p95_wait_s if whole else None),
        "target_s": target_s,
        "one_call_in": trend.one_call_in,
        "charts": {
            "Wait for a reply": trend_plot(trend.points, WAIT_SERIES, " s", target_s, marks),
            "Score": trend_plot(trend.points, {"score": "Mean score"}, "", marks=marks),
            "Ignored interruptions, false stops and cut-ins": trend_plot(
                trend.points, OVERLAP_SERIES, "%", marks=marks
            ),
        },
        "faults": _commonest_faults(latest_ids),
        "faults_among": len(latest_ids),
        "rows": [CallRow(review.call, review) for review in latest],
        "alerts": open_items(agent.workspace).filter(link=agent.get_absolute_url()),
    }


def _version_marks(points: list[TrendPoint]) -> list[tuple[float, str]]:
    versions = dict(
        Review.objects.filter(pk__in=[point.review_id for point in points]).values_list("pk", "call__agent_version")
    )
    named = [(index, version) for index, point in enumerate(points) if (version := versions.get(point.review_id))]
    return [(index - 0.5, now) for (_, before), (index, now) in pairwise(named) if now != before]


def _apply_marks(agent: Agent, points: list[TrendPoint]) -> list[tuple[float, str]]:
    if not points:
        return []
    moments: list[datetime] = []
    for applies in (_applies_to(agent), PlatformChange.objects.filter(agent=agent, undoes=None)):
        moments += (
            applies.filter(created_at__gte=points[0].at)
            .order_by("-pk")
            .values_list("created_at", flat=True)[:MOST_APPLIES]
        )
    places = {sum(point.at < moment for point in points) - 0.5 for moment in moments}
    return [(place, "apply") for place in sorted(places)]


def _applies_to(agent: Agent) -> QuerySet[Change]:
    """Those of a draft made for it, and those to a layer that it takes."""
    its_layers = Q(scope__in=(Layer.WORKSPACE, Layer.DEFAULT)) | Q(scope=Layer.PURPOSE, target=agent.purpose)
    if agent.line:
        its_layers |= Q(scope=Layer.LINE, target=agent.line.number)
    made_for_it = Q(draft__agent__in=[name for name in (agent.name, agent.address) if name])
    for_anybody = its_layers & (Q(draft=None) | Q(draft__agent=""))
    return Change.objects.filter(made_for_it | for_anybody, workspace=agent.workspace_id, action=Change.Action.APPLY)


def _commonest_faults(review_ids: list[int]) -> list[CommonFault]:
    codes = FindingRow.objects.filter(review__in=review_ids, scored=True).values("code")
    rows = list(codes.annotate(calls=Count("review", distinct=True), latest=Max("review")).order_by("-calls", "code"))
    rows = rows[:FAULTS_SHOWN]
    reviews = Review.objects.select_related("detail").in_bulk([row["latest"] for row in rows])
    return [_fault(Code(row["code"]), row["calls"], reviews[row["latest"]]) for row in rows]


def _fault(code: Code, calls: int, review: Review) -> CommonFault:
    for number, finding in enumerate(review.read_report().findings):
        if finding.code is code and (change := finding.change):
            return CommonFault(code, calls, review, number, change.key, " → ".join(before_and_after(change)))
    return CommonFault(code, calls, review)
