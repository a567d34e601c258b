"""Turns uploaded files into calls that await their review, and adds to the calls that are already in."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction

from calls.hosted.accounts import hosted_agent
from calls.hosted.models import HOSTED_NAMES
from calls.hosted.platforms.base import is_id
from calls.models import Agent, Call
from calls.record.recordings import store_recording
from calls.record.records import append_events, events_of, finish_call, open_call
from reviews.ingest.earlier_imports import EarlierImports, export_key, import_key, start_of
from reviews.ingest.sources import Source, fullness, is_mono, sort_files
from reviews.ingest.stored_audio import Recording, as_recording
from reviews.ingest.unpacking import unpacked
from reviews.ingest.uploads import saved_uploads
from reviews.lifecycle import backlog
from reviews.listening import CallerChannel, UnreadableAudio
from reviews.models import Intake
from voicelab.terminal import printable
from voicelab.workspaces.models import Workspace


@dataclass(frozen=True)
class ImportOptions:
    caller_channel: CallerChannel = "auto"
    timing_only: bool = False
    platform: str | None = None


class Addition(StrEnum):
    """What an import did to a call that was already in."""

    RECORDING = "recording added"
    EXPORT = "export added"
    NEWER_EXPORT = "export replaced"
    MERGED = "two calls merged"
    SIDES = "sides set"
    WORDS = "transcription added"
    PLATFORM = "platform set"


@dataclass
class ImportedCall:
    id: UUID
    label: str
    url: str
    created: bool
    changes: list[Addition]


@dataclass
class Imported:
    calls: list[ImportedCall] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {"calls": list(map(vars, self.calls)), "problems": self.problems}


def import_uploads(
    workspace: Workspace,
    uploads: Sequence["UploadedFile[bytes]"],
    options: ImportOptions,
    user: User | None = None,
    paths: Sequence[str] = (),
) -> Imported:
    """A bad file is named among the problems, and the rest go on. A call imported twice is one call."""
    imported = Imported()
    with saved_uploads(uploads, paths) as saved, unpacked(saved, imported.problems) as files:
        batch = sort_files(files)
        imported.problems += batch.problems
        earlier = EarlierImports(workspace, batch.sources)
        for source in _without_repeats(batch.sources):
            try:
                imported.calls.append(_Import(workspace, source, options, user).run(earlier))
            except UnreadableAudio as error:
                imported.problems.append(source.problem(error))
    return imported


def import_source(workspace: Workspace, source: Source) -> ImportedCall:
    """One call that a platform handed over. Raises UnreadableAudio."""
    return _Import(workspace, source, ImportOptions(), None, is_known_by_id=True).run(EarlierImports(workspace, []))


def _without_repeats(sources: Sequence[Source]) -> list[Source]:
    """A log of webhooks holds a call more than once. Of its fullest exports, the last counts."""
    recorded = [source for source in sources if source.audio]
    exports = [(source, source.export) for source in sources if source.export]
    taken = {(export_key(export), export.started_at) for source, export in exports if source.audio}
    lone = [((export_key(export), export.started_at), source) for source, export in exports if not source.audio]
    alone = dict(lone) | dict(sorted(lone, key=lambda entry: fullness(entry[1].events)))
    return recorded + [source for identity, source in alone.items() if identity not in taken]


@dataclass
class _Import:
    workspace: Workspace
    source: Source
    options: ImportOptions
    user: User | None
    # Then the same audio under another id is another call, as two that hold only a greeting may be.
    is_known_by_id: bool = False

    def run(self, earlier: EarlierImports) -> ImportedCall:
        key = import_key(self.source)
        if self.is_known_by_id and self.source.export and earlier.is_of_another_call(key, self.source.export):
            key = import_key(replace(self.source, audio=()))
        try:
            return self._attempt(earlier, key)
        except (IntegrityError, Call.DoesNotExist):
            # Another request stored or deleted the same call meanwhile.
            return self._attempt(earlier, key)

    def _attempt(self, earlier: EarlierImports, key: str) -> ImportedCall:
        recorded, exported = earlier.find(self.source, key)
        is_new_audio = self.source.audio and recorded is None
        stored = as_recording(self.source.audio, self.options.caller_channel) if is_new_audio else nullcontext()
        # One transaction, so that an import that fails half-way leaves nothing to be taken for a duplicate.
        with stored as recording, transaction.atomic():
            if found := recorded or exported:
                call = Call.objects.select_for_update(no_key=True).get(pk=found.pk)
                changes = self._add_to(call, key, recording, twin=recorded and exported)
            else:
                call, changes = self._create(key, recording), []
        return ImportedCall(call.pk, str(call), call.get_absolute_url(), found is None, changes)

    @property
    def _label(self) -> str:
        return printable(self.source.label)[-255:]

    def _agent(self) -> Agent | None:
        export = self.source.export
        if export is None or export.snapshot.platform not in HOSTED_NAMES or not is_id(export.agent_id):
            return None
        return hosted_agent(self.workspace.pk, export.snapshot.platform, export.agent_id, export.agent_name)

    def _create(self, key: str, recording: Recording | None) -> Call:
        export = self.source.export
        fields: dict[str, Any] = {"import_key": key, "label": self._label, "placed_by": self.user}
        if start := start_of(export):
            fields["started_at"] = start
        snapshot = self.source.snapshot(self.options.platform).model_copy(update={"targets": self.workspace.targets})
        if agent := self._agent():
            snapshot = snapshot.model_copy(update={"agent": agent.name})
        fields |= {"agent": agent, "agent_version": snapshot.agent_version or ""}
        call = open_call(self.workspace, snapshot, source=Call.Source.IMPORT, **fields)
        append_events(call, self.source.events)
        Intake.objects.create(
            workspace=self.workspace,
            call=call,
            export_key=export_key(export) if export else "",
            start_is_known=start is not None,
            timing_only=self.options.timing_only,
            **(recording.origin if recording else {}),
        )
        backlog.owe_review(call)
        duration_s = recording.duration_s if recording else export.duration_s if export else 0.0
        finish_call(call, recording=recording.file if recording else None, duration_s=duration_s)
        return call

    def _add_to(self, call: Call, key: str, recording: Recording | None, twin: Call | None) -> list[Addition]:
        intake = Intake.objects.get(call=call)
        changes = [] if self._has_fuller_export(call) else list(self._add_export(call, intake))
        if twin and not self._has_fuller_export(twin):
            twin.delete()
            changes.append(Addition.MERGED)
        if recording:
            self._add_recording(call, intake, key, recording)
            changes.append(Addition.RECORDING)
        elif self.source.audio:
            changes += self._add_options(call, intake)
        intake.save()
        if changes:
            # An export's account of who spoke when may settle the sides.
            hear_again = intake.caller_channel == "auto" or bool({Addition.SIDES, Addition.WORDS} & {*changes})
            backlog.replace_review(call, hear_again=hear_again, can_wait=True)
        return changes

    def _has_fuller_export(self, call: Call) -> bool:
        return fullness(events_of(call)) > fullness(self.source.events)

    def _add_export(self, call: Call, intake: Intake) -> Iterator[Addition]:
        if (export := self.source.export) is None:
            return
        had_export, intake.export_key = bool(intake.export_key), export_key(export)
        intake.start_is_known |= start_of(export) is not None
        stored, started_at = call.read_snapshot(), start_of(export) or call.started_at
        agent = call.agent or self._agent()
        kept = {"targets": stored.targets, "agent": stored.agent or (agent.name if agent else None)}
        kept["agent_version"] = export.snapshot.agent_version or stored.agent_version
        snapshot = export.snapshot.model_copy(update=kept)
        if (snapshot, started_at, list(export.events)) == (stored, call.started_at, events_of(call)):
            return
        row = Call.objects.filter(pk=call.pk)
        row.restate_imports(snapshot)
        row.update(agent=agent, agent_version=snapshot.agent_version or "")
        row.update(started_at=started_at, duration_s=call.duration_s if call.recording else export.duration_s)
        call.events.all().delete()
        append_events(call, export.events)
        yield Addition.NEWER_EXPORT if had_export else Addition.EXPORT

    def _add_recording(self, call: Call, intake: Intake, key: str, recording: Recording) -> None:
        if call.recording:
            raise IntegrityError("Another request gave the call its recording first.")
        row, call.label = Call.objects.filter(pk=call.pk), self._label
        row.update(import_key=key, label=call.label, duration_s=recording.duration_s)
        row.update(recording=store_recording(call, recording.file))
        vars(intake).update(recording.origin, timing_only=self.options.timing_only)

    def _add_options(self, call: Call, intake: Intake) -> Iterator[Addition]:
        """An option left at its default asks for nothing, so it undoes no earlier choice and removes no words."""
        side, audio = self.options.caller_channel, self.source.audio
        applies = len(audio) == 1 and not (side in ("left", "right") and is_mono(audio[0]))
        if side not in ("auto", intake.caller_channel) and applies:
            intake.caller_channel = side
            yield Addition.SIDES
        if intake.timing_only and not self.options.timing_only:
            intake.timing_only = False
            yield Addition.WORDS
        snapshot = call.read_snapshot()
        if self.options.platform not in (None, snapshot.platform) and not intake.export_key:
            named = snapshot.model_copy(update={"platform": self.options.platform})
            Call.objects.filter(pk=call.pk).restate_imports(named)
            yield Addition.PLATFORM
