"""Prometheus metrics. An app adds its own in a `metrics` module with `collect(workspaces)`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from prometheus_client import REGISTRY, Histogram
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from voicelab.runtime.celery import QUEUES, app
from voicelab.runtime.discovery import modules_named
from voicelab.web import health
from voicelab.workspaces.models import Workspace

REQUEST_SECONDS = Histogram(
    "voicelab_request_seconds", "Time to start a response, in this web process.", ["view", "status"]
)


class RequestTimingMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        request.META["voicelab.started"] = time.perf_counter()

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        view = request.resolver_match.view_name if request.resolver_match else "none"
        elapsed_s = time.perf_counter() - request.META["voicelab.started"]
        REQUEST_SECONDS.labels(view, response.status_code).observe(elapsed_s)
        return response


@dataclass
class LabCollector(Collector):
    workspaces: QuerySet[Workspace]

    def collect(self) -> Iterator[Metric]:
        yield from REGISTRY.collect()
        failing = health.failing()
        working = GaugeMetricFamily("voicelab_part_up", "1 if this part passes its health check.", labels=["part"])
        for part in health.CHECKS:
            working.add_metric([part], int(part not in failing))
        yield working
        if "broker" not in failing:
            yield _queue_lengths()
        for module in modules_named("metrics"):
            yield from module.collect(self.workspaces)


def _queue_lengths() -> Metric:
    lengths = GaugeMetricFamily("voicelab_queued_tasks", "Tasks waiting for a worker.", labels=["queue"])
    with app.connection_for_read() as connection:
        channel: Any = connection.default_channel
        for queue in QUEUES:
            lengths.add_metric([queue], channel.queue_declare(queue).message_count)
    return lengths
