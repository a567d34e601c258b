"""The Celery app. Queues: `calls` (real-time calls only), `reviews`, and `default` for everything else."""

import os
from collections import defaultdict

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "voicelab.settings")

QUEUES = ("calls", "reviews", "default")
PRELOADS: dict[str, list[str]] = defaultdict(list)

app = Celery("voicelab")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.task_routes = {"calls.tasks.dial": {"queue": "calls"}, "reviews.tasks.review_call": {"queue": "reviews"}}
app.autodiscover_tasks()


def preload(queue: str, *modules: str) -> None:
    """Have a queue's workers import heavy modules as they start, so that the first task does not wait for them."""
    PRELOADS[queue].extend(modules)
