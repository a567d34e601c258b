from django.conf import settings
from django.core.validators import MaxValueValidator, URLValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from calls.models import Agent
from voicelab.profiles.controls.platforms import ELEVENLABS, RETELL, VAPI
from voicelab.profiles.models import Draft
from voicelab.runtime.leases import LeasedRow
from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import WorkspaceRow

HOSTED_NAMES = {platform.key: platform.name for platform in (VAPI, RETELL, ELEVENLABS)}


class PlatformAccount(WorkspaceRow, LeasedRow):
    """Leased by whoever is pulling its calls, and through a pause that the platform asked for."""

    platform = models.CharField(max_length=20, choices=HOSTED_NAMES)
    api_key = EncryptedTextField("API key")
    webhook_secret = EncryptedTextField(blank=True)
    address = models.CharField(
        max_length=300,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text="The base URL of a regional API or a gateway. Empty for the platform's own.",
    )
    brings_calls = models.BooleanField(
        "bring in its calls", default=True, help_text="When off, the key serves only test calls and Apply."
    )
    history_days = models.PositiveSmallIntegerField(
        "days of history",
        default=7,
        validators=[MaxValueValidator(365)],
        help_text="How far back the first pull goes. Raise it to bring in older calls.",
    )

    # Every call that began before this has been listed.
    listed_until = models.DateTimeField(null=True, editable=False)
    # A listing that is under way: its two ends, and where its next page begins.
    listing_since = models.DateTimeField(null=True, editable=False)
    listing_until = models.DateTimeField(null=True, editable=False)
    cursor = models.TextField(blank=True, editable=False)
    failing_since = models.DateTimeField(null=True, editable=False)
    failure = models.TextField(blank=True, editable=False)
    last_webhook_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["platform"]
        constraints = [models.UniqueConstraint(fields=["workspace", "platform"], name="one_account_per_platform")]

    def __str__(self) -> str:
        return self.get_platform_display()

    def get_absolute_url(self) -> str:
        return reverse("admin:hosted_platformaccount_change", args=[self.pk])


class PlatformChange(WorkspaceRow):
    """An apply to a hosted agent, or its undoing. It is written first, in case the platform's answer is lost."""

    class Outcome(models.TextChoices):
        UNKNOWN = "unknown", "Sent, and not read back"
        CONFIRMED = "confirmed", "Read back and confirmed"
        DIFFERS = "differs", "Read back, and it differs"

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="platform_changes")
    # The agent's at the time: an undo goes to no other.
    address = models.CharField(max_length=500)
    draft = models.ForeignKey(Draft, null=True, on_delete=models.SET_NULL, related_name="platform_changes")
    undoes = models.OneToOneField("self", null=True, on_delete=models.SET_NULL, related_name="undoing")
    # Only the settings that it changes, by the platform's names. Null is a setting that is not set.
    before = models.JSONField()
    after = models.JSONField()
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.UNKNOWN)
    note = models.TextField(blank=True)
    # The agent's version on the platform afterwards, if it has versions.
    version = models.CharField(max_length=100, blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{'Undo' if self.undoes_id else 'Apply'} on {self.address}"

    def get_absolute_url(self) -> str:
        return reverse("hosted:change", args=[self.pk])
