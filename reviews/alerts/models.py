from django.db import models
from django.utils import timezone

from calls.models import Agent
from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import WorkspaceRow


class Incident(WorkspaceRow):
    """A stretch of one agent's live calls that were worse than those before."""

    # With `by_engine`, these are a `reviews.overview.answerers.Answerer`.
    agent = models.ForeignKey(Agent, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    by_engine = models.BooleanField(default=False)
    # When its first call took place, and its last. It is open until it has a last.
    since = models.DateTimeField()
    until = models.DateTimeField(null=True, blank=True)
    # It was dismissed while it lasted, so its calls are what later ones are compared with.
    is_accepted = models.BooleanField(default=False)
    # Each a `reviews.alerts.drift.Shift`.
    shifts = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Incident {self.pk}"

    @property
    def key(self) -> str:
        """Of its item in Needs you."""
        return f"drift:{self.pk}"


class Destination(WorkspaceRow):
    class Kind(models.TextChoices):
        WEBHOOK = "webhook", "Webhook"
        SLACK = "slack", "Slack-style hook"
        EMAIL = "email", "Email"

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.WEBHOOK)
    address = models.CharField(
        max_length=500, blank=True, help_text="A webhook's URL, or email addresses with commas between them."
    )
    # A webhook's signing secret, or the whole URL of a Slack-style hook, with which anybody could post.
    secret = EncryptedTextField(blank=True)

    class Meta:
        verbose_name = "alert destination"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_kind_display()


class Delivery(WorkspaceRow):
    """A message still owed. It is deleted once it has been sent or given up."""

    destination = models.ForeignKey(Destination, on_delete=models.CASCADE, related_name="deliveries")
    message = models.JSONField()
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "alerts still to be sent"

    def __str__(self) -> str:
        return f"Delivery {self.pk}"
