import django.db.models.deletion
from django.db import migrations, models

from voicelab.storage.word_index import index_full_text


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calls", "0010_listening_caller"),
        ("profiles", "0006_alert_facts"),
        ("turns", "0003_plural_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("words", models.TextField(blank=True)),
                (
                    "call",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="passage", to="calls.call"
                    ),
                ),
                (
                    "turn",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passage",
                        to="turns.turnrecord",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name_plural": "search entries",
            },
        ),
        index_full_text("search_passage"),
        migrations.RunSQL("DROP INDEX IF EXISTS turns_turnrecord_words", migrations.RunSQL.noop),
    ]
