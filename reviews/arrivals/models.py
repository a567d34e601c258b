from django.db import models
from django.utils import timezone

from calls.hosted.models import PlatformAccount
from voicelab.runtime.leases import LeasedRow
from voicelab.storage.secrets import EncryptedTextField
from voicelab.workspaces.models import WorkspaceRow


class Arrival(WorkspaceRow, LeasedRow):
    """A call that a webhook or a listing has named. It is due when its lease runs out, and settled when it has none.

    It outlives the call, so that one which was deleted is not brought in again.
    """

    account = models.ForeignKey(PlatformAccount, on_delete=models.CASCADE, related_name="arrivals", db_index=False)
    # The platform's id for the call.
    key = models.CharField(max_length=100)
    noted_at = models.DateTimeField(default=timezone.now)
    is_claimed = models.BooleanField(default=False)
    # Counted, so that one which comes during a fetch causes another.
    webhooks = models.PositiveIntegerField(default=0)
    # The call as a webhook gave it, in JSON, until it is settled: an account that retains nothing has no other copy.
    # It may hold the agent's own secrets.
    told = EncryptedTextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    is_stored = models.BooleanField(default=False)
    # Why it, or its recording, is not in.
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "key"], name="one_arrival_per_call")]
        indexes = [models.Index(fields=["account", "lease_until"])]

    def __str__(self) -> str:
        return self.key
