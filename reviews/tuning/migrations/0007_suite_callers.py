import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import calls.models.scenarios


class Migration(migrations.Migration):
    dependencies = [
        ("profiles", "0005_agents"),
        ("tuning", "0006_webhook_moves"),
    ]

    operations = [
        migrations.AddField(
            model_name="suite",
            name="max_wait_s",
            field=models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0)]),
        ),
        migrations.AddField(
            model_name="suite",
            name="repeat",
            field=models.PositiveSmallIntegerField(
                default=1,
                help_text="How often each caller calls each scenario.",
                validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)],
            ),
        ),
        migrations.CreateModel(
            name="SuiteCaller",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "caller_voice",
                    models.CharField(
                        blank=True,
                        choices=calls.models.scenarios.voice_choices,
                        help_text="Leave empty for the usual caller.",
                        max_length=100,
                        verbose_name="voice",
                    ),
                ),
                (
                    "speed",
                    models.FloatField(
                        blank=True,
                        help_text="1 is the voice's own pace.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.5),
                            django.core.validators.MaxValueValidator(2),
                        ],
                    ),
                ),
                (
                    "dictation_pause_ms",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Between groups of digits, and of spelt letters.",
                        null=True,
                        validators=[django.core.validators.MaxValueValidator(3000)],
                        verbose_name="dictation pause (ms)",
                    ),
                ),
                (
                    "phone_band",
                    models.BooleanField(default=False, help_text="Pass the caller through 300-3,400 Hz and mu-law."),
                ),
                (
                    "noise",
                    models.FileField(
                        blank=True,
                        help_text="A recording, looped behind the caller.",
                        upload_to=calls.models.scenarios.utterance_path,
                        verbose_name="background noise",
                    ),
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
                        help_text="The agent returns on the caller's side at this level, 200 ms late.",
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
                ("name", models.CharField(blank=True, help_text="For the results.", max_length=80)),
                (
                    "suite",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="callers", to="tuning.suite"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "caller",
                "ordering": ["id"],
            },
        ),
    ]
