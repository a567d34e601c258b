"""Says in Needs you when an account's calls have stopped coming."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from calls.hosted.models import PlatformAccount
from reviews.arrivals.models import Arrival
from voicelab.workspaces.needs_you import raise_item, withdraw_item

# Most outages are over sooner, and the pull then catches up by itself.
PATIENCE = timedelta(minutes=15)


def note_failure(account: PlatformAccount, failure: str, *, needs_person: bool) -> None:
    since = account.failing_since or timezone.now()
    is_there = PlatformAccount.objects.filter(pk=account.pk).update(failing_since=since, failure=failure)
    if is_there and (needs_person or timezone.now() - since >= PATIENCE):
        raise_item(
            account.workspace,
            f"connection:{account.platform}",
            f"Calls from {account} have stopped coming in",
            f"{failure} It has failed since {timezone.localtime(since):%d %b %H:%M %Z}. Once it works again, the calls "
            "that were missed come in by themselves.",
            link=account.get_absolute_url(),
        )


def note_success(account: PlatformAccount) -> None:
    account.failing_since = None
    PlatformAccount.objects.filter(pk=account.pk).update(failing_since=None, failure="")
    withdraw_item(account.workspace, f"connection:{account.platform}")


def lost_calls(account: PlatformAccount) -> QuerySet[Arrival]:
    return account.arrivals.filter(lease_until=None, is_stored=False).exclude(problem="")


def note_lost_calls(account: PlatformAccount) -> None:
    key = f"lost_calls:{account.platform}"
    if latest := lost_calls(account).order_by("-pk").first():
        raise_item(
            account.workspace,
            key,
            f"Some calls from {account} could not be brought in",
            f"{lost_calls(account).count():,} in all. The latest is {latest.key}: {latest.problem} "
            "Save the account to try them again.",
            link=account.get_absolute_url(),
        )
    else:
        withdraw_item(account.workspace, key)


def withdraw_alerts(account: PlatformAccount) -> None:
    for kind in ("connection", "lost_calls"):
        withdraw_item(account.workspace, f"{kind}:{account.platform}")
