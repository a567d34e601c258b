from typing import Any

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import calls.models.scenarios


def expected_words_to_checks(apps: Any, schema_editor: Any) -> None:
    for step in apps.get_model("calls", "ScenarioStep").objects.exclude(expected_words=""):
        phrases = [phrase.strip() for phrase in step.expected_words.split(",") if any(map(str.isalnum, phrase))]
        step.checks = {"mentions": phrases} if phrases else {}
        step.save(update_fields=["checks"])
    if schema_editor.connection.vendor == "postgresql":
        # It alters no table whose constraints are still to be checked.
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0009_metering"),
        ("profiles", "0005_agents"),
    ]

    operations = [
        migrations.AddField(
            model_name="scenario",
            name="answers",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="scenario",
            name="checks",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="scenario",
            name="dictation_pause_ms",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="Between groups of digits, and of spelt letters.",
                null=True,
                validators=[django.core.validators.MaxValueValidator(3000)],
                verbose_name="dictation pause (ms)",
            ),
        ),
        migrations.AddField(
            model_name="scenario",
            name="goal",
            field=models.CharField(
                blank=True,
                help_text="What the caller wants. With a capable chat server, a model speaks for the caller after the steps.",
                max_length=2000,
            ),
        ),
        migrations.AddField(
            model_name="scenario",
            name="max_turns",
            field=models.PositiveSmallIntegerField(
                blank=True,
                default=20,
                help_text="The caller hangs up after answering this many times.",
                validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)],
            ),
        ),
        migrations.AddField(
            model_name="scenario",
            name="noise",
            field=models.FileField(
                blank=True,
                help_text="A recording, looped behind the caller.",
                upload_to=calls.models.scenarios.utterance_path,
                verbose_name="background noise",
            ),
        ),
        migrations.AddField(
            model_name="scenario",
            name="persona",
            field=models.CharField(
                blank=True, help_text="Who the caller is, for the chat model that pursues the goal.", max_length=2000
            ),
        ),
        migrations.AddField(
            model_name="scenario",
            name="speed",
            field=models.FloatField(
                blank=True,
                help_text="1 is the voice's own pace.",
                null=True,
                validators=[django.core.validators.MinValueValidator(0.5), django.core.validators.MaxValueValidator(2)],
            ),
        ),
        migrations.AddField(
            model_name="scenariostep",
            name="checks",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AlterField(
            model_name="scenario",
            name="caller_voice",
            field=models.CharField(
                blank=True,
                choices=calls.models.scenarios.voice_choices,
                help_text="Leave empty for the usual caller.",
                max_length=100,
                verbose_name="voice",
            ),
        ),
        migrations.CreateModel(
            name="BorrowedRecording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                ("recording", models.FileField(upload_to=calls.models.scenarios.utterance_path)),
                ("used_at", models.DateTimeField(auto_now=True)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RunPython(expected_words_to_checks, migrations.RunPython.noop),
        migrations.RemoveField(model_name="scenariostep", name="expected_words"),
    ]
