from typing import Any

from django.db import migrations, models


def bring_runs_forward(apps: Any, _: Any) -> None:
    _key_suites_by_id(apps)
    runs = apps.get_model("tuning", "Run").objects
    for run in runs.filter(kind="experiment").iterator():
        run.plan.setdefault("measures", ["median_wait_s", "ignored_interruptions", "false_stops", "score"])
        run.save(update_fields=["plan"])
    # Only the running version's code can work a result out, so that waits until every migration is applied.
    runs.exclude(status="running").update(result=None)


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
    dependencies = [("tuning", "0002_suite_max_cut_ins")]

    operations = [
        migrations.AddField("run", "result", models.TextField(blank=True, default="", editable=False, null=True)),
        migrations.RunPython(bring_runs_forward),
    ]
