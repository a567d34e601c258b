"""Starts each scheduled suite once a period."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from reviews.tuning.models import Suite
from reviews.tuning.runs.starting import start_suite
from reviews.tuning.runs.suite import failure_key
from voicelab.workspaces.needs_you import raise_item


def start_due_suites() -> None:
    for suite in Suite.objects.exclude(every_hours=None).select_related("workspace", "line"):
        last = suite.last_scheduled_at
        if last is None or timezone.now() >= last + timedelta(hours=suite.every_hours or 0):
            _start(suite)


@transaction.atomic
def _start(suite: Suite) -> None:
    """One transaction, so that a worker which dies here does not use up the period."""
    unclaimed = Suite.objects.filter(pk=suite.pk, last_scheduled_at=suite.last_scheduled_at)
    # Of two schedulers that get here together, one loses this update.
    if not unclaimed.update(last_scheduled_at=timezone.now()):
        return
    try:
        start_suite(suite.workspace, suite)
    except ValidationError as error:
        page = reverse("admin:tuning_suite_change", args=[suite.pk])
        title = f"Suite {suite} could not start"
        raise_item(suite.workspace, failure_key(suite.pk), title, " ".join(error.messages), link=page)
