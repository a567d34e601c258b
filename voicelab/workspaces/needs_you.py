"""Raising and answering the things that want a person's decision."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.text import Truncator

from voicelab.workspaces.models import NeedsYouItem, Workspace

MAX_TITLE_CHARS = 200
# Each is sent with `item`, inside the transaction, once for each matter however often it is raised.
item_opened = Signal()
item_withdrawn = Signal()


@transaction.atomic
def raise_item(
    workspace: Workspace,
    key: str,
    title: str,
    detail: str,
    setting: str | None = None,
    link: str = "",
    facts: dict[str, Any] | None = None,
) -> NeedsYouItem:
    """Safe to repeat. A dismissed item returns only when it has something new to say; a snooze always holds."""
    content = {**_wording(title, detail, facts), "setting": setting or "", "link": link}
    item, created = NeedsYouItem.objects.select_for_update().get_or_create(
        workspace=workspace, key=key, defaults=content
    )
    if created:
        item_opened.send(NeedsYouItem, item=item)
        return item
    for field, value in content.items():
        if getattr(item, field) != value:
            setattr(item, field, value)
            item.dismissed_at = None
    item.times_raised += 1
    item.raised_at = timezone.now()
    item.save()
    return item


def reword_item(workspace: Workspace, key: str, title: str, detail: str, facts: dict[str, Any]) -> None:
    """More is known of the same matter, which has not happened again."""
    NeedsYouItem.objects.filter(workspace=workspace, key=key).update(**_wording(title, detail, facts))


def _wording(title: str, detail: str, facts: dict[str, Any] | None) -> dict[str, Any]:
    return {"title": Truncator(title).chars(MAX_TITLE_CHARS), "detail": detail, "facts": facts or {}}


def withdraw_item(workspace: Workspace, key: str) -> None:
    """The matter has gone away by itself. A dismissal goes with it, so a recurrence is shown."""
    for item in NeedsYouItem.objects.filter(workspace=workspace, key=key):
        with transaction.atomic():
            if item.delete()[0]:
                item_withdrawn.send(NeedsYouItem, item=item)


def open_items(workspace: Workspace) -> QuerySet[NeedsYouItem]:
    return NeedsYouItem.objects.filter(workspace=workspace, dismissed_at=None).exclude(snoozed_until__gt=timezone.now())


def snooze(item: NeedsYouItem, duration: timedelta = timedelta(days=1)) -> None:
    item.snoozed_until = timezone.now() + duration
    item.save(update_fields=["snoozed_until"])


def dismiss(item: NeedsYouItem) -> None:
    item.dismissed_at = timezone.now()
    item.save(update_fields=["dismissed_at"])


def items_set_aside(workspace: Workspace) -> QuerySet[NeedsYouItem]:
    hidden = Q(dismissed_at__isnull=False) | Q(snoozed_until__gt=timezone.now())
    return NeedsYouItem.objects.filter(hidden, workspace=workspace)


def bring_back(item: NeedsYouItem) -> None:
    item.snoozed_until = item.dismissed_at = None
    item.save(update_fields=["snoozed_until", "dismissed_at"])
