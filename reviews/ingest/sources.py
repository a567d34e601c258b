"""Sorts a batch of files into calls: a recording, a pair of tracks, an export, or an export with its audio."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from calls.record.events import AgentSaid, CallerSaid, Event, PlatformReported, ReplyTimed
from calls.record.snapshot import Snapshot
from reviews.ingest.unpacking import NamedFile
from reviews.listening import UnreadableAudio

if TYPE_CHECKING:
    from reviews.ingest.importers import Export

_CALLER_WORDS, _VOICE_WORDS = "caller|customer|user", "voice|agent|assistant|bot"
# These say what a file is, and not which call it is of.
_KIND_WORDS = (
    "recording|audio|stereo|mono|mixed|combined|multi_?channel"
    "|call|conversation|session|export|transcript|report|metadata|details"
)
_ENDING = r"(?:(?:^|[\s._-]+)(?:{}))+$"
SIDE_NAME = re.compile(rf"(?:(?P<call>.*?)[\s._-]+)?(?:(?P<caller>{_CALLER_WORDS})|{_VOICE_WORDS})", re.IGNORECASE)
KIND_ENDING = re.compile(_ENDING.format(_KIND_WORDS), re.IGNORECASE)
# Files of one folder whose names differ only in this may be one call. The Import page sends them together.
SAME_CALL_ENDING = _ENDING.format(f"{_KIND_WORDS}|{_CALLER_WORDS}|{_VOICE_WORDS}")
WORD = re.compile(r"[^\W_]+")
# A shorter id could turn up in a file's name by chance.
SHORTEST_ID, LONGEST_ID = 8, 100


@dataclass(frozen=True)
class Source:
    """One call."""

    label: str
    # Nothing, one file, or the caller's file and the agent's.
    audio: tuple[Path, ...] = ()
    export: "Export | None" = None

    @property
    def events(self) -> tuple[Event, ...]:
        return self.export.events if self.export else ()

    def snapshot(self, platform: str | None = None) -> Snapshot:
        return self.export.snapshot if self.export else Snapshot(platform=platform)

    def problem(self, error: UnreadableAudio) -> str:
        """With its folder, since every call's file may have one name."""
        return f"{self.label}: {error.cause}." if error.path == self.audio[0] else str(error)


@dataclass
class Batch:
    sources: list[Source] = field(default_factory=list)
    # Each names a file and the cause.
    problems: list[str] = field(default_factory=list)


def reply_starts_s(events: Sequence[Event]) -> list[float]:
    """A platform's transcript times are too rough to split the agent's turns by."""
    return [event.at_s for event in events if isinstance(event, ReplyTimed) and not event.reported_by]


def fullness(events: Sequence[Event]) -> tuple[bool, ...]:
    """Ranks the exports of one call, since webhooks come in any order and a platform may drop the words later."""
    accounts = [event for event in events if isinstance(event, PlatformReported)]
    return (
        any(isinstance(event, CallerSaid | AgentSaid) for event in events),
        any(account.ended_reason for account in accounts),
        any(isinstance(event, ReplyTimed) for event in events) or any(account.waits_ms for account in accounts),
        any(account.summary or account.evaluation for account in accounts),
    )


def ids_in(label: str) -> list[str]:
    """What could be a call id in a file's name or its folder's, the likeliest first.

    An id is a run of whole words: "call-0001" is not in "call-00012".
    """
    found = []
    for name in (Path(label).name[-255:], Path(label).parent.name[-255:]):
        words = list(WORD.finditer(name))
        runs = (name[first.start() : last.end()] for index, first in enumerate(words) for last in words[index:])
        found += sorted((run for run in runs if SHORTEST_ID <= len(run) <= LONGEST_ID), key=len, reverse=True)
    return found


def sort_files(names: Sequence[str | NamedFile], pairs: Sequence[Sequence[str]] = ()) -> Batch:
    """An export joins the audio that has its name or its call id. One lying beside its audio need not be listed."""
    files = list(dict.fromkeys(map(NamedFile.at, names)))
    batch = Batch()
    recordings = [
        *_recordings([file for file in files if not file.is_export]),
        *(_pair(list(map(NamedFile.at, pair))) for pair in pairs),
    ]
    exports = _Exports([file for file in files if file.is_export], batch.problems)
    for recording in recordings:
        if recording.first.is_in_place:
            exports.look_in(recording.first.path.parent)
    # The surer ways go first for every recording, so that a guess never takes another's export.
    matches = [exports.named(recording.stem) or exports.with_id_in(recording.first.name) for recording in recordings]
    claimed = {match.label for match in matches if match}
    for recording, match in zip(recordings, matches, strict=True):
        match = match or exports.named_like(recording.stem, claimed)
        batch.sources.append(replace(recording.source, export=match.export) if match else recording.source)
        exports.unclaimed.pop(match.label if match else "", None)
    batch.sources += exports.unclaimed.values()
    return batch


@dataclass(frozen=True)
class _AudioFiles:
    source: Source
    first: NamedFile
    # The path, less its suffix, that its export would have.
    stem: Path


class _Exports:
    def __init__(self, listed: Sequence[NamedFile], problems: list[str]) -> None:
        self._read = {Path(file.name): _exports_in(file, problems) for file in listed}
        self.unclaimed = {source.label: source for sources in self._read.values() for source in sources}
        fullest_last = sorted(self.unclaimed.values(), key=lambda source: fullness(source.events))
        self._by_id = {source.export.call_id: source for source in fullest_last if source.export}
        self._by_call: dict[tuple[Path, str], dict[Path, NamedFile]] = defaultdict(dict)
        self._looked_in: set[Path] = set()
        for file in listed:
            self._add(file)

    def look_in(self, folder: Path) -> None:
        """What is found there is read only if a recording's name calls for it."""
        if folder not in self._looked_in:
            self._looked_in.add(folder)
            with suppress(OSError, ValueError):
                for path in sorted(folder.glob("[!.]*.[jJ][sS][oO][nN]")):
                    self._add(NamedFile.at(path))

    def named(self, stem: Path) -> Source | None:
        alike = self._by_call.get(_call_of(stem), {}).values()
        return next(self._single_calls([file for file in alike if _stem(file.name) == stem]), None)

    def with_id_in(self, name: str) -> Source | None:
        return next(filter(None, map(self._by_id.get, ids_in(name))), None) if self._by_id else None

    def named_like(self, stem: Path, claimed: set[str]) -> Source | None:
        """As `recording.mp3` is to `call.json`, unless there is more than one such export."""
        alike = self._single_calls(list(self._by_call.get(_call_of(stem), {}).values()))
        free = [source for source in alike if source.label not in claimed]
        return free[0] if len(free) == 1 else None

    def _add(self, file: NamedFile) -> None:
        self._by_call[_call_of(_stem(file.name))].setdefault(Path(file.name), file)

    def _single_calls(self, files: Sequence[NamedFile]) -> Iterator[Source]:
        for file in files:
            if Path(file.name) not in self._read:
                self._read[Path(file.name)] = _exports_in(file, [])
            # The one readable item of a list is numbered, and need not be this recording's.
            yield from (source for source in self._read[Path(file.name)][:1] if source.label == file.name)


def _call_of(stem: Path) -> tuple[Path, str]:
    return stem.parent, KIND_ENDING.sub("", stem.name[-255:])


def _exports_in(file: NamedFile, problems: list[str]) -> list[Source]:
    # Deferred: most batches are audio alone, and the command is judged by how soon it starts.
    from reviews.ingest.importers import UnreadableExport, read_exports

    try:
        items = read_exports(file.path)
    except UnreadableExport as error:
        problems.append(f"{file.name}: {error}.")
        return []
    sources = []
    for number, item in enumerate(items, start=1):
        label = file.name if len(items) == 1 else f"{file.name}#{number}"
        if isinstance(item, UnreadableExport):
            problems.append(f"{label}: {item}.")
        else:
            sources.append(Source(label, export=item))
    return sources


def _stem(name: str) -> Path:
    path = Path(name)
    return path.parent / path.stem


def _pair(files: Sequence[NamedFile]) -> _AudioFiles:
    caller = files[0]
    side = SIDE_NAME.fullmatch(Path(caller.name).stem)
    stem = Path(caller.name).parent / (side["call"] or "recording") if side else _stem(caller.name)
    return _AudioFiles(Source(caller.name, tuple(file.path for file in files)), caller, stem)


def _recordings(files: Sequence[NamedFile]) -> Iterator[_AudioFiles]:
    groups: dict[object, list[tuple[bool, NamedFile]]] = defaultdict(list)
    for file in files:
        side = SIDE_NAME.fullmatch(Path(file.name).stem[-255:])
        groups[(Path(file.name).parent, side["call"]) if side else file].append((not (side and side["caller"]), file))
    for group in groups.values():
        # Two whole calls may be named like the two sides of one.
        if len(group) == len(sides := dict(group)) == 2 and all(is_mono(file.path) for file in sides.values()):
            yield _pair([sides[False], sides[True]])
        else:
            yield from (_AudioFiles(Source(file.name, (file.path,)), file, _stem(file.name)) for _, file in group)


def is_mono(path: Path) -> bool:
    from voicelab.audio.decoding import read_header  # Loads FFmpeg.

    try:
        return read_header(path).channels == 1
    except UnreadableAudio:
        return True
