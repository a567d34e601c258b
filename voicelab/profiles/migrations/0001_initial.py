import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import voicelab.directory.numbers
import voicelab.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Workspace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=120, unique=True)),
                (
                    "region",
                    models.CharField(
                        default="US",
                        help_text="A phone number without a country code is read as dialled here, such as US or IN.",
                        max_length=2,
                        validators=[voicelab.directory.numbers.validate_region],
                        verbose_name="country",
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        choices=voicelab.workspaces.models.language_choices,
                        default="en",
                        help_text="Calls open in it unless more is known.",
                        max_length=3,
                    ),
                ),
                (
                    "keep_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Older ones are deleted for good, with their audio, words and reviews. Empty keeps them all.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="keep calls and chats (days)",
                    ),
                ),
                ("target_values", models.JSONField(blank=True, default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("workspace", "Workspace"),
                            ("default", "Default profile"),
                            ("purpose", "Purpose"),
                            ("line", "Line"),
                            ("contact", "Contact"),
                        ],
                        default="default",
                        max_length=16,
                    ),
                ),
                ("target", models.CharField(blank=True, max_length=40)),
                ("name", models.CharField(max_length=120)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("revision", models.PositiveIntegerField(default=1, editable=False)),
                ("tested_revision", models.PositiveIntegerField(editable=False, null=True)),
                ("applied_revision", models.PositiveIntegerField(editable=False, null=True)),
                ("base_revision", models.PositiveBigIntegerField(default=0, editable=False)),
                ("review_ref", models.CharField(blank=True, editable=False, max_length=200)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["-updated_at"],
            },
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, help_text="What will use it.", max_length=120)),
                ("prefix", models.CharField(editable=False, max_length=12, verbose_name="starts with")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "API token",
            },
        ),
        migrations.CreateModel(
            name="RegionalLanguage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("place", models.CharField(help_text="A city, state or province.", max_length=120)),
                (
                    "other_names",
                    models.CharField(blank=True, help_text="Older names and spellings, with commas.", max_length=300),
                ),
                (
                    "state",
                    models.CharField(
                        blank=True,
                        help_text="For a city: its state, which tells it from namesakes elsewhere.",
                        max_length=120,
                    ),
                ),
                ("language", models.CharField(choices=voicelab.workspaces.models.language_choices, max_length=3)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["place"],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "place", "state"), name="one_language_per_place")
                ],
            },
        ),
        migrations.CreateModel(
            name="Profile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("workspace", "Workspace"),
                            ("default", "Default profile"),
                            ("purpose", "Purpose"),
                            ("line", "Line"),
                            ("contact", "Contact"),
                        ],
                        default="default",
                        max_length=16,
                    ),
                ),
                ("target", models.CharField(blank=True, max_length=40)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("revision", models.PositiveBigIntegerField(default=0, editable=False)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "live profile",
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "scope", "target"), name="one_profile_per_target")
                ],
            },
        ),
        migrations.CreateModel(
            name="NeedsYouItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=200)),
                ("title", models.CharField(max_length=200)),
                ("detail", models.TextField(blank=True)),
                ("setting", models.CharField(blank=True, max_length=64)),
                ("link", models.CharField(blank=True, max_length=500)),
                ("times_raised", models.PositiveIntegerField(default=1)),
                ("raised_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("snoozed_until", models.DateTimeField(blank=True, null=True)),
                ("dismissed_at", models.DateTimeField(blank=True, null=True)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["-raised_at"],
                "constraints": [models.UniqueConstraint(fields=("workspace", "key"), name="one_item_per_key")],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("operator", "Operator"), ("administrator", "Administrator")],
                        default="operator",
                        help_text="Viewers read. Operators also edit drafts and place calls. Administrators also change live profiles, members and tokens.",
                        max_length=16,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "member",
                "constraints": [models.UniqueConstraint(fields=("user", "workspace"), name="one_membership_per_user")],
            },
        ),
        migrations.CreateModel(
            name="Line",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "number",
                    models.CharField(help_text="Stored in international form, such as +14155550100.", max_length=40),
                ),
                ("name", models.CharField(blank=True, max_length=120)),
                (
                    "purpose",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("reception", "Reception"),
                            ("support", "Support"),
                            ("sales", "Sales"),
                            ("follow_up", "Follow-up"),
                        ],
                        help_text="Calls on this line use this purpose's profile.",
                        max_length=16,
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
                "constraints": [models.UniqueConstraint(fields=("workspace", "number"), name="one_line_per_number")],
            },
        ),
        migrations.CreateModel(
            name="HumanProfile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=80)),
                (
                    "direction",
                    models.TextField(blank=True, help_text="The manner, in your own words.", max_length=10000),
                ),
                ("steering", models.JSONField(blank=True, default=dict)),
                ("wishes", models.JSONField(blank=True, default=list)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "human voice profile",
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "name"), name="one_human_profile_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "number",
                    models.CharField(help_text="Stored in international form, such as +14155550100.", max_length=40),
                ),
                ("name", models.CharField(blank=True, max_length=120)),
                ("city", models.CharField(blank=True, max_length=120)),
                ("state", models.CharField(blank=True, max_length=120)),
                (
                    "language",
                    models.CharField(
                        blank=True,
                        choices=voicelab.workspaces.models.language_choices,
                        help_text="Remembered: their calls open in it.",
                        max_length=3,
                    ),
                ),
                (
                    "notes",
                    models.TextField(
                        blank=True, help_text="Given to the voice as data, within a budget.", max_length=10000
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
                "constraints": [models.UniqueConstraint(fields=("workspace", "number"), name="one_contact_per_number")],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("workspace", "Workspace"),
                            ("default", "Default profile"),
                            ("purpose", "Purpose"),
                            ("line", "Line"),
                            ("contact", "Contact"),
                        ],
                        default="default",
                        max_length=16,
                    ),
                ),
                ("target", models.CharField(blank=True, max_length=40)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("edit", "Edited"),
                            ("apply", "Applied a draft"),
                            ("import", "Imported"),
                            ("undo", "Undid a change"),
                        ],
                        max_length=8,
                    ),
                ),
                ("is_live", models.BooleanField(default=True, verbose_name="live")),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
                ("review_ref", models.CharField(blank=True, max_length=200, verbose_name="review")),
                ("username", models.CharField(blank=True, max_length=150, verbose_name="who")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="when")),
                (
                    "undoes",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="undone_by",
                        to="profiles.change",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "draft",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="changes",
                        to="profiles.draft",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["-pk"],
                "indexes": [
                    models.Index(fields=["workspace", "scope", "target"], name="profiles_ch_workspa_f14455_idx")
                ],
            },
        ),
    ]
