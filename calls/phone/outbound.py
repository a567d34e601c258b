"""“Call my phone”: confirming an operator's number, and ringing it under a draft."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from twilio.twiml.voice_response import VoiceResponse

from calls.models import Call
from calls.phone.inbound import call_key
from calls.phone.models import OperatorPhone
from calls.phone.streams import CONNECT_WITHIN, connecting_twiml
from calls.phone.twilio_api import account_of, public_url, ring
from calls.record.records import finish_call, open_call
from calls.record.snapshotting import take_snapshot
from calls.session.caveats import BeforeDialling, Caveats
from voicelab.directory.numbers import normalise_number
from voicelab.profiles.models import Draft
from voicelab.workspaces.models import Workspace

CODE_LIFE = timedelta(minutes=10)
MOST_CODES_A_DAY = 3
MOST_GUESSES = 5


def _hashed(code: str) -> str:
    return salted_hmac("calls.phone.code", code, algorithm="sha256").hexdigest()


def send_code(workspace: Workspace, user: User, number: str) -> None:
    """Ring the number and read a code to it. Few are allowed, since each is a paid call to a number not yet trusted."""
    account, number = account_of(workspace.pk), normalise_number(number, workspace.region)
    code, now = f"{secrets.randbelow(1_000_000):06}", timezone.now()
    with transaction.atomic():
        phone, _ = OperatorPhone.objects.select_for_update().get_or_create(workspace=workspace, user=user)
        sent_today = phone.codes_sent_that_day if phone.code_sent_at and phone.code_sent_at.date() == now.date() else 0
        if sent_today >= MOST_CODES_A_DAY:
            raise ValidationError(f"You have asked for {MOST_CODES_A_DAY} codes today. Try again tomorrow.")
        phone.number, phone.is_confirmed, phone.code_hash, phone.guesses = number, False, _hashed(code), 0
        phone.code_sent_at, phone.codes_sent_that_day = now, sent_today + 1
        phone.save()
    announcement = VoiceResponse()
    announcement.say(f"Your Voice Lab code is {', '.join(code)}.", loop=3)
    ring(account, number, str(announcement), time_limit=60)


def confirm_number(workspace: Workspace, user: User, code: str) -> None:
    pending = OperatorPhone.objects.filter(workspace=workspace, user=user, code_sent_at__gt=timezone.now() - CODE_LIFE)
    if not pending.filter(guesses__lt=MOST_GUESSES).update(guesses=F("guesses") + 1):
        raise ValidationError("That code has expired or was tried too often. Ask for a new one.")
    if not pending.filter(code_hash=_hashed("".join(code.split()))).update(is_confirmed=True, code_hash=""):
        raise ValidationError("That is not the code that was read out.")


def call_my_phone(workspace: Workspace, user: User, draft: Draft | None, before_dialling: BeforeDialling) -> Call:
    account = account_of(workspace.pk)
    phone = OperatorPhone.objects.filter(workspace=workspace, user=user, is_confirmed=True).first()
    if phone is None:
        raise ValidationError("Confirm your number first.")
    status_url = public_url(reverse("phone:status"))
    snapshot = take_snapshot(workspace, draft=draft)
    before_dialling(Caveats.of(workspace.pk, snapshot, Call.Source.PHONE))
    call = open_call(
        workspace,
        snapshot,
        source=Call.Source.PHONE,
        status=Call.Status.QUEUED,
        lease=CONNECT_WITHIN,
        is_test=True,
        label=f"My phone · {draft.name}" if draft else "My phone",
        draft=draft,
        placed_by=user,
    )
    try:
        call_sid = ring(account, phone.number, connecting_twiml(call), status_callback=status_url)
    except ValidationError as error:
        finish_call(call, Call.Status.FAILED, failure=" ".join(error.messages))
        raise
    Call.objects.filter(pk=call.pk).update(import_key=call_key(call_sid))
    return call
