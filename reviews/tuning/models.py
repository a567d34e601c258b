from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from calls.models import Agent, Call, CallerRow, Scenario
from calls.scenarios.files.shapes import MOST_REPEATS, NAME_CHARS, NamedCaller, SuiteShape, Thresholds
from voicelab.directory.models import Line
from voicelab.profiles.models import Change, Draft
from voicelab.workspaces.models import WorkspaceRow


class Run(WorkspaceRow):
    """A series of test calls towards one end. All of its state is here, so any worker can take its next step."""

    class Kind(models.TextChoices):
        TUNE = "tune"
        EXPERIMENT = "experiment"
        SUITE = "suite"
        MEASURE = "measure", "Measuring run"

    class Status(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        CANCELLED = "cancelled"
        FAILED = "failed"

    kind = models.CharField(max_length=10, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING, db_index=True)
    name = models.CharField(max_length=255)
    # The kind's own `Plan`.
    plan = models.JSONField()
    # In dollars. A call whose likely cost would pass it is not placed.
    max_cost = models.FloatField(default=0)
    # What a tuning run ends with.
    draft = models.ForeignKey(Draft, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    # Both are written when it ends, so that no later review or deletion changes what it found.
    calls_counted = models.PositiveSmallIntegerField(null=True)
    # Its plan's result as JSON, or empty if there is none. Text, because PostgreSQL's own type would reorder the keys.
    # Null only during an upgrade, for a run that ended before results were stored.
    result = models.TextField(blank=True, null=True, default="", editable=False)  # noqa: DJ001
    reason = models.TextField(blank=True)
    started_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    created_at = models.DateTimeField("started", auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tuning:run", args=[self.pk])


class RunCall(WorkspaceRow):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="steps")
    # Null once the call has been deleted, which must not make the run place it again.
    call = models.OneToOneField(Call, null=True, on_delete=models.SET_NULL, related_name="run_step")
    # Which side of an experiment, or which set of utterances in a tuning run.
    arm = models.PositiveSmallIntegerField(default=0)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Step {self.pk}"


class Suite(WorkspaceRow):
    """Scenarios to call under the live settings, each of which must meet every threshold that is set."""

    name = models.SlugField(max_length=80, help_text="As given to “voicelab suite”.")
    scenarios = models.ManyToManyField(Scenario, related_name="+")
    # Protected, or deleting the agent would turn the suite on the Lab's own engine.
    agent = models.ForeignKey(
        Agent, null=True, blank=True, on_delete=models.RESTRICT, related_name="+", help_text="Empty for the Lab's own."
    )
    line = models.ForeignKey(Line, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    repeat = models.PositiveSmallIntegerField(
        default=1,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_REPEATS)],
        help_text="How often each caller calls each scenario.",
    )
    min_score = models.PositiveSmallIntegerField(null=True, blank=True, default=90, validators=[MaxValueValidator(100)])
    max_median_wait_s = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0)])
    max_wait_s = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0)])
    max_ignored_interruptions = models.PositiveSmallIntegerField(null=True, blank=True)
    max_false_stops = models.PositiveSmallIntegerField(null=True, blank=True)
    max_cut_ins = models.PositiveSmallIntegerField("max cut-ins", null=True, blank=True)
    every_hours = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Empty to run it only on request."
    )
    max_cost = models.FloatField(
        "budget ($)", default=0, validators=[MinValueValidator(0)], help_text="For each run on a paid engine."
    )
    last_scheduled_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_suite_per_name")]

    def __str__(self) -> str:
        return self.name

    def shape(self) -> SuiteShape:
        """As a file would have it, with its scenarios by name and the storage's names for its recordings."""
        return SuiteShape.model_construct(
            **{name: getattr(self, name) for name in ("name", "repeat", "every_hours", "max_cost")},
            scenarios=tuple(scenario.name for scenario in self.scenarios.all()),
            callers=tuple(
                NamedCaller.model_construct(name=row.name, **dict(row.caller())) for row in self.callers.all()
            ),
            limits=Thresholds(**{name: getattr(self, name) for name in Thresholds.model_fields}),
            agent=self.agent.name if self.agent else "",
            line=self.line.number if self.line else "",
        )


class SuiteCaller(CallerRow):
    """Calls each scenario of its suite. What it leaves empty stays as the scenario has it."""

    recording_route = "tuning:caller_noise"

    suite = models.ForeignKey(Suite, on_delete=models.CASCADE, related_name="callers")
    name = models.CharField(max_length=NAME_CHARS, blank=True, help_text="For the results.")

    class Meta:
        ordering = ["id"]
        verbose_name = "caller"

    def __str__(self) -> str:
        return self.name or "Caller"


class Prediction(WorkspaceRow):
    """What the replay expected of a draft that it made, to be shown beside the real calls that follow."""

    draft = models.OneToOneField(Draft, primary_key=True, on_delete=models.CASCADE, related_name="prediction")
    # A `reviews.replay.grid.WhatIf` without its grid.
    what_if = models.JSONField()

    def __str__(self) -> str:
        return f"Prediction for draft {self.pk}"


class Watch(WorkspaceRow):
    """How far the live calls after one apply have been compared with those before it."""

    change = models.OneToOneField(Change, primary_key=True, on_delete=models.CASCADE, related_name="watch")
    calls_compared = models.PositiveIntegerField(default=0)
    # The `Comparison` that found it worse, if one did.
    regression = models.JSONField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "regression watches"

    def __str__(self) -> str:
        return f"Watch on change {self.pk}"
