"""The last step of an upgrade or a restore: runs that ended before results were stored are given theirs."""

from contextlib import suppress

import pydantic

from reviews.tuning.models import Run
from reviews.tuning.runs.running import store_result
from voicelab.storage.tables import pending_migrations

PARTIAL = "Some of its calls were deleted before its result was stored, so this is what the others show."


def store_missing_results(**_: object) -> None:
    if pending_migrations():
        return
    for run in Run.objects.filter(result=None).iterator():
        run.result = ""
        # A run whose plan cannot be read had no result to show.
        with suppress(pydantic.ValidationError):
            store_result(run)
        if run.status == Run.Status.DONE and run.steps.filter(call=None).exists():
            run.reason = PARTIAL
        run.save(update_fields=["result", "reason"])
