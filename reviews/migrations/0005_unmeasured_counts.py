from typing import Any

from django.db import migrations, models

COUNTS = {
    "slow_replies": "slow",
    "ignored_interruptions": "ignored",
    "false_stops": None,
    "cut_ins": None,
    "unheard_callers": None,
    "interruptions": None,
    "backchannels": None,
}


def blank_unmeasured_counts(apps: Any, _: Any) -> None:
    unscored = apps.get_model("reviews", "Review").objects.filter(score=None)
    for name in COUNTS:
        unscored.filter(**{name: 0}).update(**{name: None})


class Migration(migrations.Migration):
    dependencies = [("reviews", "0004_finding_codes")]

    operations = [
        *(
            migrations.AlterField("review", name, models.PositiveIntegerField(label, null=True))
            for name, label in COUNTS.items()
        ),
        migrations.RunPython(blank_unmeasured_counts),
    ]
