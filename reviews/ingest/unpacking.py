"""Folders and ZIPs, as the recordings and exports that they hold."""

import io
import os
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath

EXPORT_SUFFIXES = (".json", ".jsonl", ".ndjson")
AUDIO_SUFFIXES = (
    *(".wav", ".w64", ".mp3", ".ogg", ".oga", ".opus", ".flac", ".m4a", ".mp4", ".mov"),
    *(".webm", ".mka", ".mkv", ".aac", ".aif", ".aiff", ".au", ".caf", ".amr"),
)
WANTED_SUFFIXES = (*EXPORT_SUFFIXES, *AUDIO_SUFFIXES, ".zip")
MOST_ZIP_ENTRIES = 50_000
# For all of a batch's ZIPs together. Beyond the free bytes they may grow only so many times, as real files do.
MOST_UNPACKED_BYTES = 8 * 1024**3
FREE_UNPACKED_BYTES = 200_000_000
MOST_GROWTH = 100
# `zipfile` reads a ZIP's whole list of entries at once, and then needs many times its size in memory.
_LONGEST_LIST_BYTES = 400 * MOST_ZIP_ENTRIES
# Only these are unpacked a piece at a time.
_SAFE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 0x1
_LONGEST_NAME_BYTES = 200


@dataclass(frozen=True)
class NamedFile:
    # What its owner calls it, folders included. Files find each other by this, wherever their bytes are.
    name: str
    path: Path

    @classmethod
    def at(cls, path: "str | Path | NamedFile") -> "NamedFile":
        return path if isinstance(path, NamedFile) else cls(str(path), Path(path))

    @property
    def is_export(self) -> bool:
        return self.name.lower().endswith(EXPORT_SUFFIXES)

    @property
    def is_in_place(self) -> bool:
        return Path(self.name) == self.path


class Scratch(ExitStack):
    """Room for files whose names come from outside. No such name decides the folder that a file is written to."""

    def __init__(self) -> None:
        super().__init__()
        self._numbers = count()

    @cached_property
    def _root(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="voicelab-")))

    def path_for(self, name: str) -> Path:
        folder = self._root / str(next(self._numbers))
        folder.mkdir()
        last = PurePosixPath(name).name.encode(errors="ignore")[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
        return folder / (last if last.strip(".") else "file")


@contextmanager
def unpacked(files: Iterable[str | NamedFile], problems: list[str]) -> Iterator[list[NamedFile]]:
    """A ZIP's files last as long as the context. What cannot be had is added to `problems`, with the cause."""
    with Scratch() as scratch:
        unpacker = _Unpacker(scratch, problems)
        yield [found for file in dict.fromkeys(map(NamedFile.at, files)) for found in unpacker.files_in(file)]


class _Refused(Exception):
    pass


class _ZipSource(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        if size and size > _LONGEST_LIST_BYTES:
            raise _Refused(f"it has over {MOST_ZIP_ENTRIES:,} entries")
        return super().read(size)


class _Unpacker:
    def __init__(self, scratch: Scratch, problems: list[str]) -> None:
        self._scratch, self._problems = scratch, problems
        self._packed_bytes = self._unpacked_bytes = 0

    def files_in(self, file: NamedFile) -> list[NamedFile]:
        problems_before = len(self._problems)
        if os.path.isdir(file.path):  # noqa: PTH112 (`Path.is_dir` raises for a path that may not be read)
            found = [inner for path in self._walk(file.path) for inner in self.files_in(NamedFile.at(path))]
        elif file.name.lower().endswith(".zip"):
            found = self._unzip(file)
        else:
            return [file]
        if not found and len(self._problems) == problems_before:
            self._problems.append(f"{file.name}: it holds no recordings and no exports.")
        return found

    def _walk(self, folder: Path) -> Iterator[Path]:
        def note(error: OSError) -> None:
            self._problems.append(f"{error.filename}: it cannot be read ({error.strerror}).")

        for parent, folders, names in os.walk(folder, onerror=note):
            folders[:] = sorted(name for name in folders if not _is_hidden(name))
            yield from (Path(parent, name) for name in sorted(names) if _is_wanted(name))

    def _unzip(self, file: NamedFile) -> list[NamedFile]:
        try:
            with _ZipSource(io.FileIO(file.path)) as source, zipfile.ZipFile(source) as archive:
                if len(archive.infolist()) > MOST_ZIP_ENTRIES:
                    raise _Refused(f"it has over {MOST_ZIP_ENTRIES:,} entries")
                entries = [entry for entry in archive.infolist() if _is_wanted(entry.filename)]
                self._allow(file.path.stat().st_size, sum(entry.file_size for entry in entries))
                entries.sort(key=lambda entry: entry.filename)
                return [found for entry in entries if (found := self._extract(file, archive, entry))]
        except _Refused as error:
            cause = f"{error}; unpack it, and give the folder"
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            cause = "it is not a ZIP, or is damaged or truncated"
        except OSError as error:
            cause = f"it cannot be read ({error.strerror})"
        self._problems.append(f"{file.name}: {cause}.")
        return []

    def _allow(self, packed_bytes: int, unpacked_bytes: int) -> None:
        """By the sizes that the ZIP states, past which `zipfile` does not read."""
        packed_in_all, unpacked_in_all = self._packed_bytes + packed_bytes, self._unpacked_bytes + unpacked_bytes
        if unpacked_in_all > MOST_UNPACKED_BYTES:
            raise _Refused(f"it would take this batch past the limit of {MOST_UNPACKED_BYTES / 1024**3:g} GB unpacked")
        if unpacked_in_all > FREE_UNPACKED_BYTES + MOST_GROWTH * packed_in_all:
            raise _Refused(f"it would unpack to over {MOST_GROWTH} times its size")
        self._packed_bytes, self._unpacked_bytes = packed_in_all, unpacked_in_all

    def _extract(self, file: NamedFile, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> NamedFile | None:
        name = f"{file.name}/{entry.filename}".replace("\\", "/")
        if not (cause := _fault_in(entry)):
            path = self._scratch.path_for(name)
            try:
                with archive.open(entry) as packed, path.open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
                return NamedFile(name, path)
            except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
                cause = "it is damaged"
            except OSError as error:
                cause = f"it cannot be unpacked ({error.strerror})"
            path.unlink(missing_ok=True)
        self._problems.append(f"{name}: {cause}.")
        return None


def _fault_in(entry: zipfile.ZipInfo) -> str:
    path = PureWindowsPath(entry.filename)
    faults = {
        "its path leads out of the ZIP": path.anchor or ".." in path.parts,
        "it is a link, not a file": stat.S_ISLNK(entry.external_attr >> 16),
        "a ZIP inside a ZIP is not opened": path.suffix.lower() == ".zip",
        "it needs a password": entry.flag_bits & _ENCRYPTED,
        "it is packed with a method other than Deflate": entry.compress_type not in _SAFE_METHODS,
    }
    return next((cause for cause, holds in faults.items() if holds), "")


def _is_wanted(name: str) -> bool:
    return name.lower().endswith(WANTED_SUFFIXES) and not any(map(_is_hidden, PureWindowsPath(name).parts))


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name == "__MACOSX"
