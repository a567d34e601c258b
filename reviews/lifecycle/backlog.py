"""Sees that every finished call is reviewed once, whatever the broker loses or repeats and whichever worker dies."""

import logging
import time
from datetime import timedelta
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from calls.hosted.accounts import hosted_agent_of
from calls.models import Call
from calls.record.events import Notice
from reviews.analysis.assess import assess
from reviews.lifecycle.consulting import consult
from reviews.lifecycle.hearings import listen_to_call
from reviews.lifecycle.writing import consulted_on, latest_report, lock_call, report_of, store_review
from reviews.listening import CallerChannel, UnreadableAudio
from reviews.models import Consultation, FindingRow, Hearing, Intake, PendingReview, Review
from reviews.report import Report
from reviews.timeline import Timeline
from reviews.verdicts.checking import may_need_models
from voicelab.modelserver.errors import ModelUnavailable
from voicelab.runtime.commits import queue_task
from voicelab.runtime.leases import lease, renewing, take_back

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
# A claim also gets this share of the recording's length. If it runs out, work is repeated but no review is.
LEASE_SHARE_OF_CALL = 0.25
MOST_ATTEMPTS = 5
LONGEST_OUTAGE = timedelta(days=1)
# A backlog's messages are waiting, not lost, so a sweep repeats only a few of them.
MOST_OFFERS_A_SWEEP = 25
POLL_S = 0.1
# These come by the thousand, and somebody is waiting for each of the others.
IN_BULK = (Call.Source.IMPORT, Call.Source.EXTERNAL)


def owe_review(call: Call, *, timing_only: bool = False) -> None:
    PendingReview.objects.get_or_create(
        call=call,
        defaults={"workspace_id": call.workspace_id, "timing_only": timing_only, "lease_until": timezone.now() + LEASE},
    )


def request_review(call: Call, *, can_wait: bool = False) -> None:
    """Review a finished call under today's rules. A review under older rules is kept beside the new one."""
    owe_review(call)
    _offer(call.pk, can_wait=can_wait)


def hurry_review(call_id: UUID) -> None:
    """Puts a review that is owed ahead of those that came in bulk."""
    _offer(call_id, can_wait=False)


@transaction.atomic
def replace_review(call: Call, *, hear_again: bool, can_wait: bool = False) -> None:
    """For a call that has changed. It has no current review until the new one is written."""
    lock_call(call)
    call.reviews.update(is_latest=False)
    FindingRow.objects.filter(review__call=call).delete()
    if hear_again:
        Hearing.objects.filter(call=call).update(is_stale=True)
    PendingReview.objects.filter(call=call).delete()
    request_review(call, can_wait=can_wait)


@transaction.atomic
def choose_sides(call: Call, caller_channel: CallerChannel) -> None:
    lock_call(call)
    if not (call.recording and Intake.objects.filter(call=call).update(caller_channel=caller_channel)):
        raise ValidationError("Only a recording from outside the Lab has sides to choose.")
    replace_review(call, hear_again=True)


def on_call_finished(call_id: UUID, **_: object) -> None:
    for call in Call.objects.filter(pk=call_id).only("workspace", "source"):
        request_review(call, can_wait=call.source in IN_BULK)


def write_review(call_id: UUID | str) -> None:
    """Does nothing unless a review is owed and nobody is writing it."""
    call = Call.objects.filter(pk=call_id).exclude(status__in=Call.OPEN).first()
    pending = _claim(call) if call else None
    if pending is None:
        return
    call = pending.call
    if pending.attempts > MOST_ATTEMPTS:
        gave_up = Notice(at_s=0, text=f"The review failed {MOST_ATTEMPTS} times; the worker's log says why.")
        with transaction.atomic():
            if not call.reviews.current().exists():
                # What was heard may be the cause, and storing a review reads it again.
                Hearing.objects.filter(call=call).delete()
                store_review(call, _without_evidence(call, gave_up))
            pending.delete()
        return
    try:
        _review(call, pending)
    except OSError as error:
        if timezone.now() - (call.ended_at or call.created_at) > LONGEST_OUTAGE:
            raise
        # The storage is away or the disk is full, which says nothing about this call, so the attempt is not counted.
        logger.warning("The review of call %s will be tried again: %s", call.pk, error)
        lease(_as_claimed(pending), timedelta(), attempts=F("attempts") - 1, claimed=False)


def _without_evidence(call: Call, why: Notice) -> Report:
    """Its checks cannot pass, and must not vanish. But the snapshot itself may be what cannot be read."""
    nothing = Timeline(call.duration_s or 0.0)
    try:
        return assess(nothing, call.read_snapshot(), [why])
    except ValueError:
        return assess(nothing, None, [why])


def _review(call: Call, pending: PendingReview) -> None:
    notice = "" if call.recording or call.source == Call.Source.IMPORT else "This call has no recording."
    try:
        _ensure_hearing(call, pending)
    except FileNotFoundError:
        notice = "The recording is missing from storage."
    except UnreadableAudio as error:
        notice = f"The recording could not be read: {error.cause}."
    except ModelUnavailable as error:
        notice = f"The recording could not be heard. {error}"
    _ensure_hosted_stages(call, pending)
    _ensure_consultation(call, pending)
    with transaction.atomic():
        lock_call(call)
        if _as_claimed(pending).delete()[0]:
            store_review(call, report_of(call, Hearing.objects.filter(call=call).first(), notice))


def sweep() -> None:
    unreviewed = Call.objects.filter(~Exists(Review.objects.filter(call=OuterRef("pk"))), pending_review=None)
    for call in unreviewed.exclude(status__in=Call.OPEN).only("workspace", "source").order_by()[:MOST_OFFERS_A_SWEEP]:
        request_review(call, can_wait=call.source in IN_BULK)
    owed = PendingReview.objects.exclude(call__status__in=Call.OPEN)
    in_turn = owed.annotate(can_wait=Q(call__source__in=IN_BULK)).order_by("-claimed", "can_wait", "lease_until")
    for pending in take_back(in_turn, LEASE, at_most=MOST_OFFERS_A_SWEEP, claimed=False):
        _offer(pending.pk, can_wait=pending.call.source in IN_BULK)


def wait_for_review(call: Call) -> Report:
    """Block until the call has ended and been reviewed, which the sweepers ensure. Refreshes `call`."""
    while (report := latest_report(call.pk)) is None:
        if not Call.objects.filter(pk=call.pk).exists():
            raise Call.DoesNotExist("The call was deleted before it was reviewed.")
        time.sleep(POLL_S)
    call.refresh_from_db()
    return report


def _offer(call_id: UUID, *, can_wait: bool) -> None:
    queue_task("reviews.tasks.review_call", str(call_id), can_wait=can_wait)


def _claim(call: Call) -> PendingReview | None:
    length = LEASE + timedelta(seconds=LEASE_SHARE_OF_CALL * (call.duration_s or 0))
    free = PendingReview.objects.filter(Q(claimed=False) | Q(lease_until__lt=timezone.now()), call=call)
    claimed = lease(free, length, claimed=True, attempts=F("attempts") + 1)
    # In one query, so that the recording and what is noted about it agree.
    return PendingReview.objects.select_related("call__intake").filter(call=call).first() if claimed else None


def _as_claimed(pending: PendingReview) -> QuerySet[PendingReview]:
    """Empty if the call was deleted or changed meanwhile, or if a worker that took over has finished first."""
    return PendingReview.objects.filter(pk=pending.pk, asked_at=pending.asked_at)


def _ensure_hearing(call: Call, pending: PendingReview) -> None:
    """A call is heard once, unless its words could not be had the first time or its hearing has gone stale."""
    if not call.recording or Hearing.objects.filter(call=call, words_fault="", is_stale=False).exists():
        return
    intake = getattr(call, "intake", None)
    listened = listen_to_call(call, timing_only=pending.timing_only or bool(intake and intake.timing_only))
    with transaction.atomic():
        lock_call(call)
        if _as_claimed(pending).filter(call__recording=call.recording.name).exists():
            listened.keep(call)
        else:
            listened.discard()


def _ensure_hosted_stages(call: Call, pending: PendingReview) -> None:
    if hosted_agent_of(call):
        from reviews.lifecycle.hosted_stages import join_hosted_stages  # Loads the importers.

        with renewing(_as_claimed(pending), LEASE):
            join_hosted_stages(call)


def _ensure_consultation(call: Call, pending: PendingReview) -> None:
    if not may_need_models(call.read_snapshot()):
        return
    # Hearing it may have replaced the recording.
    stored = Call.objects.filter(pk=call.pk).first() or call
    known = consulted_on(stored)
    hearing = Hearing.objects.filter(call=call).first()
    with renewing(_as_claimed(pending), LEASE):
        consulted = consult(stored, lambda so_far: report_of(stored, hearing, consulted=so_far), known)
    with transaction.atomic():
        lock_call(call)
        if consulted != known and _as_claimed(pending).exists():
            fields = {"workspace_id": call.workspace_id, "consulted": consulted.model_dump(mode="json")}
            Consultation.objects.update_or_create(call=call, defaults=fields)
