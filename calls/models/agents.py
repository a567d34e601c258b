import re

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse

from calls.agents.schemes import Scheme, scheme_of
from calls.agents.secrets import AgentSecrets
from voicelab.directory.models import Line
from voicelab.profiles.controls.platforms import PLATFORM_NAMES
from voicelab.profiles.layers import Purpose
from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import WorkspaceRow

MAX_NAME_CHARS = 120
MAX_VERSION_CHARS = 100
MAX_ADDRESS_CHARS = 500
MOST_CALLS_AT_ONCE = 20
NAME_RULE = RegexValidator(
    re.compile(r"\A[^:\x00-\x1f]+\Z"), "An agent's name is one line with no colon, which would make it an address."
)


class Agent(WorkspaceRow):
    """An agent that runs outside the Lab. An unsaved one stands for a bare address."""

    name = models.CharField(max_length=MAX_NAME_CHARS, validators=[NAME_RULE], help_text="As given to --agent.")
    address = models.CharField(max_length=MAX_ADDRESS_CHARS, blank=True)
    # An `AgentSecrets` as JSON, or empty.
    sealed_secrets = EncryptedTextField(blank=True, editable=False)
    version = models.CharField(
        max_length=MAX_VERSION_CHARS, blank=True, help_text="Recorded on each test call. Change it when you deploy."
    )
    platform = models.CharField(
        max_length=20,
        blank=True,
        choices=PLATFORM_NAMES,
        help_text="What it is built on, if the address does not say. Advice and drafts then use its names.",
    )
    line = models.ForeignKey(
        Line,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="It takes this line's profile, over the default one.",
    )
    purpose = models.CharField(
        max_length=16, choices=Purpose.choices, blank=True, help_text="It takes this purpose's profile, or its line's."
    )
    calls_at_once = models.PositiveSmallIntegerField(
        default=MOST_CALLS_AT_ONCE,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_CALLS_AT_ONCE)],
        help_text="The most that a suite or an experiment places side by side.",
    )

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_agent_per_name")]

    def __str__(self) -> str:
        return self.reference

    def get_absolute_url(self) -> str:
        return reverse("overview:agent", args=[self.pk])

    def clean(self) -> None:
        if self.address:
            self.platform = self.scheme.platform or self.platform

    @property
    def reference(self) -> str:
        """What `--agent` would be given for it."""
        return self.name or self.address

    @property
    def scheme(self) -> Scheme:
        """Raises ValidationError if the agent cannot be called."""
        if not self.address:
            raise ValidationError(
                f"The agent “{self}” has no address to call. Platform staff can add one under Agents."
            )
        try:
            return scheme_of(self.address)
        except ValueError as error:
            raise ValidationError({"address": str(error)}) from None

    @property
    def is_phone_number(self) -> bool:
        return self.address.startswith("tel:")

    @property
    def takes_settings(self) -> bool:
        """One with no address may ask for them when it opens a call."""
        return not self.address or self.scheme.takes_settings

    @property
    def secrets(self) -> AgentSecrets:
        return AgentSecrets.model_validate_json(self.sealed_secrets or "{}")

    @secrets.setter
    def secrets(self, secrets: AgentSecrets) -> None:
        self.sealed_secrets = secrets.model_dump_json(exclude_defaults=True) if secrets != AgentSecrets() else ""
