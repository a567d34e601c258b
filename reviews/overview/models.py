from django.db import models

from voicelab.workspaces.models import WorkspaceRow


class Triage(WorkspaceRow):
    """What an operator decided about the findings that one setting would fix."""

    setting = models.CharField(max_length=120, blank=True)
    platform = models.CharField(max_length=20, blank=True)
    snoozed_until = models.DateTimeField(null=True, blank=True)
    # The findings of every call that has a review up to this one are dismissed, however often they are worked out
    # again. An id, not a time, because a recording imported today may be of a call made last week.
    dismissed_through_review_id = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "setting", "platform"], name="one_triage_each")]

    def __str__(self) -> str:
        return self.setting or "No setting"
