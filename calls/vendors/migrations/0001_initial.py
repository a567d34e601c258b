from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import voicelab.storage.secrets


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("profiles", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="DailyCap",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "dollars",
                    models.DecimalField(
                        decimal_places=4,
                        default=Decimal("10"),
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ a day",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace",), name="one_cap_per_workspace")],
            },
        ),
        migrations.CreateModel(
            name="Price",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "service",
                    models.CharField(
                        choices=[
                            ("cascade", "Cascade engine"),
                            ("openai_realtime", "OpenAI Realtime"),
                            ("gemini_live", "Gemini Live"),
                            ("twilio", "Twilio"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "per_minute",
                    models.DecimalField(
                        decimal_places=4,
                        default=Decimal("0"),
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ a minute",
                    ),
                ),
                (
                    "input_text_tokens",
                    models.DecimalField(
                        decimal_places=4,
                        default=Decimal("0"),
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ a million text tokens in",
                    ),
                ),
                (
                    "output_text_tokens",
                    models.DecimalField(
                        decimal_places=4,
                        default=Decimal("0"),
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ a million text tokens out",
                    ),
                ),
                (
                    "input_audio_tokens",
                    models.DecimalField(
                        decimal_places=4,
                        default=Decimal("0"),
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ a million audio tokens in",
                    ),
                ),
                (
                    "output_audio_tokens",
                    models.DecimalField(
                        decimal_places=4,
                        default=Decimal("0"),
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ a million audio tokens out",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "service"), name="one_price_per_service")],
            },
        ),
        migrations.CreateModel(
            name="VendorAccount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "vendor",
                    models.CharField(
                        choices=[("openai_realtime", "OpenAI Realtime"), ("gemini_live", "Gemini Live")], max_length=20
                    ),
                ),
                ("api_key", voicelab.storage.secrets.EncryptedTextField(verbose_name="API key")),
                ("model", models.CharField(blank=True, help_text="Used where a profile names none.", max_length=200)),
                ("voice", models.CharField(blank=True, help_text="Used where a profile names none.", max_length=200)),
                ("transcription_model", models.CharField(blank=True, help_text="OpenAI only.", max_length=200)),
                (
                    "address",
                    models.CharField(
                        blank=True,
                        help_text="A gateway's base URL. Empty for the vendor's own.",
                        max_length=300,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "engine vendor",
                "constraints": [models.UniqueConstraint(fields=("workspace", "vendor"), name="one_account_per_vendor")],
            },
        ),
    ]
