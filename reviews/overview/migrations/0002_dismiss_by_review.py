from typing import Any

from django.db import migrations, models


def dismiss_by_review(apps: Any, _: Any) -> None:
    findings = apps.get_model("reviews", "FindingRow").objects
    for triage in apps.get_model("overview", "Triage").objects.all():
        dismissed = findings.filter(workspace=triage.workspace_id, pk__lte=triage.dismissed_through_review_id)
        triage.dismissed_through_review_id = dismissed.aggregate(last=models.Max("review"))["last"] or 0
        triage.save()


class Migration(migrations.Migration):
    dependencies = [("overview", "0001_initial"), ("reviews", "0001_initial")]

    operations = [
        migrations.RenameField("triage", "dismissed_through_id", "dismissed_through_review_id"),
        migrations.RunPython(dismiss_by_review),
    ]
