"""Raising and answering the things that want a person's decision."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from voicelab.workspaces.models import NeedsYouItem, Workspace


@transaction.atomic
def raise_item(
    workspace: Workspace, key: str, title: str, detail: str, setting: str | None = None, link: str = ""
) -> NeedsYouItem:
    """Safe to repeat. A dismissed item returns only when it has something new to say; a snooze always holds."""
    content = {"title": Truncator(title).chars(200), "detail": detail, "setting": setting or "", "link": link}
    item, created = NeedsYouItem.objects.select_for_update().get_or_create(
        workspace=workspace, key=key, defaults=content
    )
    if created:
        return item
    for field, value in content.items():
        if getattr(item, field) != value:
            setattr(item, field, value)
            item.dismissed_at = None
    item.times_raised += 1
    item.raised_at = timezone.now()
    item.save()
    return item


def withdraw_item(workspace: Workspace, key: str) -> None:
    """The matter has gone away by itself. A dismissal goes with it, so a recurrence is shown."""
    NeedsYouItem.objects.filter(workspace=workspace, key=key).delete()


def open_items(workspace: Workspace) -> QuerySet[NeedsYouItem]:
    return NeedsYouItem.objects.filter(workspace=workspace, dismissed_at=None).exclude(snoozed_until__gt=timezone.now())


def snooze(item: NeedsYouItem, duration: timedelta = timedelta(days=1)) -> None:
    item.snoozed_until = timezone.now() + duration
    item.save(update_fields=["snoozed_until"])


def dismiss(item: NeedsYouItem) -> None:
    item.dismissed_at = timezone.now()
    item.save(update_fields=["dismissed_at"])
