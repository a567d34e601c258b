import re
import uuid
from pathlib import PurePath
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.fields.files import FieldFile
from django.urls import reverse

from calls.scenarios.script import SPOKEN_ACTIONS, Action, LineCondition, Script, ScriptStep
from voicelab.directory.models import Contact
from voicelab.workspaces.models import WorkspaceRow


class Scenario(WorkspaceRow):
    name = models.SlugField(max_length=80, help_text="As given to “voicelab call --scenario”.")
    description = models.CharField(max_length=300, blank=True)
    caller_voice = models.CharField(
        max_length=100, blank=True, help_text="A voice of the speech server. Leave empty for the usual caller."
    )
    phone_band = models.BooleanField(default=False, help_text="Pass the caller through 300-3,400 Hz and mu-law.")
    noise_snr_db = models.FloatField(
        "noise (dB under the caller)", null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(60)]
    )
    echo_db = models.FloatField(
        "echo (dB)",
        null=True,
        blank=True,
        validators=[MinValueValidator(-60), MaxValueValidator(0)],
        help_text="The agent returns on the caller's side at this level, 200 ms late.",
    )
    packet_loss_percent = models.FloatField(
        "packet loss (%)", default=0, validators=[MinValueValidator(0), MaxValueValidator(50)]
    )

    # Whose recorded voice it plays, so that deleting them deletes it.
    contact = models.ForeignKey(Contact, null=True, editable=False, on_delete=models.CASCADE, related_name="+")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_scenario_per_name")]

    def __str__(self) -> str:
        return self.name

    def script(self) -> Script:
        return Script(
            name=self.name,
            steps=tuple(step.script() for step in self.steps.all()),
            caller_voice=self.caller_voice,
            condition=LineCondition(**{field: getattr(self, field) for field in LineCondition.model_fields}),
            contact_id=self.contact_id,
        )


def utterance_path(step: "ScenarioStep", filename: str) -> str:
    return f"utterances/{step.workspace_id}/{uuid.uuid4()}{PurePath(filename).suffix[:8]}"


class StepRecording(FieldFile):
    @property
    def url(self) -> str:
        """The store's own address is served to nobody."""
        return reverse("calls:step_recording", args=[self.instance.pk])


class StepRecordingField(models.FileField):
    attr_class = StepRecording

    def deconstruct(self) -> Any:
        name, _, args, kwargs = super().deconstruct()
        # To a migration it is any file field.
        return name, "django.db.models.FileField", args, kwargs


class ScenarioStep(WorkspaceRow):
    scenario = models.ForeignKey(Scenario, on_delete=models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField(default=0)
    action = models.CharField(max_length=12, choices=Action, default=Action.SAY)
    text = models.CharField(max_length=500, blank=True, help_text="The words to say, or the keys to press.")
    recording = StepRecordingField(
        upload_to=utterance_path, blank=True, help_text="A person's recording, played in place of the words."
    )
    after_ms = models.PositiveIntegerField("after (ms)", default=0, validators=[MaxValueValidator(120_000)])
    expected_words = models.CharField(
        max_length=300, blank=True, help_text="Words or phrases that the reply must contain, separated by commas."
    )

    class Meta:
        ordering = ["position", "id"]
        verbose_name = "step"

    def __str__(self) -> str:
        return self.text or self.get_action_display()

    def clean(self) -> None:
        if self.action == Action.PRESS and not re.fullmatch(r"[0-9*#]+", self.text):
            raise ValidationError({"text": "Keys are the digits, * and #."})
        if self.action in SPOKEN_ACTIONS and not (self.text.strip() or self.recording):
            raise ValidationError({"text": "Give the words to say, or upload a recording."})

    def script(self) -> ScriptStep:
        return ScriptStep(
            action=Action(self.action),
            text=self.text,
            recording=self.recording.name or "",
            after_ms=self.after_ms,
            expected_words=tuple(word.strip() for word in self.expected_words.split(",") if word.strip()),
        )


class DemoProgress(WorkspaceRow):
    """Exists once the demo business has been loaded."""

    called = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "demo progress"
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_demo_per_workspace")]

    def __str__(self) -> str:
        return "Demo business"
