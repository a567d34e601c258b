import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0005_started_at"),
        ("profiles", "0003_changes_to_rows"),
        ("reviews", "0005_unmeasured_counts"),
    ]

    operations = [
        migrations.AddField(
            model_name="hearing",
            name="is_stale",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="pendingreview",
            name="asked_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.CreateModel(
            name="Intake",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="intake",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("caller_channel", models.CharField(default="auto", max_length=10)),
                ("is_swapped", models.BooleanField(default=False)),
                ("side_lengths_s", models.JSONField(default=list)),
                ("timing_only", models.BooleanField(default=False)),
                ("start_is_known", models.BooleanField(default=False)),
                ("export_key", models.CharField(blank=True, max_length=128)),
                ("audio_digest", models.CharField(blank=True, max_length=128)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "indexes": [models.Index(fields=["workspace", "export_key"], name="reviews_int_workspa_d38093_idx")],
            },
        ),
    ]
