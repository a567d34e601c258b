"""Brings in one call that is due. The platform is asked for it as it is now, so the order of webhooks cannot matter."""

import json
import logging
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from calls.hosted.platforms import APIS
from calls.hosted.platforms.documents import Document
from calls.hosted.platforms.faults import NoConnection, NotOnPlatform, PlatformFault, Throttled
from calls.models import Call
from reviews.arrivals.alerts import note_failure, note_lost_calls
from reviews.arrivals.collecting import Collector
from reviews.arrivals.models import Arrival
from reviews.arrivals.scheduling import free_accounts
from reviews.ingest.earlier_imports import export_key
from reviews.ingest.importers import Export, UnreadableExport
from reviews.ingest.importers.export import EmptyExport
from reviews.ingest.importing import import_source
from reviews.ingest.sources import Source, fullness
from reviews.ingest.unpacking import Scratch
from reviews.lifecycle.backlog import hurry_review
from reviews.listening import UnreadableAudio
from voicelab.runtime.leases import expired, lease

logger = logging.getLogger(__name__)

LEASE = timedelta(minutes=10)
# The wait doubles each time, so these span about 20 minutes, and about two days.
FIRST_WAIT = timedelta(seconds=5)
ATTEMPTS_FOR_WHAT_IS_MISSING, MOST_ATTEMPTS = 9, 16


@dataclass(frozen=True)
class _Result:
    is_stored: bool = False
    problem: str = ""
    # How many attempts in all the problem deserves.
    attempts: int = 0


def fetch_now(arrival_id: int) -> None:
    """After a webhook. What fails here is left to the pull, which also raises the alert."""
    due = Arrival.objects.filter(pk=arrival_id, account__brings_calls=True)
    paused = Q(account__failing_since__isnull=False, account__lease_until__gt=timezone.now())
    if arrival := due.exclude(paused).select_related("account__workspace").first():
        account = arrival.account
        try:
            with APIS[account.platform](account.api_key, account.address) as api:
                fetch(Collector(api), arrival_id)
        except NoConnection as fault:
            logger.warning("Call %s is left to the next pull. %s", arrival.key, fault)
            if isinstance(fault, Throttled):
                pause = timedelta(seconds=fault.retry_after_s)
                if lease(free_accounts().filter(pk=account.pk), pause):
                    note_failure(account, str(fault), needs_person=False)


def fetch(collector: Collector, arrival_id: int) -> None:
    """Does nothing unless it is due and nobody else has it. NoConnection is raised, and costs it no attempt."""
    row = Arrival.objects.filter(pk=arrival_id)
    held_until = lease(expired(row), LEASE, is_claimed=True, attempts=F("attempts") + 1)
    arrival = row.select_related("account__workspace").first() if held_until else None
    if arrival is None:
        return
    held = row.filter(lease_until=held_until)
    try:
        result = _bring(collector, arrival) if arrival.attempts <= MOST_ATTEMPTS else _Result(problem=arrival.problem)
    except NoConnection:
        lease(held, timedelta(), is_claimed=False, attempts=F("attempts") - 1)
        raise
    except NotOnPlatform as fault:
        result = _Result(problem=str(fault), attempts=ATTEMPTS_FOR_WHAT_IS_MISSING)
    except PlatformFault as fault:
        result = _Result(problem=str(fault), attempts=MOST_ATTEMPTS)
    except Exception:
        # One odd call must not hold up the rest.
        logger.exception("Call %s could not be stored.", arrival.key)
        result = _Result(problem="It could not be stored; the worker's log says why.", attempts=MOST_ATTEMPTS)
    noted = {"is_claimed": False, "is_stored": result.is_stored or arrival.is_stored, "problem": result.problem}
    unchanged = held.filter(webhooks=arrival.webhooks)
    if arrival.attempts < result.attempts:
        lease(unchanged, FIRST_WAIT * 2 ** (arrival.attempts - 1), **noted)
    elif unchanged.update(lease_until=None, told="", **noted) and result.problem and not noted["is_stored"]:
        note_lost_calls(arrival.account)
    # Still held only if a webhook came meanwhile.
    lease(held, timedelta(), attempts=0, **noted)


def _bring(collector: Collector, arrival: Arrival) -> _Result:
    api, told = collector.api, json.loads(arrival.told or "{}")
    try:
        call = api.call(arrival.key)
    except NotOnPlatform:
        if not told:
            raise
        call = None
    if any(api.is_test_call(known) for known in (call, told, told.get("call")) if known):
        return _Result()
    is_finished = call is not None and api.is_finished(call)
    if not (is_finished or told):
        return _Result(problem="It has not ended.", attempts=MOST_ATTEMPTS)
    export = _fullest(collector, [known for known in (call if is_finished else None, told) if known])
    if export is None:
        # Nothing was said in it, or its words are still to come.
        return _Result(attempts=2)
    workspace = arrival.account.workspace
    same = Call.objects.filter(workspace=workspace, intake__workspace=workspace, intake__export_key=export_key(export))
    has_recording = list(same.values_list("recording", flat=True))
    if arrival.is_stored and not has_recording:
        # Somebody has deleted it, and it is not brought back.
        return _Result()
    label, result = f"{api.platform.name} {arrival.key}", _Result(is_stored=True)
    with Scratch() as scratch:
        try:
            if call is None:
                raise NotOnPlatform(f"{api.platform.name} has no recording of it.")
            audio = () if any(has_recording) else (collector.recording(call, scratch),)
            imported = import_source(workspace, Source(label, audio, export))
        except NoConnection:
            raise
        except (PlatformFault, UnreadableAudio) as fault:
            imported = import_source(workspace, Source(label, export=export))
            is_missing = isinstance(fault, NotOnPlatform | UnreadableAudio)
            result = _Result(True, str(fault), ATTEMPTS_FOR_WHAT_IS_MISSING if is_missing else MOST_ATTEMPTS)
    if arrival.webhooks:
        hurry_review(imported.id)
    return result if is_finished or result.problem else _Result(is_stored=True, attempts=MOST_ATTEMPTS)


def _fullest(collector: Collector, documents: list[Document]) -> Export | None:
    """None if nobody spoke and nothing went wrong."""
    exports, refusal = [], ""
    for document in documents:
        try:
            exports.append(collector.export(document))
        except EmptyExport:
            continue
        except UnreadableExport as error:
            refusal = f"It cannot be read: {error}."
    if refusal and not exports:
        raise PlatformFault(refusal)
    return max(exports, key=lambda export: fullness(export.events), default=None)
