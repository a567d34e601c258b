import re
import uuid
from pathlib import PurePath
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.fields.files import FieldFile
from django.urls import reverse

from calls.checks.kinds import Checks, StepChecks
from calls.scenarios.files import shapes
from calls.scenarios.files.shapes import CallerShape, ScenarioShape, StepShape
from calls.scenarios.script import SPOKEN_ACTIONS, USUAL_TURNS, Action, Script
from voicelab.directory.models import Contact
from voicelab.modelserver.catalog import VOICES
from voicelab.workspaces.models import WorkspaceRow


def utterance_path(row: WorkspaceRow, filename: str) -> str:
    return f"utterances/{row.workspace_id}/{uuid.uuid4()}{PurePath(filename).suffix[:8]}"


def voice_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in VOICES]


def _between(least: float, most: float) -> list[Any]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class ServedRecording(FieldFile):
    @property
    def url(self) -> str:
        """The store's own address is served to nobody."""
        return reverse(self.instance.recording_route, args=[self.instance.pk])  # type: ignore[attr-defined]


class ServedRecordingField(models.FileField):
    attr_class = ServedRecording

    def deconstruct(self) -> Any:
        name, _, args, kwargs = super().deconstruct()
        # To a migration it is any file field.
        return name, "django.db.models.FileField", args, kwargs


class CallerRow(WorkspaceRow):
    """How a caller sounds."""

    caller_voice = models.CharField(
        "voice", max_length=100, blank=True, choices=voice_choices, help_text="Leave empty for the usual caller."
    )
    speed = models.FloatField(
        null=True, blank=True, validators=_between(*shapes.SPEEDS), help_text="1 is the voice's own pace."
    )
    dictation_pause_ms = models.PositiveSmallIntegerField(
        "dictation pause (ms)",
        null=True,
        blank=True,
        validators=[MaxValueValidator(shapes.LONGEST_DICTATION_PAUSE_MS)],
        help_text="Between groups of digits, and of spelt letters.",
    )
    phone_band = models.BooleanField(default=False, help_text="Pass the caller through 300-3,400 Hz and mu-law.")
    noise = ServedRecordingField(
        "background noise", upload_to=utterance_path, blank=True, help_text="A recording, looped behind the caller."
    )
    noise_snr_db = models.FloatField(
        "noise (dB under the caller)", null=True, blank=True, validators=_between(*shapes.NOISE_DB)
    )
    echo_db = models.FloatField(
        "echo (dB)",
        null=True,
        blank=True,
        validators=_between(*shapes.ECHO_DB),
        help_text="The agent returns on the caller's side at this level, 200 ms late.",
    )
    packet_loss_percent = models.FloatField("packet loss (%)", default=0, validators=_between(*shapes.LOSS_PERCENT))

    class Meta:
        abstract = True

    def caller(self) -> CallerShape:
        # The first release took the voices of other speech servers too.
        voice = self.caller_voice if self.caller_voice in VOICES else None
        plain = {name: getattr(self, name) for name in CallerShape.model_fields.keys() - {"voice", "noise"}}
        return CallerShape.model_construct(voice=voice, noise=self.noise.name or "", **plain)


class Scenario(CallerRow):
    recording_route = "calls:scenario_noise"

    name = models.SlugField(max_length=shapes.NAME_CHARS, help_text="As given to “voicelab call --scenario”.")
    description = models.CharField(max_length=shapes.DESCRIPTION_CHARS, blank=True)
    # Pairs of a topic and its answer, since PostgreSQL would reorder an object's keys.
    answers = models.JSONField(default=list, blank=True)
    persona = models.CharField(max_length=shapes.PROMPT_CHARS, blank=True, help_text=shapes.PERSONA_HELP)
    goal = models.CharField(max_length=shapes.PROMPT_CHARS, blank=True, help_text=shapes.GOAL_HELP)
    max_turns = models.PositiveSmallIntegerField(
        default=USUAL_TURNS, blank=True, validators=_between(1, shapes.MOST_TURNS), help_text=shapes.TURNS_HELP
    )
    checks = models.JSONField(default=dict, blank=True)
    # Whose recorded voice it plays, so that deleting them deletes it.
    contact = models.ForeignKey(Contact, null=True, editable=False, on_delete=models.CASCADE, related_name="+")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_scenario_per_name")]

    def __str__(self) -> str:
        return self.name

    def shape(self) -> ScenarioShape:
        """As a file would have it, with the storage's names for its recordings."""
        return ScenarioShape.model_construct(
            **{name: getattr(self, name) for name in ("name", "description", "persona", "goal", "max_turns")},
            caller=self.caller(),
            steps=tuple(step.shape() for step in self.steps.all()),
            answers=dict(self.answers),
            **dict(Checks.model_validate(self.checks)),
        )

    def script(self) -> Script:
        return self.shape().script().model_copy(update={"contact_id": self.contact_id})


class ScenarioStep(WorkspaceRow):
    recording_route = "calls:step_recording"

    scenario = models.ForeignKey(Scenario, on_delete=models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField(default=0)
    action = models.CharField(max_length=12, choices=Action, default=Action.SAY)
    text = models.CharField(
        max_length=shapes.SPEECH_CHARS, blank=True, help_text="The words to say, or the keys to press."
    )
    recording = ServedRecordingField(
        upload_to=utterance_path, blank=True, help_text="A person's recording, played in place of the words."
    )
    after_ms = models.PositiveIntegerField(
        "after (ms)", default=0, validators=[MaxValueValidator(shapes.LONGEST_WAIT_MS)]
    )
    checks = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["position", "id"]
        verbose_name = "step"

    def __str__(self) -> str:
        return self.text or self.get_action_display()

    def clean(self) -> None:
        if self.action == Action.PRESS and not re.fullmatch(shapes.KEYS, self.text):
            raise ValidationError({"text": "Keys are the digits, * and #."})
        if self.action in SPOKEN_ACTIONS and not (self.text.strip() or self.recording):
            raise ValidationError({"text": "Give the words to say, or upload a recording."})

    def shape(self) -> StepShape:
        action: dict[str, Any] = {str(self.action): self.action == Action.STAY_SILENT or self.text}
        return StepShape.model_construct(
            recording=self.recording.name or "",
            after_ms=self.after_ms,
            **action,
            **dict(StepChecks.model_validate(self.checks)),
        )


class BorrowedRecording(WorkspaceRow):
    """A copy of a recording that a scenario file names, for workers that cannot see the file."""

    sha256 = models.CharField(max_length=64, db_index=True)
    recording = models.FileField(upload_to=utterance_path)
    used_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return "A scenario file's recording"


class DemoProgress(WorkspaceRow):
    """Exists once the demo business has been loaded."""

    called = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "demo progress"
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_demo_per_workspace")]

    def __str__(self) -> str:
        return "Demo business"
