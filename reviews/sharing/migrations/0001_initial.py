import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calls", "0010_listening_caller"),
        ("profiles", "0006_alert_facts"),
        ("tuning", "0006_webhook_moves"),
    ]

    operations = [
        migrations.CreateModel(
            name="Share",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("last_day", models.DateField(default=django.utils.timezone.localdate)),
                ("by_engine", models.BooleanField(default=False)),
                ("with_audio", models.BooleanField(default=False)),
                ("is_masked", models.BooleanField(default=True)),
                ("made_by", models.CharField(max_length=150)),
                ("expires_at", models.DateTimeField()),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="calls.agent"
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="calls.call"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tuning.run"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "shared link",
                "ordering": ["-expires_at"],
            },
        ),
    ]
