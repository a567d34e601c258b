from django.db import models
from django.utils import timezone

from voicelab.profiles.models.tenancy import WorkspaceRow


class NeedsYouItem(WorkspaceRow):
    """Something that wants a person's decision. `key` names the matter, so raising it again makes no second item."""

    key = models.CharField(max_length=200)
    title = models.CharField(max_length=200)
    detail = models.TextField(blank=True)
    # The control that would fix it, if one would.
    setting = models.CharField(max_length=64, blank=True)
    link = models.CharField(max_length=500, blank=True)
    times_raised = models.PositiveIntegerField(default=1)
    raised_at = models.DateTimeField(default=timezone.now)
    snoozed_until = models.DateTimeField(null=True, blank=True)
    dismissed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-raised_at"]
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_item_per_key")]

    def __str__(self) -> str:
        return self.title
