import uuid

from django.core.signing import Signer
from django.db import models
from django.urls import reverse
from django.utils import timezone

from calls.models import Agent, Call
from reviews.tuning.models import Run
from voicelab.workspaces.models import WorkspaceRow

SIGNING_SALT = "shared report"


class Share(WorkspaceRow):
    """A link to a report. The report is drawn when it is opened, so what has been deleted is never in it.

    An unsaved one stands for a download. Revoking a link deletes it.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # It is of a call, or else of a run, or else of a week.
    call = models.ForeignKey(Call, null=True, on_delete=models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, null=True, on_delete=models.CASCADE, related_name="+")
    # The last of the seven days, and the `Answerer` whose they are.
    last_day = models.DateField(default=timezone.localdate)
    agent = models.ForeignKey(Agent, null=True, on_delete=models.CASCADE, related_name="+")
    by_engine = models.BooleanField(default=False)
    with_audio = models.BooleanField(default=False)
    is_masked = models.BooleanField(default=True)
    made_by = models.CharField(max_length=150)
    expires_at = models.DateTimeField()

    class Meta:
        verbose_name = "shared link"
        ordering = ["-expires_at"]

    def __str__(self) -> str:
        return str(
            self.call or self.run or f"The week to {self.last_day:%d %b %Y}{f' of {self.agent}' * bool(self.agent)}"
        )

    @property
    def public_path(self) -> str:
        """Signed, so that a copy of the database opens no report."""
        return reverse("sharing:shared", args=[Signer(salt=SIGNING_SALT, sep=".").sign(self.pk.hex)])
