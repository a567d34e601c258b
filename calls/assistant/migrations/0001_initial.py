import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import voicelab.storage.secrets


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("profiles", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.UUIDField(editable=False, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("chat", "Chat"), ("call", "Call"), ("outside", "Outside agent")], max_length=10
                    ),
                ),
                (
                    "summary",
                    models.TextField(blank=True, help_text="Stands in for the turns that compaction has folded away."),
                ),
                ("summarised_through", models.BigIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="started")),
                ("active_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="last turn")),
                (
                    "contact",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to="profiles.contact",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
        ),
        migrations.CreateModel(
            name="FinishedEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("request_id", models.UUIDField()),
                ("entry", models.TextField()),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="turns.conversation"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SpeakerCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "url",
                    models.CharField(
                        help_text="Each uploaded recording is posted here.",
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^https?://[^\\s/@]+(/\\S*)?\\Z",
                                "Write an address such as http://10.0.0.5:9000/check, with no password in it.",
                            )
                        ],
                        verbose_name="address",
                    ),
                ),
                ("api_key", voicelab.storage.secrets.EncryptedTextField(blank=True, verbose_name="API key")),
                (
                    "timeout_s",
                    models.FloatField(
                        default=5,
                        help_text="A check that takes longer has failed, and the speaker is treated as a stranger.",
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(60),
                        ],
                        verbose_name="timeout in seconds",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
        ),
        migrations.CreateModel(
            name="TurnRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("request_id", models.UUIDField()),
                ("lane", models.CharField(choices=[("written", "Written"), ("voice", "Voice")], max_length=10)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("answered", "Answered"), ("cancelled", "Cancelled"), ("failed", "Failed")],
                        max_length=10,
                    ),
                ),
                (
                    "from_stranger",
                    models.BooleanField(
                        default=False,
                        help_text="The speaker check did not accept the speaker, so later turns never see this one.",
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("reply", models.TextField(blank=True)),
                ("tool_messages", models.JSONField(blank=True, default=list)),
                ("photos", models.JSONField(blank=True, default=list)),
                ("failure", models.TextField(blank=True)),
                ("prep", models.JSONField()),
                ("provider", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="finished")),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="turns", to="turns.conversation"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "turn",
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("take", "Take"), ("archive", "Archive"), ("photo", "Photo")], max_length=10
                    ),
                ),
                ("file", models.FileField(db_index=True, max_length=200, upload_to="")),
                ("sha256", models.CharField(blank=True, db_index=True, max_length=64)),
                ("media_type", models.CharField(max_length=40)),
                ("size_bytes", models.PositiveIntegerField()),
                ("heard", models.JSONField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "archive_of",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="archive",
                        to="turns.upload",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="turns.conversation"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="VoiceTurn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("request_id", models.UUIDField()),
                ("timeline", models.JSONField()),
                ("created_at", models.DateTimeField()),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="voice_turns", to="turns.conversation"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
        ),
        migrations.CreateModel(
            name="StageBoard",
            fields=[
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="board",
                        serialize=False,
                        to="turns.conversation",
                    ),
                ),
                ("seq", models.BigIntegerField(default=0)),
                ("state", models.TextField(default="{}")),
                ("changed_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["workspace", "-active_at"], name="turns_conve_workspa_ba2b1b_idx"),
        ),
        migrations.AddConstraint(
            model_name="speakercheck",
            constraint=models.UniqueConstraint(
                fields=("workspace",),
                name="one_speaker_check_per_workspace",
                violation_error_message="This workspace already has a speaker check. Change that one.",
            ),
        ),
        migrations.AddIndex(
            model_name="turnrecord",
            index=models.Index(fields=["workspace", "-id"], name="turns_turnr_workspa_7720e4_idx"),
        ),
        migrations.AddIndex(
            model_name="turnrecord",
            index=models.Index(fields=["conversation", "request_id"], name="turns_turnr_convers_41040a_idx"),
        ),
        migrations.AddConstraint(
            model_name="voiceturn",
            constraint=models.UniqueConstraint(fields=("conversation", "request_id"), name="one_timeline_per_turn"),
        ),
    ]
