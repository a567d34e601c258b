from collections.abc import Iterator

from django.db.models import Count, QuerySet
from prometheus_client.core import GaugeMetricFamily, Metric

from calls.models import Call
from voicelab.workspaces.models import Workspace


def collect(workspaces: QuerySet[Workspace]) -> Iterator[Metric]:
    counts = dict(Call.objects.filter(workspace__in=workspaces).values_list("status").annotate(Count("pk")))
    calls = GaugeMetricFamily("voicelab_calls", "Calls on record.", labels=["status"])
    for status in Call.Status.values:
        calls.add_metric([status], counts.get(status, 0))
    yield calls
