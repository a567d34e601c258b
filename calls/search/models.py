from django.db import models

from calls.assistant.models import TurnRecord
from calls.models import Call
from voicelab.workspaces.models import WorkspaceRow


class Passage(WorkspaceRow):
    """The words of one call or one turn, as `calls.search.words` writes them. The database indexes `words`.

    To change this table SQLite makes it anew, without its triggers: such a migration must end with `index_full_text`.
    """

    call = models.OneToOneField(Call, null=True, on_delete=models.CASCADE, related_name="passage")
    turn = models.OneToOneField(TurnRecord, null=True, on_delete=models.CASCADE, related_name="passage")
    words = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "search entries"
        # Turns outnumber calls, and a search of the latest calls need not read them.
        indexes = [models.Index(fields=["id"], condition=models.Q(call__isnull=False), name="passages_of_calls")]

    def __str__(self) -> str:
        return f"Passage {self.pk}"
