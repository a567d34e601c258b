"""Finds the call that a file belongs to, if some of that call was imported before."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from calls.models import Call
from calls.record.events import AgentSaid, CallerSaid, Ended
from reviews.ingest.importers import Export
from reviews.ingest.sources import LONGEST_ID, SHORTEST_ID, WORD, Source, ids_in
from reviews.ingest.stored_audio import audio_digest
from reviews.models import Intake
from voicelab.workspaces.models import Workspace

# Two exports of one call may give the time of dialling or of answering, by a clock that is not ours.
SAME_START_WITHIN = timedelta(minutes=10)
# Well within every database's limit on a query's parameters, and more than any real name gives.
MOST_IDS_IN_A_NAME = 900


def import_key(source: Source) -> str:
    """The same files give the same key, so that two requests which race make one call."""
    if source.audio:
        return _key(audio_digest(source.audio) + (b"left" if len(source.audio) == 1 else b""))
    events = [event.model_dump(mode="json") for event in source.events]
    identity = source.export and (source.export.call_id, str(source.export.started_at))
    return _key(json.dumps([identity, events]).encode())


def export_key(export: Export) -> str:
    """By its platform's id for the call. One too short to be trusted alone goes with what was said and when."""
    if SHORTEST_ID <= len(export.call_id) <= LONGEST_ID:
        return _id_key(export.call_id)
    return _words_key(export) + export.call_id[-SHORTEST_ID:]


def start_of(export: Export | None) -> datetime | None:
    start = export.started_at if export else None
    return start if start and start < timezone.now() + SAME_START_WITHIN else None


class EarlierImports:
    """Made for one batch. Each look-up uses an index, except one pass over the names of recordings with no export."""

    def __init__(self, workspace: Workspace, batch: Sequence[Source]) -> None:
        self._calls = Call.objects.filter(workspace=workspace).order_by()
        self._intakes = Intake.objects.filter(workspace=workspace).order_by()
        self._lone_ids = {source.export.call_id for source in batch if source.export and not source.audio}

    def find(self, source: Source, key: str) -> tuple[Call | None, Call | None]:
        """The call that has its recording, and the one that was made from its export alone."""
        recorded = self._with_key(key) or self._swapped_on_import(source, key) if source.audio else None
        if source.export is None:
            return recorded, None if recorded else self._export_named_in(source.label)
        exported = self._of_export(source.export)
        if not source.audio:
            recorded = next((call for call in exported if call.recording), None) or self._named_after(source.export)
        alone = next((call for call in exported if not call.recording), None)
        return recorded, alone or (None if source.audio or exported else self._with_key(key))

    def is_of_another_call(self, key: str, export: Export) -> bool:
        others = self._calls.filter(import_key=key, intake__export_key__startswith=_id_key(""))
        return others.exclude(intake__export_key=export_key(export)).exists()

    def _with_key(self, key: str) -> Call | None:
        return next(iter(self._calls.filter(import_key=key)), None)

    def _swapped_on_import(self, source: Source, key: str) -> Call | None:
        """Version 0.1 gave a file another key when the caller was on the right, and noted that nowhere else."""
        call = self._with_key(_key(audio_digest(source.audio) + b"right")) if len(source.audio) == 1 else None
        if call is not None:
            with transaction.atomic():
                self._calls.filter(pk=call.pk).update(import_key=key)
                unchanged = self._intakes.filter(call=call, is_swapped=False, caller_channel="left")
                if not unchanged.update(is_swapped=True, caller_channel="right"):
                    self._intakes.filter(call=call, is_swapped=True).update(is_swapped=False, caller_channel="left")
        return call

    def _of_export(self, export: Export) -> list[Call]:
        """Calls imported by version 0.1 are known only by their words, since it kept no ids."""
        intakes = self._intakes
        if start := start_of(export):
            earliest, latest = start - SAME_START_WITHIN, start + SAME_START_WITHIN
            start_unknown = Q(start_is_known=False, call__created_at__gt=earliest)
            intakes = intakes.filter(start_unknown | Q(call__started_at__range=(earliest, latest)))
        key, words_key = export_key(export), _words_key(export)
        found = _calls_of(intakes.filter(export_key=key))
        return found or (_calls_of(intakes.filter(export_key=words_key))[:1] if key != words_key else [])

    def _export_named_in(self, label: str) -> Call | None:
        keys = list(map(_id_key, ids_in(label)[:MOST_IDS_IN_A_NAME]))
        waiting = dict(self._intakes.filter(export_key__in=keys, call__recording="").values_list("export_key", "pk"))
        return next((self._calls.filter(pk=waiting[key]).first() for key in keys if key in waiting), None)

    def _named_after(self, export: Export) -> Call | None:
        call_id = self._unexplained.pop(export.call_id, None)
        return self._calls.filter(pk=call_id).first() if call_id else None

    @cached_property
    def _unexplained(self) -> dict[str, str]:
        """The stored recordings with no export, by the call id in their name."""
        telling = {max(WORD.findall(call_id), key=len, default="") for call_id in self._lone_ids}
        rows = self._intakes.filter(export_key="", call__source=Call.Source.IMPORT).values_list("pk", "call__label")
        found = {}
        for pk, label in rows.iterator():
            if not telling.isdisjoint(WORD.findall(label)):
                found[next((run for run in ids_in(label) if run in self._lone_ids), "")] = str(pk)
        found.pop("", None)
        return found


def _calls_of(intakes: QuerySet[Intake]) -> list[Call]:
    """One call may have been imported in several recordings, but not in many."""
    return [intake.call for intake in intakes.select_related("call")[:10]]


def _key(content: bytes) -> str:
    return f"import:{hashlib.sha256(content).hexdigest()}"


def _id_key(call_id: str) -> str:
    return f"id:{call_id}"


def _words_key(export: Export) -> str:
    """The migration that made the first intakes works out the same."""
    lines = [
        (event.at_s, event.reason if isinstance(event, Ended) else event.text)
        for event in export.events
        if isinstance(event, CallerSaid | AgentSaid | Ended)
    ]
    spoken = [[float(at_s), text] for at_s, text in lines if text != "..."]
    return f"words:{hashlib.sha256(json.dumps([export.snapshot.platform, spoken]).encode()).hexdigest()}"
