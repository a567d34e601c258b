"""Calls that Twilio tells the Lab about."""

from contextlib import suppress

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from calls.models import Call
from calls.phone.streams import CONNECT_WITHIN
from calls.phone.twilio_api import UNANSWERED
from calls.record.records import finish_call, open_call
from calls.record.snapshotting import take_snapshot
from calls.vendors.spending import OverCap, report_refusal
from voicelab.directory.finding import get_or_create_caller
from voicelab.directory.models import Line

# What Twilio gives in place of a withheld number: ANONYMOUS, RESTRICTED, BLOCKED, UNKNOWN and UNAVAILABLE on a keypad.
WITHHELD_NUMBERS = {"+266696687", "+7378742833", "+2562533", "+8656696", "+86282452253"}


def call_key(call_sid: str) -> str:
    return f"twilio:{call_sid}"


def accept_call(line: Line, from_number: str, call_sid: str) -> Call:
    """Under the live settings, never a draft. Twilio may ask twice about one call."""
    workspace, contact = line.workspace, None
    known = Call.objects.filter(workspace=workspace, import_key=call_key(call_sid))
    if call := known.first():
        return call
    if from_number not in WITHHELD_NUMBERS:
        with suppress(ValidationError):
            contact = get_or_create_caller(workspace, from_number)
    snapshot = take_snapshot(workspace, line=line, contact=contact)
    try:
        with transaction.atomic():
            return open_call(
                workspace,
                snapshot,
                source=Call.Source.PHONE,
                status=Call.Status.QUEUED,
                lease=CONNECT_WITHIN,
                label=f"Call to {line}",
                import_key=call_key(call_sid),
            )
    except OverCap:
        report_refusal(workspace)
        raise
    except IntegrityError:
        return known.get()


def note_status(workspace_id: int, call_sid: str, status: str) -> None:
    """Closes a call that never got its stream. Callbacks may repeat or come out of order, and change nothing else."""
    waiting = Call.objects.filter(workspace=workspace_id, import_key=call_key(call_sid), status=Call.Status.QUEUED)
    if status in UNANSWERED and (call := waiting.first()):
        finish_call(call, Call.Status.FAILED, failure=UNANSWERED[status])
