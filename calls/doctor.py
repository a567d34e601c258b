"""Tries each service that a workspace is set up to use, the way that a call would."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from calls.assistant.chat.speaker import try_speaker_check
from calls.assistant.models import SpeakerCheck
from calls.engines.base import CallFault
from calls.phone.models import TwilioAccount
from calls.phone.twilio_api import check_account, public_url
from calls.session.holding import ENGINES
from calls.vendors.models import VendorAccount
from rerank.servers import try_role
from voicelab.inference.dialects import ROLES
from voicelab.web import health
from voicelab.web.admin.connection_test import ConnectionTest
from voicelab.workspaces.models import Workspace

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
    tests = [(role, partial(try_role, workspace.pk, role)) for role in ROLES]
    tests += [("speaker check", partial(try_speaker, row)) for row in SpeakerCheck.objects.filter(workspace=workspace)]
    tests += [(str(row), partial(try_vendor, row)) for row in VendorAccount.objects.filter(workspace=workspace)]
    tests += [("Twilio", partial(try_twilio, row)) for row in TwilioAccount.objects.filter(workspace=workspace)]
    for service, run in tests:
        result = run()
        yield Checkup(f"{workspace}: {service}", result.ok, result.message)


def try_speaker(check: SpeakerCheck) -> ConnectionTest:
    problem = asyncio.run(try_speaker_check(check))
    return ConnectionTest(problem is None, problem or "It answered about a silent take.")


def try_vendor(account: VendorAccount) -> ConnectionTest:
    if not account.api_key:
        return ConnectionTest(False, "Its key cannot be read. Enter it again.")
    engine = import_module(ENGINES[account.vendor].rpartition(".")[0])
    try:
        asyncio.run(asyncio.wait_for(engine.check(account), VENDOR_TIMEOUT_S))
    except CallFault as fault:
        return ConnectionTest(False, str(fault))
    except TimeoutError:
        return ConnectionTest(False, f"It did not set up a session within {VENDOR_TIMEOUT_S} s.")
    return ConnectionTest(
        True, f"It set up a session with {account.model} and the agent {account.voice}. No audio was sent."
    )


def try_twilio(account: TwilioAccount) -> ConnectionTest:
    try:
        public_url("/")
        status = check_account(account)
    except ValidationError as error:
        return ConnectionTest(False, " ".join(error.messages))
    return ConnectionTest(
        status == "active", f"The account is {status}. Whether Twilio can reach {settings.PUBLIC_URL} was not tried."
    )
