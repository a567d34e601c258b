"""Turns uploaded files into calls that await their review."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction

from calls.models import Call
from calls.records import append_events, finish_call, open_call
from reviews.backlog import owe_review
from reviews.listening import CallerChannel, Paths, UnreadableAudio
from reviews.listening.pipeline import read_tracks
from reviews.sources import Source, sort_files
from voicelab.profiles.models import Workspace
from voicelab.terminal import printable

WRITE_SAMPLES = 1 << 20


@dataclass(frozen=True)
class ImportOptions:
    caller_channel: CallerChannel = "left"
    timing_only: bool = False
    platform: str | None = None


@dataclass
class Imported:
    # Each call, and whether it is new.
    calls: list[tuple[Call, bool]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        calls = [
            {"id": call.pk, "label": str(call), "url": call.get_absolute_url(), "created": created}
            for call, created in self.calls
        ]
        return {"calls": calls, "problems": self.problems}


def import_uploads(
    workspace: Workspace, uploads: Sequence["UploadedFile[bytes]"], options: ImportOptions, user: User | None = None
) -> Imported:
    """A bad file is named among the problems, and the rest go on. A file imported twice is one call."""
    imported = Imported()
    with saved_uploads(uploads) as (folder, paths):
        batch = sort_files([str(path) for path in paths])
        problems = batch.problems
        for source in batch.sources:
            try:
                imported.calls.append(_import(workspace, source, options, user))
            except UnreadableAudio as error:
                problems.append(str(error))
        imported.problems = [problem.replace(f"{folder}/", "") for problem in problems]
    return imported


@contextmanager
def saved_uploads(uploads: Sequence["UploadedFile[bytes]"]) -> Iterator[tuple[Path, list[Path]]]:
    """The uploads as files of one folder, under their own names, by which tracks and exports find each other."""
    with tempfile.TemporaryDirectory(prefix="voicelab-") as name:
        folder, paths = Path(name), []
        for number, upload in enumerate(uploads, start=1):
            # Django has stripped any folders from the name, but counts its length in characters rather than bytes.
            path = folder / Path(upload.name or "upload").name.encode()[-200:].decode(errors="ignore")
            while path.exists():
                path = path.with_stem(f"{path.stem} ({number})")
            if hasattr(upload, "temporary_file_path"):
                path.symlink_to(upload.temporary_file_path())
            else:
                path.write_bytes(upload.read())
            paths.append(path)
        yield folder, paths


@contextmanager
def as_recording(paths: Paths, caller_channel: CallerChannel) -> Iterator[tuple["File[bytes]", float]]:
    """One FLAC with the caller on the left, and its length. It holds what a review hears, and browsers play it."""
    import soundfile  # Loads libsndfile.

    tracks = read_tracks(paths, caller_channel)
    with tempfile.TemporaryFile() as file:
        with soundfile.SoundFile(file, "w", tracks[0].rate, len(tracks), "PCM_16", format="FLAC") as flac:
            for start in range(0, len(tracks[0].samples), WRITE_SAMPLES):
                flac.write(np.stack([track.samples[start : start + WRITE_SAMPLES] for track in tracks], axis=1))
        duration_s = tracks[0].duration_s
        del tracks
        file.seek(0)
        yield File(file, "call.flac"), duration_s


def _import(workspace: Workspace, source: Source, options: ImportOptions, user: User | None) -> tuple[Call, bool]:
    key = _import_key(source, options)
    earlier = Call.objects.filter(workspace=workspace, import_key=key)
    if call := earlier.first():
        return call, False
    snapshot = source.snapshot(options.platform).model_copy(update={"targets": workspace.targets})
    label = printable(Path(source.label).name)[:255]
    with ExitStack() as stack:
        recording, duration_s = None, source.export.duration_s if source.export else 0.0
        if source.audio:
            recording, duration_s = stack.enter_context(as_recording(source.audio, options.caller_channel))
        try:
            # One transaction, so that an import that fails half-way leaves nothing to be taken for a duplicate.
            with transaction.atomic():
                started = {"started_at": source.export.started_at} if source.export and source.export.started_at else {}
                call = open_call(
                    workspace,
                    snapshot,
                    source=Call.Source.IMPORT,
                    import_key=key,
                    label=label,
                    placed_by=user,
                    **started,
                )
                append_events(call, source.events)
                owe_review(call, timing_only=options.timing_only)
                finish_call(call, recording=recording, duration_s=duration_s)
        except IntegrityError:
            return earlier.get(), False
    return call, True


def _import_key(source: Source, options: ImportOptions) -> str:
    """The audio identifies a call. Reading it with the channels swapped is how a wrong import is put right."""
    digest = hashlib.sha256()
    for path in source.audio:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    if len(source.audio) == 1:
        digest.update(options.caller_channel.encode())
    elif not source.audio and source.export:
        events = [event.model_dump(mode="json") for event in source.events]
        digest.update(json.dumps([source.export.call_id, events]).encode())
    return f"import:{digest.hexdigest()}"
