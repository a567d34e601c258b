"""Tries each service that a workspace is set up to use, the way that a call would."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from calls.engines.base import CallFault
from calls.holding import ENGINES
from calls.phone.models import TwilioAccount
from calls.phone.twilio_api import check_account, public_url
from calls.turns.chat.speaker import try_speaker_check
from calls.turns.models import SpeakerCheck
from calls.vendors.models import VendorAccount
from rerank.dialects import ROLES
from rerank.server_setup import try_connection
from rerank.servers import endpoints_for
from voicelab import health
from voicelab.profiles.models import Workspace

VENDOR_TIMEOUT_S = 30


@dataclass(frozen=True)
class Checkup:
    service: str
    ok: bool
    detail: str = ""


def check_lab() -> Iterator[Checkup]:
    for name in health.CHECKS:
        yield Checkup(name.replace("_", " "), health.passes(name))
    try:
        default_storage.delete(default_storage.save("doctor-probe", ContentFile(b"probe")))
    except Exception as error:  # Each storage backend raises its own kind.
        yield Checkup("storage", False, f"A file could not be written and deleted: {error}")
    else:
        yield Checkup("storage", True)


def check_workspace(workspace: Workspace) -> Iterator[Checkup]:
    endpoints = endpoints_for(workspace.pk)
    for role in ROLES:
        result = try_connection(getattr(endpoints, role), role)
        yield Checkup(f"{workspace}: {role}", result.ok, result.message)
    for check in SpeakerCheck.objects.filter(workspace=workspace):
        problem = asyncio.run(try_speaker_check(check))
        yield Checkup(f"{workspace}: speaker check", problem is None, problem or "It answered about a silent take.")
    for account in VendorAccount.objects.filter(workspace=workspace):
        yield Checkup(f"{workspace}: {account}", *_try_vendor(account))
    for twilio in TwilioAccount.objects.filter(workspace=workspace):
        yield Checkup(f"{workspace}: Twilio", *_try_twilio(twilio))


def _try_vendor(account: VendorAccount) -> tuple[bool, str]:
    if not account.api_key:
        return False, "Its key cannot be read. Enter it again."
    engine = import_module(ENGINES[account.vendor].rpartition(".")[0])
    try:
        asyncio.run(asyncio.wait_for(engine.check(account), VENDOR_TIMEOUT_S))
    except CallFault as fault:
        return False, str(fault)
    except TimeoutError:
        return False, f"It did not set up a session within {VENDOR_TIMEOUT_S} s."
    return True, f"It set up a session with {account.model} and the voice {account.voice}. No audio was sent."


def _try_twilio(account: TwilioAccount) -> tuple[bool, str]:
    try:
        public_url("/")
        status = check_account(account)
    except ValidationError as error:
        return False, " ".join(error.messages)
    return status == "active", f"The account is {status}. Whether Twilio can reach {settings.PUBLIC_URL} was not tried."
