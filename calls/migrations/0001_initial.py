import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import calls.models.calls
import calls.models.scenarios


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("profiles", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("scripted", "Scripted caller"),
                            ("browser", "Browser"),
                            ("phone", "Phone"),
                            ("import", "Imported"),
                            ("external", "Agent hosted elsewhere"),
                        ],
                        max_length=10,
                    ),
                ),
                ("is_test", models.BooleanField(default=False, verbose_name="test call")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("label", models.CharField(blank=True, max_length=255)),
                ("engine", models.CharField(blank=True, max_length=20)),
                ("purpose", models.CharField(blank=True, max_length=20)),
                ("snapshot", models.JSONField(editable=False)),
                (
                    "recording",
                    models.FileField(blank=True, max_length=255, upload_to=calls.models.calls.recording_path),
                ),
                ("duration_s", models.FloatField(blank=True, null=True)),
                ("input_text_tokens", models.PositiveBigIntegerField(blank=True, null=True)),
                ("output_text_tokens", models.PositiveBigIntegerField(blank=True, null=True)),
                ("input_audio_tokens", models.PositiveBigIntegerField(blank=True, null=True)),
                ("output_audio_tokens", models.PositiveBigIntegerField(blank=True, null=True)),
                ("likely_cost", models.FloatField(blank=True, null=True)),
                ("failure", models.TextField(blank=True)),
                ("import_key", models.CharField(blank=True, max_length=128)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("lease_until", models.DateTimeField(blank=True, editable=False, null=True)),
                ("hang_up_requested", models.BooleanField(default=False, editable=False)),
                (
                    "contact",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="profiles.contact",
                    ),
                ),
                (
                    "draft",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="calls",
                        to="profiles.draft",
                    ),
                ),
                (
                    "line",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="calls",
                        to="profiles.line",
                    ),
                ),
                (
                    "placed_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="CallEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveIntegerField()),
                ("body", models.JSONField()),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="calls.call",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
        ),
        migrations.CreateModel(
            name="DemoProgress",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("called", models.BooleanField(default=False)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
        ),
        migrations.CreateModel(
            name="RecordingPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveIntegerField()),
                ("pcm", models.BinaryField()),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="calls.call",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
        ),
        migrations.CreateModel(
            name="Scenario",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(help_text="As given to “voicelab call --scenario”.", max_length=80)),
                ("description", models.CharField(blank=True, max_length=300)),
                (
                    "caller_voice",
                    models.CharField(
                        blank=True,
                        help_text="A voice of the speech server. Leave empty for the usual caller.",
                        max_length=100,
                    ),
                ),
                (
                    "phone_band",
                    models.BooleanField(default=False, help_text="Pass the caller through 300-3,400 Hz and mu-law."),
                ),
                (
                    "noise_snr_db",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(60),
                        ],
                        verbose_name="noise (dB under the caller)",
                    ),
                ),
                (
                    "echo_db",
                    models.FloatField(
                        blank=True,
                        help_text="The voice returns on the caller's side at this level, 200 ms late.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-60),
                            django.core.validators.MaxValueValidator(0),
                        ],
                        verbose_name="echo (dB)",
                    ),
                ),
                (
                    "packet_loss_percent",
                    models.FloatField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="packet loss (%)",
                    ),
                ),
                (
                    "contact",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.contact",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ScenarioStep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField(default=0)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("say", "Say, once the voice has finished"),
                            ("cut_in", "Cut in, timed from the start of the voice's reply"),
                            ("backchannel", "Murmur along, timed from the start of the voice's reply"),
                            ("go_on", "Go on after a pause, without waiting for the voice"),
                            ("press", "Press keys, once the voice has finished"),
                            ("stay_silent", "Stay silent, once the voice has finished"),
                        ],
                        default="say",
                        max_length=12,
                    ),
                ),
                (
                    "text",
                    models.CharField(blank=True, help_text="The words to say, or the keys to press.", max_length=500),
                ),
                (
                    "recording",
                    models.FileField(
                        blank=True,
                        help_text="A person's recording, played in place of the words.",
                        upload_to=calls.models.scenarios.utterance_path,
                    ),
                ),
                (
                    "after_ms",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[django.core.validators.MaxValueValidator(120000)],
                        verbose_name="after (ms)",
                    ),
                ),
                (
                    "expected_words",
                    models.CharField(
                        blank=True,
                        help_text="Words or phrases that the reply must contain, separated by commas.",
                        max_length=300,
                    ),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="steps", to="calls.scenario"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "step",
                "ordering": ["position", "id"],
            },
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["workspace", "-created_at"], name="calls_call_workspa_2edbf4_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["-created_at"], name="calls_call_created_bce184_idx"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["status", "lease_until"], name="calls_call_status_6bf0e3_idx"),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(
                condition=models.Q(("import_key", ""), _negated=True),
                fields=("workspace", "import_key"),
                name="one_call_per_import_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="callevent",
            constraint=models.UniqueConstraint(fields=("call", "seq"), name="one_event_per_number"),
        ),
        migrations.AddConstraint(
            model_name="demoprogress",
            constraint=models.UniqueConstraint(fields=("workspace",), name="one_demo_per_workspace"),
        ),
        migrations.AddConstraint(
            model_name="recordingpart",
            constraint=models.UniqueConstraint(fields=("call", "seq"), name="one_part_per_number"),
        ),
        migrations.AddConstraint(
            model_name="scenario",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_scenario_per_name"),
        ),
    ]
