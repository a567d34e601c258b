"""The life of a call's record: open, claim, append, finish."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from calls.models import Call, CallEvent
from calls.record.events import EVENT, USAGE_KINDS, Ended, Event
from calls.record.recordings import clear_folder, folder_of, journalled_audio, store_recording
from calls.record.snapshot import Snapshot
from calls.signals import call_finished
from calls.vendors.spending import ensure_within_cap, is_real, likely_cost
from voicelab.directory.finding import get_or_create_caller
from voicelab.directory.models import Line
from voicelab.runtime import leases
from voicelab.runtime.commits import after_commit
from voicelab.workspaces.models import Workspace

# Whoever holds a call renews this twice a second.
LEASE = timedelta(seconds=20)


@transaction.atomic
def open_call(
    workspace: Workspace,
    snapshot: Snapshot,
    *,
    source: Call.Source,
    status: Call.Status = Call.Status.RUNNING,
    lease: timedelta = LEASE,
    **fields: Any,
) -> Call:
    """Write the record. A running call not renewed or finished within `lease` is closed as interrupted.

    Raises `OverCap`, a ValidationError, for a paid call that would pass the workspace's daily cap.
    """
    if estimate := likely_cost(workspace.pk, snapshot, source):
        ensure_within_cap(workspace, estimate, real=is_real(source, fields.get("is_test", False)))
    now = timezone.now()
    defaults = {
        "engine": snapshot.service,
        "agent_version": snapshot.agent_version or "",
        "likely_cost": estimate.dollars if estimate else None,
        "on_paid_servers": snapshot.on_paid_servers,
        "purpose": snapshot.purpose or "",
        "line": Line.objects.filter(workspace=workspace, number=snapshot.line).first() if snapshot.line else None,
        "contact": get_or_create_caller(workspace, snapshot.contact) if snapshot.contact else None,
        "created_at": now,
        "started_at": now,
    }
    return Call.objects.create(
        workspace=workspace,
        source=source,
        status=status,
        snapshot=snapshot.model_dump(mode="json"),
        lease_until=now + lease,
        **defaults | fields,
    )


def claim_call(call_id: UUID | str) -> Call | None:
    """Take a queued call. Of two workers given the same message only one succeeds, so nothing is dialled twice."""
    queued = Call.objects.filter(pk=call_id, status=Call.Status.QUEUED)
    claimed = leases.lease(queued, LEASE, status=Call.Status.RUNNING, started_at=timezone.now())
    return Call.objects.get(pk=call_id) if claimed else None


def append_events(call: Call, events: Iterable[Event], *, first_seq: int = 0) -> None:
    """Store events numbered from `first_seq`. A number already stored is left as it is."""
    CallEvent.objects.bulk_create(
        (
            CallEvent(workspace_id=call.workspace_id, call=call, seq=seq, body=_storable(event.model_dump(mode="json")))
            for seq, event in enumerate(events, first_seq)
        ),
        ignore_conflicts=True,
    )


def _storable(value: Any) -> Any:
    """PostgreSQL refuses JSON that holds a null character."""
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return value.replace("\0", "") if isinstance(value, str) else value


def events_of(call: Call, *, from_seq: int = 0) -> list[Event]:
    bodies = call.events.filter(seq__gte=from_seq).order_by("seq").values_list("body", flat=True)
    return [EVENT.validate_python(body) for body in bodies]


def finish_call(
    call: Call,
    status: Call.Status = Call.Status.DONE,
    *,
    failure: str = "",
    recording: "File[bytes] | None" = None,
    duration_s: float | None = None,
    if_lease_is: datetime | None = None,
) -> bool:
    """Give an open call its final status and its recording, by default the audio journalled so far.

    False if it had already been finished, in which case nothing changes.
    """
    still_open = Call.objects.filter(pk=call.pk, status__in=Call.OPEN)
    if if_lease_is is not None:
        still_open = still_open.filter(lease_until=if_lease_is)
    if not still_open.exists():
        return False
    fields: dict[str, Any] = {"status": status, "failure": failure, "ended_at": timezone.now(), "lease_until": None}
    stored = ""
    if recording is not None:
        stored = store_recording(call, recording)
    elif call.parts.exists():
        with journalled_audio(call) as (joined, duration_s):
            stored = store_recording(call, joined)
    if duration_s is not None:
        fields["duration_s"] = duration_s
    with transaction.atomic():
        finished = bool(still_open.update(recording=stored, **fields, **tokens_used(call)))
        if finished:
            call.parts.all().delete()
            # Before the signal, since a review may put another copy of the recording there.
            if stored:
                after_commit(partial(clear_folder, folder_of(call), keep=stored))
            after_commit(partial(call_finished.send_robust, sender=Call, call_id=call.pk))
    if finished:
        call.refresh_from_db()
    elif stored:
        default_storage.delete(stored)
    return finished


def tokens_used(call: Call) -> dict[str, int]:
    """The sums of its stored usage events, as its row's fields. Empty if it has reported none."""
    usages = list(call.events.filter(body__type="usage").values_list("body", flat=True))
    return {kind: sum(usage.get(kind, 0) for usage in usages) for kind in USAGE_KINDS} if usages else {}


def outcome_of(ended: Ended) -> tuple[Call.Status, str]:
    """The status and the failure of a call that ran to this ending."""
    return (Call.Status.FAILED, ended.reason) if ended.by == "fault" else (Call.Status.DONE, "")
