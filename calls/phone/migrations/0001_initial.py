import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import voicelab.storage.secrets


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("profiles", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="OperatorPhone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.CharField(max_length=16)),
                ("is_confirmed", models.BooleanField(default=False)),
                ("code_hash", models.CharField(blank=True, max_length=64)),
                ("guesses", models.PositiveSmallIntegerField(default=0)),
                ("code_sent_at", models.DateTimeField(null=True)),
                ("codes_sent_that_day", models.PositiveSmallIntegerField(default=0)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "user"), name="one_phone_per_operator")],
            },
        ),
        migrations.CreateModel(
            name="TwilioAccount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "account_sid",
                    models.CharField(
                        db_index=True,
                        max_length=34,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\AAC[0-9a-fA-F]{32}\\Z", "An account SID is AC followed by 32 hex digits."
                            )
                        ],
                        verbose_name="account SID",
                    ),
                ),
                ("auth_token", voicelab.storage.secrets.EncryptedTextField()),
                (
                    "from_number",
                    models.CharField(help_text="The Twilio number that “Call my phone” rings from.", max_length=32),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "Twilio account",
                "constraints": [
                    models.UniqueConstraint(fields=("workspace",), name="one_twilio_account_per_workspace")
                ],
            },
        ),
    ]
