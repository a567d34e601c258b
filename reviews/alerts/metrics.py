"""The figures that the drift watch compares, and the alerts that stand."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from statistics import fmean, median

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, Metric

from calls.models import Agent
from reviews.alerts.drift import Figures
from reviews.alerts.history import figures_in, rows_of, watched_reviews
from reviews.alerts.models import Incident
from reviews.alerts.sending import SENT_KINDS
from reviews.models import Review
from reviews.overview.answerers import Answerer
from voicelab.workspaces.models import Workspace
from voicelab.workspaces.needs_you import open_items

LATEST_CALLS = 20
ACTIVE_WITHIN = timedelta(days=30)
GAUGES = {
    "wait": ("median_wait_seconds", "The median of the calls' median waits"),
    "score": ("score", "The mean score"),
    "cut_ins": ("cut_in_ratio", "The share of turns that the agent cut in on"),
    "ignored_interruptions": ("ignored_interruption_ratio", "The share of interruptions that it ignored"),
    "failures": ("failed_call_ratio", "The share of calls that failed"),
    "verdicts": ("failed_verdict_ratio", "The share of checked calls whose verdict is a fail"),
}
LABELS = ["workspace", "agent"]


def collect(workspaces: QuerySet[Workspace]) -> Iterator[Metric]:
    figures = {
        key: GaugeMetricFamily(f"voicelab_agent_{name}", f"{about}, of the last {LATEST_CALLS} live.", labels=LABELS)
        for key, (name, about) in GAUGES.items()
    }
    drifting = GaugeMetricFamily("voicelab_agent_drifting", "1 while the agent has a drift incident.", labels=LABELS)
    alerts = GaugeMetricFamily("voicelab_alerts", "Alerts that Needs you shows.", labels=["workspace", "kind"])
    for workspace in workspaces:
        kinds = Counter(item.kind for item in open_items(workspace).only("key"))
        for kind in sorted({*SENT_KINDS, *kinds}):
            alerts.add_metric([workspace.name, kind], kinds[kind])
        incidents = set(Incident.objects.filter(workspace=workspace, until=None).values_list("agent", "by_engine"))
        for (answerer, name), calls in _latest_of_each(workspace).items():
            labels = [workspace.name, name]
            drifting.add_metric(labels, answerer in incidents)
            for key, gauge in figures.items():
                # What was not measured has no sample, and so never reads as 0.
                if values := [value for call in calls if (value := call[key]) is not None]:
                    gauge.add_metric(labels, (median if key == "wait" else fmean)(values))
    yield from (*figures.values(), drifting, alerts)


def _latest_of_each(workspace: Workspace) -> dict[tuple[object, str], list[Figures]]:
    """By who answered and their name, in the same few queries however many agents there are."""
    recent = {"is_test": False, "called_at__gte": timezone.now() - ACTIVE_WITHIN}
    its_own = Review.objects.current().filter(
        workspace=workspace, agent=OuterRef("pk"), by_engine__in=[False], **recent
    )
    places = (Subquery(its_own.values("pk")[place : place + 1]) for place in range(LATEST_CALLS))
    names: dict[tuple[int | None, bool], str] = {}
    keys: list[int] = []
    for pk, name, *latest in Agent.objects.filter(workspace=workspace).values_list("pk", "name", *places):
        names[pk, False] = name
        keys += filter(None, latest)
    for other in (Answerer(workspace.pk, by_engine=True), Answerer(workspace.pk)):
        names[None, other.by_engine] = other.reference
        keys += watched_reviews(other).filter(**recent).values_list("pk", flat=True)[:LATEST_CALLS]
    by_answerer = defaultdict(list)
    for row in rows_of(Review.objects.filter(pk__in=keys).order_by()):
        by_answerer[row["agent"], row["by_engine"]].append(figures_in(row))
    return {(answerer, name): by_answerer[answerer] for answerer, name in names.items() if answerer in by_answerer}
