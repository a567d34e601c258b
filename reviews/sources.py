"""Sorts a batch of files into calls: a recording, a pair of tracks, an export, or an export with its audio."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from calls.events import Event, ReplyTimed
from calls.snapshot import Snapshot
from reviews.listening import UnreadableAudio
from reviews.listening.pipeline import read_tracks

if TYPE_CHECKING:
    from reviews.importers import Export

EXPORT_SUFFIXES = (".json", ".jsonl", ".ndjson")
SIDE_NAME = re.compile(
    r"(?:(?P<call>.*?)[\s._-]+)?(?:(?P<caller>caller|customer|user)|voice|agent|assistant|bot)", re.IGNORECASE
)
# A shorter id could turn up in a file's name by chance.
SHORTEST_ID = 8


@dataclass(frozen=True)
class Source:
    """One call."""

    label: str
    # Nothing, one file, or the caller's file and the voice's.
    audio: tuple[Path, ...] = ()
    export: "Export | None" = None

    @property
    def events(self) -> tuple[Event, ...]:
        return self.export.events if self.export else ()

    def snapshot(self, platform: str | None = None) -> Snapshot:
        return self.export.snapshot if self.export else Snapshot(platform=platform)


@dataclass
class Batch:
    sources: list[Source] = field(default_factory=list)
    # Each names a file and the cause.
    problems: list[str] = field(default_factory=list)


def reply_starts_s(events: Sequence[Event]) -> list[float]:
    """A platform's transcript times are too rough to split the voice's turns by."""
    return [event.at_s for event in events if isinstance(event, ReplyTimed) and not event.reported_by]


def sort_files(names: Sequence[str], pairs: Sequence[Sequence[str]] = ()) -> Batch:
    """An export joins the audio that has its name or its call id. One lying beside its audio need not be listed."""
    names = list(dict.fromkeys(names))
    batch = Batch()
    recordings = [*_recordings([name for name in names if not _is_export(name)]), *map(_pair, pairs)]
    listed = {Path(name): _exports(name, batch.problems) for name in names if _is_export(name)}
    by_stem = {path.with_suffix(""): path for path in reversed(listed)}
    unclaimed = {source.label: source for sources in listed.values() for source in sources}
    for recording, stem in recordings:
        path = by_stem.get(stem, Path(f"{stem}.json"))
        beside = listed[path] if path in listed else _exports(str(path), []) if path.is_file() else []
        # The one readable item of a list is numbered, and need not be this recording's.
        is_whole_file = len(beside) == 1 and Path(beside[0].label) == path
        match = beside[0] if is_whole_file else _named_in(stem.name, unclaimed.values())
        if match:
            unclaimed.pop(match.label, None)
        batch.sources.append(replace(recording, export=match.export) if match else recording)
    batch.sources += unclaimed.values()
    return batch


def _is_export(name: str) -> bool:
    return name.lower().endswith(EXPORT_SUFFIXES)


def _named_in(stem: str, sources: Iterable[Source]) -> Source | None:
    """The export whose call id is in a file's name, whole: "call-0001" is not in "call-00012"."""
    for source in sources:
        call_id = source.export.call_id if source.export else ""
        if call_id in stem and len(call_id) >= SHORTEST_ID and re.search(rf"(?<!\d){re.escape(call_id)}(?!\d)", stem):
            return source
    return None


def _exports(name: str, problems: list[str]) -> list[Source]:
    # Deferred: most batches are audio alone, and the command is judged by how soon it starts.
    from reviews.importers import UnreadableExport, read_exports

    try:
        items = read_exports(Path(name))
    except UnreadableExport as error:
        problems.append(f"{name}: {error}.")
        return []
    sources = []
    for number, item in enumerate(items, start=1):
        label = name if len(items) == 1 else f"{name}#{number}"
        if isinstance(item, UnreadableExport):
            problems.append(f"{label}: {item}.")
        else:
            sources.append(Source(label, export=item))
    return sources


def _stem(name: str) -> Path:
    path = Path(name)
    return path.parent / path.stem


def _pair(names: Sequence[str]) -> tuple[Source, Path]:
    side = SIDE_NAME.fullmatch(Path(names[0]).stem)
    stem = Path(names[0]).parent / side["call"] if side and side["call"] else _stem(names[0])
    return Source(names[0], tuple(map(Path, names))), stem


def _recordings(names: Sequence[str]) -> Iterator[tuple[Source, Path]]:
    """Each with the path, less its suffix, that its export would have."""
    groups: dict[object, list[tuple[bool, str]]] = defaultdict(list)
    for name in names:
        side = SIDE_NAME.fullmatch(Path(name).stem)
        groups[(Path(name).parent, side["call"]) if side else name].append((not (side and side["caller"]), name))
    for group in groups.values():
        if sorted(is_voice for is_voice, _ in group) == [False, True] and all(_is_mono(name) for _, name in group):
            yield _pair([name for _, name in sorted(group)])
        else:
            yield from ((Source(name, (Path(name),)), _stem(name)) for _, name in group)


def _is_mono(name: str) -> bool:
    """Two whole calls may be named like the two sides of one."""
    try:
        return len(read_tracks(name, "left")) == 1
    except UnreadableAudio:
        return True
