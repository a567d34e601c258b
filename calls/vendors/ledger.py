"""What was used stays used: a call is counted from its own record, and once that is deleted, from the ledger."""

from datetime import datetime, timedelta

from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from calls.models import Call
from calls.record.events import USAGE_KINDS
from calls.vendors.models import LedgerEntry
from calls.vendors.pricing import Used, used_by
from voicelab.workspaces.models import Workspace

# The longest period over which usage is shown.
KEPT_FOR = timedelta(days=90)
COPIED = ("workspace_id", "started_at", "engine", "source", "is_test", "on_paid_servers", "duration_s", *USAGE_KINDS)


def used_since(workspace_id: int, since: datetime) -> list[Used]:
    """Running calls count as far as they have gone. Imported recordings used nothing of the Lab's."""
    period = {"workspace": workspace_id, "started_at__gte": since}
    # Calls first: one that is deleted between the two reads is then counted twice, rather than not at all.
    kept = used_by(Call.objects.filter(**period).exclude(source=Call.Source.IMPORT))
    return kept + used_by(LedgerEntry.objects.filter(**period))


@receiver(post_delete, sender=Call)
def enter_usage(instance: Call, **_: object) -> None:
    oldest = timezone.now() - KEPT_FOR
    if instance.source != Call.Source.IMPORT and instance.started_at >= oldest:
        LedgerEntry.objects.filter(workspace=instance.workspace_id, started_at__lt=oldest).delete()
        LedgerEntry.objects.create(**{name: getattr(instance, name) for name in COPIED})


@receiver(post_delete, sender=Workspace)
def close_ledger(instance: Workspace, **_: object) -> None:
    """Its calls made entries as they went with it, too late for the cascade to find them."""
    LedgerEntry.objects.filter(workspace=instance.pk).delete()
