"""Decides which accounts are pulled, and when."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from calls.hosted.models import PlatformAccount
from reviews.arrivals.alerts import lost_calls, withdraw_alerts
from reviews.arrivals.models import Arrival
from voicelab.runtime.commits import queue_task
from voicelab.runtime.leases import expired, lease

PULL_EVERY = timedelta(minutes=5)


def free_accounts() -> QuerySet[PlatformAccount]:
    return PlatformAccount.objects.filter(Q(lease_until=None) | Q(lease_until__lt=timezone.now()), brings_calls=True)


def listing_is_due(account: PlatformAccount) -> bool:
    is_stale = account.listed_until is None or account.listed_until < timezone.now() - PULL_EVERY
    return is_stale or account.listing_until is not None


def queue_pull(account_id: int) -> None:
    queue_task("reviews.arrivals.tasks.pull_calls", account_id, can_wait=True)


def sweep() -> None:
    has_due = Exists(expired(Arrival.objects.filter(account=OuterRef("pk"))))
    for account in free_accounts().annotate(has_due=has_due).defer("api_key", "webhook_secret"):
        if account.has_due or listing_is_due(account):
            queue_pull(account.pk)


def start_again(account: PlatformAccount, *, from_history: bool) -> None:
    """For an account that was just saved. Calls that are in already are listed again, but not fetched again."""
    fields = {"listed_until": None, "listing_until": None, "cursor": ""} if from_history else {}
    PlatformAccount.objects.filter(pk=account.pk).update(lease_until=None, **fields)
    lease(lost_calls(account), timedelta(), attempts=0)
    withdraw_alerts(account)
    queue_pull(account.pk)
