from typing import Any

import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def start_undialled_calls_when_placed(apps: Any, _: Any) -> None:
    apps.get_model("calls", "Call").objects.filter(started_at=None).update(started_at=models.F("created_at"))


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0004_unwanted_files"),
        ("profiles", "0002_sealed_forms"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RunPython(start_undialled_calls_when_placed, migrations.RunPython.noop),
        migrations.AlterModelOptions(
            name="call",
            options={"ordering": ["-started_at"]},
        ),
        migrations.RemoveIndex(
            model_name="call",
            name="calls_call_workspa_e3c82d_idx",
        ),
        migrations.RemoveIndex(
            model_name="call",
            name="calls_call_created_f5f120_idx",
        ),
        migrations.AlterField(
            model_name="call",
            name="started_at",
            field=models.DateTimeField(default=django.utils.timezone.now, verbose_name="started"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["workspace", "-started_at", "-id"], name="calls_call_workspa_f9f4d3_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["-started_at", "-id"], name="calls_call_started_8a0b12_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["workspace", "import_key"], name="calls_call_workspa_71a12c_idx"),
        ),
    ]
