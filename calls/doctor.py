"""Tries each service that a workspace is set up to use, the way that a call would."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from calls.assistant.admin import try_speaker
from calls.assistant.models import SpeakerCheck
from calls.assistant.turn.tools import HANG_UP, SEARCH
from calls.engines.base import CallFault
from calls.phone.admin import try_twilio
from calls.phone.models import TwilioAccount
from calls.record.snapshot import Setting, Snapshot
from calls.session.holding import ENGINES
from calls.vendors.models import VendorAccount
from rerank.servers import try_role
from voicelab.audio.pcm import samples
from voicelab.inference.dialects import ROLES
from voicelab.inference.trials import spoken_question
from voicelab.profiles.briefs.brief import build_brief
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


def try_vendor(account: VendorAccount) -> ConnectionTest:
    if not account.api_key:
        return ConnectionTest(False, "Its key cannot be read. Enter it again.")
    engine = import_module(ENGINES[account.vendor].rpartition(".")[0])
    snapshot = _trial_snapshot(account)
    # With the silence that ends the turn.
    question = np.pad(spoken_question(), (0, samples(float(snapshot.value("end_silence_ms") or 0) / 1000 + 1)))
    turn = engine.try_turn(account, snapshot, [SEARCH.declaration, HANG_UP.declaration], question)
    try:
        asyncio.run(asyncio.wait_for(turn, VENDOR_TIMEOUT_S))
    except CallFault as fault:
        return ConnectionTest(False, str(fault))
    except TimeoutError:
        return ConnectionTest(False, f"It did not answer a spoken question within {VENDOR_TIMEOUT_S} s.")
    return ConnectionTest(True, f"{account.model} heard a question and answered it in the voice {account.voice}.")


def _trial_snapshot(account: VendorAccount) -> Snapshot:
    """The workspace's live settings, with the names of an account that may not be saved yet."""
    brief = build_brief(account.workspace, overrides={"engine": account.vendor})
    return Snapshot(
        settings={key: Setting(value=item.value, source=item.source) for key, item in brief.settings.items()},
        instructions=brief.instructions.text,
        models={"chat": account.model, "voice": account.voice, "transcription": account.transcription_model},
    )
