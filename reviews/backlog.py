"""Sees that every finished call is reviewed once, whatever the broker loses or repeats and whichever worker dies."""

import logging
import time
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from calls.events import Notice
from calls.models import Call
from reviews.assess import assess
from reviews.hearings import listen_to_call
from reviews.listening import UnreadableAudio
from reviews.models import Hearing, PendingReview, Review
from reviews.report import Report
from reviews.services import latest_report, report_of, store_review
from reviews.timeline import Timeline
from voicelab.commits import queue_task

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
# A claim also gets this share of the recording's length. If it runs out, work is repeated but no review is.
LEASE_SHARE_OF_CALL = 0.25
MOST_ATTEMPTS = 5
LONGEST_OUTAGE = timedelta(days=1)
# A backlog's messages are waiting, not lost, so a sweep repeats only a few of them.
MOST_OFFERS_A_SWEEP = 25
POLL_S = 0.1


def owe_review(call: Call, *, timing_only: bool = False) -> None:
    PendingReview.objects.get_or_create(
        call=call,
        defaults={"workspace_id": call.workspace_id, "timing_only": timing_only, "lease_until": timezone.now() + LEASE},
    )


def request_review(call: Call) -> None:
    """Review a finished call under today's rules. A review under older rules is kept beside the new one."""
    owe_review(call)
    _offer(call.pk)


def on_call_finished(call_id: UUID, **_: object) -> None:
    for call in Call.objects.filter(pk=call_id).only("workspace"):
        request_review(call)


def write_review(call_id: UUID | str) -> None:
    """Does nothing unless a review is owed and nobody is writing it."""
    call = Call.objects.filter(pk=call_id).exclude(status__in=Call.OPEN).first()
    pending = _claim(call) if call else None
    if call is None or pending is None:
        return
    if pending.attempts > MOST_ATTEMPTS:
        gave_up = Notice(at_s=0, text=f"The review failed {MOST_ATTEMPTS} times; the worker's log says why.")
        with transaction.atomic():
            if not call.reviews.exists():
                # What was heard may be the cause, and storing a review reads it again.
                Hearing.objects.filter(call=call).delete()
                store_review(call, assess(Timeline(call.duration_s or 0.0), None, [gave_up]))
            pending.delete()
        return
    try:
        _review(call, pending)
    except OSError as error:
        if timezone.now() - (call.ended_at or call.created_at) > LONGEST_OUTAGE:
            raise
        # The storage is away or the disk is full, which says nothing about this call, so the attempt is not counted.
        logger.warning("The review of call %s will be tried again: %s", call.pk, error)
        PendingReview.objects.filter(call=call).update(
            attempts=F("attempts") - 1, claimed=False, lease_until=timezone.now()
        )


def _review(call: Call, pending: PendingReview) -> None:
    notice = "" if call.recording or call.source == Call.Source.IMPORT else "This call has no recording."
    try:
        _ensure_hearing(call, pending)
    except FileNotFoundError:
        notice = "The recording is missing from storage."
    except UnreadableAudio as error:
        notice = f"The recording could not be read: {error.cause}."
    with transaction.atomic():
        # The row is gone if the call was deleted, or if a worker that took over has finished first.
        if PendingReview.objects.filter(call=call).delete()[0]:
            store_review(call, report_of(call, Hearing.objects.filter(call=call).first(), notice))


def sweep() -> None:
    now = timezone.now()
    unreviewed = Call.objects.filter(~Exists(Review.objects.filter(call=OuterRef("pk"))), pending_review=None)
    for call in unreviewed.exclude(status__in=Call.OPEN).only("workspace").order_by()[:MOST_OFFERS_A_SWEEP]:
        request_review(call)
    overdue = PendingReview.objects.filter(lease_until__lt=now).exclude(call__status__in=Call.OPEN)
    for call_id in overdue.order_by("-claimed", "lease_until").values_list("pk", flat=True)[:MOST_OFFERS_A_SWEEP]:
        if overdue.filter(pk=call_id).update(claimed=False, lease_until=now + LEASE):
            _offer(call_id)


def wait_for_review(call: Call) -> Report:
    """Block until the call has ended and been reviewed, which the sweepers ensure. Refreshes `call`."""
    while (report := latest_report(call.pk)) is None:
        if not Call.objects.filter(pk=call.pk).exists():
            raise Call.DoesNotExist("The call was deleted before it was reviewed.")
        time.sleep(POLL_S)
    call.refresh_from_db()
    return report


def _offer(call_id: UUID) -> None:
    queue_task("reviews.tasks.review_call", str(call_id))


def _claim(call: Call) -> PendingReview | None:
    now = timezone.now()
    lease = LEASE + timedelta(seconds=LEASE_SHARE_OF_CALL * (call.duration_s or 0))
    free = PendingReview.objects.filter(Q(claimed=False) | Q(lease_until__lt=now), call=call)
    claimed = free.update(claimed=True, lease_until=now + lease, attempts=F("attempts") + 1)
    return PendingReview.objects.filter(call=call).first() if claimed else None


def _ensure_hearing(call: Call, pending: PendingReview) -> None:
    """A call is heard once, unless its words could not be had the first time."""
    earlier = Hearing.objects.filter(call=call).only("words_fault").first()
    if not call.recording or (earlier and not earlier.words_fault):
        return
    hearing = listen_to_call(call, timing_only=pending.timing_only)
    fields = {name: getattr(hearing, name) for name in ("workspace_id", "heard", "peaks", "words_fault")}
    Hearing.objects.update_or_create(call=call, defaults=fields)
