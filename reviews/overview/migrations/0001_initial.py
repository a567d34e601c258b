import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("profiles", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Triage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("setting", models.CharField(blank=True, max_length=60)),
                ("platform", models.CharField(blank=True, max_length=20)),
                ("snoozed_until", models.DateTimeField(blank=True, null=True)),
                ("dismissed_through_id", models.PositiveBigIntegerField(default=0)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "setting", "platform"), name="one_triage_each")
                ],
            },
        ),
    ]
