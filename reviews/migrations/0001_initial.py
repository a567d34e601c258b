import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calls", "0001_initial"),
        ("profiles", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rules_version", models.PositiveSmallIntegerField()),
                ("is_latest", models.BooleanField(default=True)),
                ("reviewed_at", models.DateTimeField(auto_now=True)),
                ("called_at", models.DateTimeField(verbose_name="called")),
                ("is_test", models.BooleanField(verbose_name="test call")),
                ("purpose", models.CharField(blank=True, max_length=20)),
                ("profile_revision", models.CharField(blank=True, max_length=100)),
                ("score", models.PositiveSmallIntegerField(null=True)),
                ("raw_score", models.PositiveSmallIntegerField(null=True)),
                ("duration_s", models.FloatField()),
                ("turns", models.PositiveIntegerField()),
                ("median_wait_s", models.FloatField(null=True)),
                ("p95_wait_s", models.FloatField(null=True)),
                ("waits_s", models.JSONField(default=list)),
                ("slow_replies", models.PositiveIntegerField(verbose_name="slow")),
                ("ignored_interruptions", models.PositiveIntegerField(verbose_name="ignored")),
                ("false_stops", models.PositiveIntegerField()),
                ("cut_ins", models.PositiveIntegerField()),
                ("unheard_callers", models.PositiveIntegerField()),
                ("model_limited", models.PositiveIntegerField()),
                ("interruptions", models.PositiveIntegerField()),
                ("backchannels", models.PositiveIntegerField()),
                ("scored_findings", models.PositiveIntegerField(verbose_name="faults")),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="calls.call",
                    ),
                ),
                (
                    "line",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="profiles.line",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["-called_at", "-id"],
            },
        ),
        migrations.CreateModel(
            name="Hearing",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="hearing",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("heard", models.JSONField()),
                ("peaks", models.JSONField()),
                ("relabels", models.JSONField(default=dict)),
                ("words_fault", models.TextField(blank=True)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Opinion",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="opinion",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("asked_at", models.DateTimeField()),
                ("model", models.CharField(blank=True, max_length=255)),
                ("text", models.TextField(blank=True)),
                ("failure", models.TextField(blank=True)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PendingReview",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="pending_review",
                        serialize=False,
                        to="calls.call",
                    ),
                ),
                ("timing_only", models.BooleanField(default=False)),
                ("claimed", models.BooleanField(default=False)),
                ("lease_until", models.DateTimeField(db_index=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FindingRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("called_at", models.DateTimeField()),
                ("is_test", models.BooleanField()),
                (
                    "code",
                    models.CharField(
                        choices=[
                            ("slow_reply", "Slow reply"),
                            ("median_over_target", "Median over target"),
                            ("long_gap", "Long gap"),
                            ("unheard_caller", "Unheard caller"),
                            ("call_failed", "Call failed"),
                            ("ignored_interruption", "Ignored interruption"),
                            ("false_stop", "False stop"),
                            ("cut_in", "Cut in on a pause"),
                            ("trade_off", "Trade off"),
                            ("repetition", "Repetition"),
                            ("stock_phrase", "Stock phrase"),
                            ("wrong_script", "Wrong script"),
                            ("transcription_slip", "Transcription slip"),
                            ("long_instructions", "Long instructions"),
                            ("murmur_answered", "Murmur answered"),
                            ("respect_words", "Respect words"),
                            ("setting_not_honoured", "Setting not honoured"),
                            ("unsupported_control", "Unsupported control"),
                            ("step_not_exercised", "Step not exercised"),
                            ("expected_words_missing", "Expected words missing"),
                            ("echo", "Echo"),
                            ("clipping", "Clipping"),
                            ("one_track", "One track"),
                            ("swapped_channels", "Swapped channels"),
                            ("clocks_disagree", "Clocks disagree"),
                            ("stale_stamp", "Stale stamp"),
                            ("machine_starved", "Machine starved"),
                        ],
                        max_length=30,
                    ),
                ),
                ("at_s", models.FloatField(null=True)),
                ("scored", models.BooleanField()),
                ("model_limited", models.BooleanField()),
                ("setting", models.CharField(blank=True, max_length=60)),
                ("platform", models.CharField(blank=True, max_length=20)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="findings", to="reviews.review"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewDetail",
            fields=[
                (
                    "review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="detail",
                        serialize=False,
                        to="reviews.review",
                    ),
                ),
                ("report", models.TextField()),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["workspace", "-called_at", "-id"], name="reviews_rev_workspa_4f1126_idx"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["-called_at", "-id"], name="reviews_rev_called__eaeca2_idx"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["workspace", "score"], name="reviews_rev_workspa_c9f4b0_idx"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["workspace", "median_wait_s"], name="reviews_rev_workspa_ffa371_idx"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(fields=("call", "rules_version"), name="one_review_per_rules_version"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_latest", True)), fields=("call",), name="one_latest_review"
            ),
        ),
        migrations.AddIndex(
            model_name="findingrow",
            index=models.Index(fields=["workspace", "code", "called_at"], name="reviews_fin_workspa_94b445_idx"),
        ),
        migrations.AddIndex(
            model_name="findingrow",
            index=models.Index(fields=["workspace", "setting", "called_at"], name="reviews_fin_workspa_3fc172_idx"),
        ),
        migrations.AddIndex(
            model_name="findingrow",
            index=models.Index(fields=["workspace", "called_at"], name="reviews_fin_workspa_9002dc_idx"),
        ),
    ]
