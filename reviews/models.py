"""Reviews at rest. The rows that lists and charts scan are narrow; whole reports and hearings are kept beside them."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from calls.models import Agent, Call
from reviews.report import Code, Report, Verdict
from voicelab.directory.models import Line
from voicelab.runtime.leases import LeasedRow
from voicelab.workspaces.models import WorkspaceRow

LATEST = models.Q(is_latest=True)


class ReviewQuerySet(models.QuerySet["Review"]):
    def current(self) -> "ReviewQuerySet":
        """One for each call: reviews under older rules are kept, but counted nowhere."""
        return self.filter(LATEST)


class Review(WorkspaceRow):
    """The figures of one call under one version of the rules; see `reviews.display.figures.FIGURES`."""

    call = models.ForeignKey(Call, on_delete=models.CASCADE, related_name="reviews", db_index=False)
    rules_version = models.PositiveSmallIntegerField()
    is_latest = models.BooleanField(default=True)
    reviewed_at = models.DateTimeField(auto_now=True)

    # Copied from the call, so that charts group by them without a join.
    called_at = models.DateTimeField("called")
    is_test = models.BooleanField("test call")
    purpose = models.CharField(max_length=20, blank=True)
    line = models.ForeignKey(Line, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    agent = models.ForeignKey(Agent, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    # Answered by one of the Lab's own engines.
    by_engine = models.BooleanField(default=False)
    profile_revision = models.CharField(max_length=100, blank=True)
    # A JSON list as text, in which both databases can look for a value.
    tags = models.TextField(default="[]")

    verdict = models.CharField(
        max_length=10, choices=[(each.value, each.capitalize()) for each in Verdict], default=Verdict.UNCHECKED.value
    )
    score = models.PositiveSmallIntegerField(null=True)
    raw_score = models.PositiveSmallIntegerField(null=True)
    duration_s = models.FloatField()
    turns = models.PositiveIntegerField()
    median_wait_s = models.FloatField(null=True)
    p95_wait_s = models.FloatField(null=True)
    # The waits behind the two figures above, for pooling across calls.
    waits_s = models.JSONField(default=list)
    # A count is null where it could not be measured.
    slow_replies = models.PositiveIntegerField("slow", null=True)
    ignored_interruptions = models.PositiveIntegerField("ignored", null=True)
    false_stops = models.PositiveIntegerField(null=True)
    cut_ins = models.PositiveIntegerField(null=True)
    unheard_callers = models.PositiveIntegerField(null=True)
    model_limited = models.PositiveIntegerField()
    interruptions = models.PositiveIntegerField(null=True)
    backchannels = models.PositiveIntegerField(null=True)
    scored_findings = models.PositiveIntegerField("faults")

    objects = ReviewQuerySet.as_manager()

    class Meta:
        ordering = ["-called_at", "-id"]
        constraints = [
            models.UniqueConstraint(fields=["call", "rules_version"], name="one_review_per_rules_version"),
            models.UniqueConstraint(fields=["call"], condition=LATEST, name="one_latest_review"),
        ]
        indexes = [
            models.Index(fields=["workspace", "-called_at", "-id"], condition=LATEST, name="reviews_of_workspace"),
            models.Index(fields=["-called_at", "-id"], condition=LATEST, name="reviews_by_time"),
            models.Index(
                fields=["workspace", "agent", "by_engine", "-called_at", "-id", "is_test", "is_latest"],
                condition=LATEST,
                name="reviews_of_agent",
            ),
            # All that the list of calls filters and sorts by.
            models.Index(
                fields=["workspace", "call", "verdict", "score", "median_wait_s", "cut_ins", "is_latest"],
                condition=LATEST,
                name="reviews_listed",
            ),
        ]

    def __str__(self) -> str:
        return f"Review of {self.call}"

    def get_absolute_url(self) -> str:
        page = reverse("reviews:call", args=[self.call_id])
        return page if self.is_latest else f"{page}?rules={self.rules_version}"

    def read_report(self) -> Report:
        return Report.model_validate_json(self.detail.report)


class ReviewDetail(WorkspaceRow):
    review = models.OneToOneField(Review, primary_key=True, on_delete=models.CASCADE, related_name="detail")
    # JSON as text, because PostgreSQL's own type would reorder the keys.
    report = models.TextField()

    def __str__(self) -> str:
        return f"Report {self.pk}"


def finding_codes() -> list[tuple[str, str]]:
    """A function, so that a new kind of finding needs no migration."""
    return [(code.value, code.label) for code in Code]


class FindingRow(WorkspaceRow):
    """A finding of a call's latest review, for counting and filtering across calls."""

    review = models.ForeignKey(Review, on_delete=models.CASCADE, related_name="findings")
    called_at = models.DateTimeField()
    is_test = models.BooleanField()
    code = models.CharField(max_length=30, choices=finding_codes)
    at_s = models.FloatField(null=True)
    scored = models.BooleanField()
    model_limited = models.BooleanField()
    # The setting that would fix it, by the Lab's name or, where `platform` is set, by that platform's.
    setting = models.CharField(max_length=120, blank=True)
    platform = models.CharField(max_length=20, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "code", "called_at"]),
            models.Index(fields=["workspace", "setting", "called_at"]),
            models.Index(fields=["workspace", "called_at"]),
        ]

    def __str__(self) -> str:
        return self.get_code_display()


class Intake(WorkspaceRow):
    """How a call from outside came in. The Lab's own calls have none, and always have the caller on the left."""

    call = models.OneToOneField(Call, primary_key=True, on_delete=models.CASCADE, related_name="intake")
    # A `reviews.listening.CallerChannel`. It and the lengths are of the files as they were given.
    caller_channel = models.CharField(max_length=10, default="auto")
    # Whether the stored recording has their channels the other way round, so as to have the caller on the left.
    is_swapped = models.BooleanField(default=False)
    # Set where the sides were of different lengths, and one was padded.
    side_lengths_s = models.JSONField(default=list)
    # The stretches that could not be decoded, which the stored recording holds as silence.
    damaged_s = models.JSONField(default=list, db_default=[])
    timing_only = models.BooleanField(default=False)
    # Whether an export gave the call's `started_at`, which is otherwise when it came in.
    start_is_known = models.BooleanField(default=False)
    # By which a later file finds this call; see `reviews.ingest.earlier_imports`. Empty if it has no export.
    export_key = models.CharField(max_length=128, blank=True)
    # Of the files that an outside agent posted, so that posting them again is no conflict.
    audio_digest = models.CharField(max_length=128, blank=True)

    class Meta:
        indexes = [models.Index(fields=["workspace", "export_key"])]

    def __str__(self) -> str:
        return f"Intake of call {self.pk}"


class Hearing(WorkspaceRow):
    """What was heard in a call's recording, so that relabels, newer rules and replays need no audio."""

    call = models.OneToOneField(Call, primary_key=True, on_delete=models.CASCADE, related_name="hearing")
    # A `reviews.listening.Heard`.
    heard = models.JSONField()
    # For each track, the waveform's peaks from 0 to 1.
    peaks = models.JSONField()
    # The kind that an operator gave each overlap, by its `at_s`.
    relabels = models.JSONField(default=dict)
    # A `reviews.replay.material.Material` as JSON, written with each review.
    material = models.TextField(default="{}")
    # Why the words are missing, if they were wanted.
    words_fault = models.TextField(blank=True)
    # The next review listens again: the sides or the options have changed, or this was heard by an earlier version.
    is_stale = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Hearing of call {self.pk}"


class Consultation(WorkspaceRow):
    """What models answered about a call's checks, so that reviewing it again gives the same verdict."""

    call = models.OneToOneField(Call, primary_key=True, on_delete=models.CASCADE, related_name="consultation")
    # A `reviews.verdicts.consulted.Consulted`.
    consulted = models.JSONField()

    def __str__(self) -> str:
        return f"Consultation on call {self.pk}"


class PendingReview(WorkspaceRow, LeasedRow):
    """A review still owed. The broker may lose or repeat its message; this row is what makes it happen once."""

    call = models.OneToOneField(Call, primary_key=True, on_delete=models.CASCADE, related_name="pending_review")
    timing_only = models.BooleanField(default=False)
    # A worker stores nothing if this has moved since its claim: the call changed under it.
    asked_at = models.DateTimeField(default=timezone.now)
    claimed = models.BooleanField(default=False)
    # Every row has one, and the sweeper reads them in its order.
    lease_until = models.DateTimeField(db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"Pending review of call {self.pk}"


class Opinion(WorkspaceRow):
    """A chat model's view of a call's delivery. No review and no score reads it."""

    call = models.OneToOneField(Call, primary_key=True, on_delete=models.CASCADE, related_name="opinion")
    asked_at = models.DateTimeField()
    model = models.CharField(max_length=255, blank=True)
    text = models.TextField(blank=True)
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Opinion of call {self.pk}"
