"""Looks after the calls that nobody is holding. Nothing is ever redialled."""

import logging
import time
from datetime import timedelta

from django.utils import timezone

from calls.models import Call
from calls.record.events import Ended
from calls.record.records import LEASE, events_of, finish_call, outcome_of
from calls.session.dialling import OFFER_LEASE, offer, waiting_calls

logger = logging.getLogger(__name__)

# Every lease runs out while the database is away or full. A live holder then has this long to renew its own.
LAST_CHANCE = timedelta(seconds=3)
STORING_SHARE_OF_CALL = 0.1


def sweep() -> None:
    _offer_unclaimed_again()
    _close_never_connected()
    _close_abandoned()


def _offer_unclaimed_again() -> None:
    now = timezone.now()
    unclaimed = waiting_calls().filter(lease_until__lt=now).order_by("created_at")
    for call_id in unclaimed.values_list("pk", flat=True):
        if unclaimed.filter(pk=call_id).update(lease_until=now + OFFER_LEASE):
            offer(call_id)


def _close_never_connected() -> None:
    now = timezone.now()
    for call in Call.objects.filter(status=Call.Status.QUEUED, lease_until__lt=now).exclude(
        source=Call.Source.SCRIPTED
    ):
        finish_call(call, Call.Status.FAILED, failure="The caller never connected.", if_lease_is=call.lease_until)


def _close_abandoned() -> None:
    running = Call.objects.filter(status=Call.Status.RUNNING)
    last_moment = timezone.now() + LAST_CHANCE
    # A write, so that it also proves that the holder's own writes can succeed again.
    if not running.filter(lease_until__lt=timezone.now()).update(lease_until=last_moment):
        return
    time.sleep(LAST_CHANCE.total_seconds())
    for call in running.filter(lease_until=last_moment).order_by("created_at"):
        _take_over_and_close(call)


def _take_over_and_close(call: Call) -> None:
    """Under a lease of its own, since storing a long call can outlast the next sweep."""
    running = Call.objects.filter(pk=call.pk, status=Call.Status.RUNNING)
    ours = timezone.now() + LEASE + timedelta(seconds=STORING_SHARE_OF_CALL * (call.duration_s or 0))
    if not running.filter(lease_until=call.lease_until).update(lease_until=ours):
        return
    status, failure = _outcome_so_far(call)
    try:
        finish_call(call, status, failure=failure, if_lease_is=ours)
    except OSError as error:
        logger.warning("Call %s keeps its audio in the database until it can be stored: %s", call.pk, error)
        running.filter(lease_until=ours).update(lease_until=timezone.now())


def _outcome_so_far(call: Call) -> tuple[Call.Status, str]:
    """A call whose ending is in its journal is whole: only storing it failed."""
    endings = [event for event in events_of(call) if isinstance(event, Ended)]
    if endings and call.source != Call.Source.EXTERNAL:
        return outcome_of(endings[-1])
    return Call.Status.INTERRUPTED, "Whatever was holding the call stopped before it ended."
