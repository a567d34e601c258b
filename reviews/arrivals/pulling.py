"""The scheduled pull: lists an account's calls a page at a time, then fetches those that are due, one at a time."""

import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.utils import timezone

from calls.agents.finding import MOST_AGENTS
from calls.hosted.accounts import hosted_agent
from calls.hosted.models import PlatformAccount
from calls.hosted.platforms import APIS
from calls.hosted.platforms.base import HostedApi
from calls.hosted.platforms.faults import NeedsSetUp, NoConnection, PlatformFailed, PlatformFault
from reviews.arrivals import alerts
from reviews.arrivals.collecting import Collector
from reviews.arrivals.fetching import fetch
from reviews.arrivals.models import Arrival
from reviews.arrivals.scheduling import free_accounts, listing_is_due, queue_pull
from voicelab.runtime.leases import expired, lease

LEASE = timedelta(minutes=5)
# A task then makes way for others, and queues the rest behind them.
LONGEST_TURN_S = 30
# A platform may list a call some time after it began, and its clock is not ours.
OVERLAP = timedelta(hours=1)


def pull(account_id: int) -> None:
    """Safe to repeat, and to kill: where it has got to is stored with each page."""
    held_until = lease(free_accounts().filter(pk=account_id), LEASE)
    held = PlatformAccount.objects.filter(pk=account_id, lease_until=held_until)
    account = held.select_related("workspace").first() if held_until else None
    if account is None:
        return
    stop_at, has_more = time.monotonic() + LONGEST_TURN_S, False
    try:
        with APIS[account.platform](account.api_key, account.address) as api:
            for has_fetched in _steps(api, account):
                # A pull that is throttled again and again is still working.
                if has_fetched and account.failing_since:
                    alerts.note_success(account)
                # Saving the account takes the lease away, as its key may have changed.
                if has_more := time.monotonic() > stop_at or not held.exists():
                    break
    except PlatformFault as fault:
        if lease(held, timedelta(seconds=fault.retry_after_s)):
            alerts.note_failure(account, str(fault), needs_person=isinstance(fault, NeedsSetUp))
        return
    alerts.note_success(account)
    if held.update(lease_until=None) and has_more:
        queue_pull(account_id)


def _steps(api: HostedApi, account: PlatformAccount) -> Iterator[bool]:
    """Yields False after each page, and True after each call."""
    if listing_is_due(account):
        if account.listing_until is None:
            for agent_id, name in islice(api.agents(), MOST_AGENTS):
                hosted_agent(account.workspace_id, account.platform, agent_id, name)
            now = timezone.now()
            since = account.listed_until - OVERLAP if account.listed_until else now - timedelta(account.history_days)
            _note(account, listing_since=since, listing_until=now, cursor="")
        while account.listing_until:
            _list_page(api, account)
            yield False
    collector, due = Collector(api), account.arrivals.order_by("lease_until")
    while arrival_id := expired(due).values_list("pk", flat=True).first():
        fetch(collector, arrival_id)
        yield True


def _list_page(api: HostedApi, account: PlatformAccount) -> None:
    assert account.listing_since is not None
    assert account.listing_until is not None
    try:
        page = api.calls(account.listing_since, account.listing_until, account.cursor)
    except PlatformFault as fault:
        if not isinstance(fault, NoConnection | PlatformFailed):
            # The cursor may have expired.
            _note(account, cursor="")
        raise
    now = timezone.now()
    arrivals = (
        Arrival(workspace_id=account.workspace_id, account=account, key=key, lease_until=now) for key in page.ids
    )
    progress = {} if page.cursor else {"listed_until": account.listing_until, "listing_until": None}
    with transaction.atomic():
        if _note(account, cursor=page.cursor, **progress):
            Arrival.objects.bulk_create(arrivals, ignore_conflicts=True)


def _note(account: PlatformAccount, **fields: object) -> bool:
    """False if the pull is no longer this worker's."""
    vars(account).update(fields)
    return bool(PlatformAccount.objects.filter(pk=account.pk, lease_until=account.lease_until).update(**fields))
