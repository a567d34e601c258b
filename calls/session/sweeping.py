"""Looks after the calls that nobody is holding. Nothing is ever redialled."""

import logging
import time
from datetime import timedelta

from calls.hosted.accounts import hosted_agent_of
from calls.models import Call
from calls.record.events import Ended
from calls.record.records import LEASE, events_of, finish_call, outcome_of
from calls.session.dialling import OFFER_LEASE, offer, waiting_calls
from voicelab.runtime.commits import queue_task
from voicelab.runtime.leases import expired, lease, take_back

logger = logging.getLogger(__name__)

# Every lease runs out while the database is away or full. A live holder then has this long to renew its own.
LAST_CHANCE = timedelta(seconds=3)
STORING_SHARE_OF_CALL = 0.1


def sweep() -> None:
    for call in take_back(waiting_calls().only("pk").order_by("created_at"), OFFER_LEASE):
        offer(call.pk)
    for call in expired(Call.objects.filter(status=Call.Status.QUEUED).exclude(source=Call.Source.SCRIPTED)):
        finish_call(call, Call.Status.FAILED, failure="The caller never connected.", if_lease_is=call.lease_until)
    _close_abandoned()


def _close_abandoned() -> None:
    running = Call.objects.filter(status=Call.Status.RUNNING)
    # A write, so that it also proves that the holder's own writes can succeed again.
    if not (last_moment := lease(expired(running), LAST_CHANCE)):
        return
    time.sleep(LAST_CHANCE.total_seconds())
    for call in running.filter(lease_until=last_moment).order_by("created_at"):
        _take_over_and_close(call)


def _take_over_and_close(call: Call) -> None:
    """Under a lease of its own, since storing a long call can outlast the next sweep."""
    running = Call.objects.filter(pk=call.pk, status=Call.Status.RUNNING)
    length = LEASE + timedelta(seconds=STORING_SHARE_OF_CALL * (call.duration_s or 0))
    if not (ours := lease(running.filter(lease_until=call.lease_until), length)):
        return
    if hosted_agent_of(call):
        queue_task("calls.hosted.tasks.remove_leftovers", str(call.pk))
    status, failure = _outcome_so_far(call)
    try:
        finish_call(call, status, failure=failure, if_lease_is=ours)
    except OSError as error:
        logger.warning("Call %s keeps its audio in the database until it can be stored: %s", call.pk, error)
        lease(running.filter(lease_until=ours), timedelta())


def _outcome_so_far(call: Call) -> tuple[Call.Status, str]:
    """A call whose ending is in its journal is whole: only storing it failed."""
    endings = [event for event in events_of(call) if isinstance(event, Ended)]
    if endings and call.source != Call.Source.EXTERNAL:
        return outcome_of(endings[-1])
    return Call.Status.INTERRUPTED, "Whatever was holding the call stopped before it ended."
