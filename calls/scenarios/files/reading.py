"""Reads scenario and suite files with the recordings that they name, from the disk or from an upload."""

import io
import os
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Protocol, TypeVar

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from calls.scenarios.files.shapes import ScenarioShape, SuiteShape
from calls.scenarios.files.yaml_text import Place, YamlText
from voicelab.files.problems import MAX_PROBLEMS
from voicelab.files.text import MAX_FILE_BYTES, decode, read_to_limit

Shape = TypeVar("Shape", ScenarioShape, SuiteShape)

SUFFIXES = (".yaml", ".yml")
MOST_FILES = 1000
MOST_UNPACKED_BYTES = 200_000_000


class Folder(Protocol):
    def read(self, path: str) -> bytes:
        """Raises OSError."""

    def under(self, path: str) -> list[str]:
        """Every file in that folder and below it; none if it is not a folder."""


class Disk:
    """For the command line only: a request must never choose what is read from the disk."""

    def read(self, path: str) -> bytes:
        with Path(path).open("rb") as file:
            return read_to_limit(file)

    def under(self, path: str) -> list[str]:
        return [str(found) for found in Path(path).rglob("*") if found.is_file()]


class Uploaded:
    """Files in memory. A ZIP file stands for what it holds."""

    def __init__(self, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        self._files: dict[str, bytes] = {}
        for name, file in files:
            if name.lower().endswith(".zip"):
                self._unpack(name, file)
            else:
                self._add(name, file)

    def read(self, path: str) -> bytes:
        # A browser sends loose files without their folders.
        for name in (path, posixpath.basename(path)):
            if name in self._files:
                return self._files[name]
        raise OSError(0, "It is not among the uploaded files")

    def under(self, path: str) -> list[str]:
        return [name for name in self._files if path == "." or name.startswith(f"{path}/")]

    def _add(self, name: str, file: IO[bytes]) -> None:
        self._files[posixpath.normpath(name)] = read_to_limit(file)
        if len(self._files) > MOST_FILES or sum(map(len, self._files.values())) > MOST_UNPACKED_BYTES:
            raise ValidationError(f"Import at most {MOST_FILES} files and {MOST_UNPACKED_BYTES // 10**6} MB at once.")

    def _unpack(self, name: str, file: IO[bytes]) -> None:
        try:
            with zipfile.ZipFile(file) as archive:
                for entry in archive.infolist():
                    if not entry.is_dir():
                        with archive.open(entry) as packed:
                            self._add(entry.filename, packed)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError) as error:
            raise ValidationError(f"{name} cannot be unpacked. Make the ZIP file again, with no password.") from error


def looks_like_a_path(text: str) -> bool:
    """A stored name has no dot or slash."""
    return any(sign in text for sign in "./\\")


@dataclass
class ScenarioFiles:
    """What was read, by name. Each suite names its scenarios, and each recording is a key of `recordings`."""

    folder: Folder
    scenarios: dict[str, ScenarioShape] = field(default_factory=dict)
    suites: dict[str, SuiteShape] = field(default_factory=dict)
    recordings: dict[str, bytes] = field(default_factory=dict)
    # Where each suite gives a name that is no file's.
    places: dict[str, str] = field(default_factory=dict)
    _by_path: dict[str, ScenarioShape | SuiteShape | None] = field(default_factory=dict)

    def read(self, paths: Sequence[str]) -> "ScenarioFiles":
        """Raises ValidationError with the mistakes of all the files."""
        mistakes: list[str] = []
        for path in paths:
            for file in self._files_at(posixpath.normpath(path)):
                try:
                    self._read_file(file)
                except ValidationError as error:
                    mistakes += error.messages
        if mistakes:
            raise ValidationError(list(dict.fromkeys(mistakes))[:MAX_PROBLEMS])
        return self

    def recording(self, path: str) -> "ContentFile[bytes]":
        return ContentFile(self.recordings[path], PurePath(path).name)

    def take_recording(self, path: str) -> str:
        # Deferred: it loads the audio decoders.
        from calls.audio.utterances import read_utterance

        if path not in self.recordings:
            try:
                data = self.folder.read(path)
                if len(data) > MAX_FILE_BYTES:
                    raise ValueError(f"It is over {MAX_FILE_BYTES // 1_000_000} MB.")
                read_utterance(io.BytesIO(data))
            except OSError as error:
                raise ValidationError(f"{path}: {error.strerror}. Paths start from the file's own folder.") from error
            except ValueError as error:
                raise ValidationError(f"{path}: {error}") from error
            self.recordings[path] = data
        return path

    def _files_at(self, path: str) -> list[str]:
        inside = self.folder.under(path)
        found = sorted(
            posixpath.normpath(name)
            for name in inside
            if name.lower().endswith(SUFFIXES)
            # Such as .github, whose workflows are YAML too.
            and not any(part.startswith(".") for part in PurePath(os.path.relpath(name, path)).parts)
        )
        if inside and not 0 < len(found) <= MOST_FILES:
            raise ValidationError(f"{path} holds {len(found)} .yaml files. It must hold from 1 to {MOST_FILES}.")
        return found or [path]

    def _read_file(self, path: str) -> ScenarioShape | SuiteShape | None:
        """None for a file that is still being read, or whose mistakes have been reported."""
        key = os.path.abspath(path)  # noqa: PTH100
        if key in self._by_path:
            return self._by_path[key]
        self._by_path[key] = None
        try:
            content = decode(self.folder.read(path))
        except OSError as error:
            raise ValidationError(f"{path}: {error.strerror}.") from error
        except ValidationError as error:
            raise ValidationError(f"{path}: {error.messages[0].partition(': in a spreadsheet')[0]}") from error
        text = YamlText(content, path)
        if isinstance(text.data, dict):
            text.data.setdefault("name", PurePath(path).stem[:80])
        if isinstance(text.data, dict) and "scenarios" in text.data:
            self._by_path[key] = self._keep(self.suites, self._suite(text, path), text)
        else:
            self._by_path[key] = self._keep(self.scenarios, self._scenario(text, path), text)
        return self._by_path[key]

    def _keep(self, kept: dict[str, Shape], shape: Shape, text: YamlText) -> Shape:
        if shape.name in kept:
            raise text.mistake(text.line_of(("name",)), f"Another file is named “{shape.name}” too. Rename one.")
        kept[shape.name] = shape
        return shape

    def _scenario(self, text: YamlText, path: str) -> ScenarioShape:
        shape = text.read_as(ScenarioShape)
        places: dict[str, Place] = {step.recording: ("steps", n, "recording") for n, step in enumerate(shape.steps)}
        return self._with_recordings(shape, text, path, places | {shape.caller.noise: ("caller", "noise")})

    def _suite(self, text: YamlText, path: str) -> SuiteShape:
        shape, names = text.read_as(SuiteShape), list[str]()
        for index, entry in enumerate(shape.scenarios):
            line, target = text.line_of(("scenarios", index)), _beside(path, entry)
            if not (looks_like_a_path(entry) or self.folder.under(target)):
                self.places[entry] = f"{path}, line {line}"
                names.append(entry)
                continue
            for file in self._files_at(target):
                try:
                    found = self._read_file(file)
                except ValidationError as error:
                    if isinstance(error.__cause__, OSError):
                        raise text.mistake(line, f"{error.message} Paths start from the file's own folder.") from None
                    raise
                if isinstance(found, ScenarioShape):
                    names.append(found.name)
                elif file == target and (found or file == path):
                    raise text.mistake(line, f"{entry} is a suite. List its scenarios instead.")
        places: dict[str, Place] = {caller.noise: ("callers", n, "noise") for n, caller in enumerate(shape.callers)}
        shape = shape.model_copy(update={"scenarios": tuple(dict.fromkeys(names))})
        return self._with_recordings(shape, text, path, places)

    def _with_recordings(self, shape: Shape, text: YamlText, path: str, places: dict[str, Place]) -> Shape:
        def take(written: str) -> str:
            try:
                return self.take_recording(_beside(path, written))
            except ValidationError as error:
                raise text.mistake(text.line_of(places[written]), error.messages[0]) from None

        return shape.renamed(take)


def read_uploads(uploads: Iterable[tuple[str, IO[bytes]]]) -> ScenarioFiles:
    folder = Uploaded(uploads)
    if not any(name.lower().endswith(SUFFIXES) for name in folder.under(".")):
        raise ValidationError("There is no scenario to import. Give files whose names end in .yaml, or a ZIP of them.")
    return ScenarioFiles(folder).read(["."])


def _beside(path: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), written.replace("\\", "/")))
