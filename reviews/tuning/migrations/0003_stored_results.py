from contextlib import suppress
from typing import Any

import pydantic
from django.db import migrations, models

PARTIAL = "Some of its calls were deleted before its result was stored, so this is what the others show."


def store_results(apps: Any, _: Any) -> None:
    # It reads only through the run that it is given, so it works on the models as they are here.
    from reviews.tuning.runs.running import store_result

    _key_suites_by_id(apps)
    for run in apps.get_model("tuning", "Run").objects.filter(kind="experiment").iterator():
        run.plan.setdefault("measures", ["median_wait_s", "ignored_interruptions", "false_stops", "score"])
        run.save(update_fields=["plan"])
    for run in apps.get_model("tuning", "Run").objects.exclude(status="running").iterator():
        # A run whose plan cannot be read had no result to show.
        with suppress(pydantic.ValidationError):
            store_result(run)
        if run.status == "done" and run.steps.filter(call=None).exists():
            run.reason = PARTIAL
            run.save(update_fields=["reason"])


def _key_suites_by_id(apps: Any) -> None:
    suites = apps.get_model("tuning", "Suite").objects.all()
    ids = {(suite.workspace_id, f"Suite {suite.name}"): suite.pk for suite in suites}
    for run in apps.get_model("tuning", "Run").objects.filter(kind="suite").iterator():
        if run.plan.pop("is_scheduled", False):
            run.plan["suite_id"] = ids.get((run.workspace_id, run.name))
        run.save(update_fields=["plan"])
    items = apps.get_model("profiles", "NeedsYouItem").objects
    for (workspace_id, name), suite_id in ids.items():
        items.filter(workspace=workspace_id, key=f"suite:{name}").update(key=f"suite:{suite_id}")


class Migration(migrations.Migration):
    dependencies = [("tuning", "0002_suite_max_cut_ins"), ("reviews", "0001_initial")]

    operations = [
        migrations.AddField("run", "result", models.TextField(blank=True, editable=False)),
        migrations.RunPython(store_results),
    ]
