"""From a command line's names, files and folders to scripts. Requests must not come here: it reads the disk."""

import re
from collections.abc import Sequence
from pathlib import Path

from django.core.exceptions import ValidationError

from calls.scenarios.files.reading import Disk, ScenarioFiles, looks_like_a_path
from calls.scenarios.files.shapes import NamedCaller, Rename
from calls.scenarios.files.storing import borrow
from calls.scenarios.files.yaml_text import YamlText, as_yaml
from calls.scenarios.script import Script
from calls.scenarios.shipped import find_script
from voicelab.workspaces.models import Workspace


def check_files(texts: Sequence[str]) -> None:
    """So that a mistake is reported before the Lab has been started."""
    ScenarioFiles(Disk()).read([text for text in texts if looks_like_a_path(text)])


def scripts_from(workspace: Workspace, texts: Sequence[str]) -> list[Script]:
    """Each text is a scenario's name, a file, or a folder of files."""
    scripts: list[Script] = []
    for text in dict.fromkeys(texts):
        if not looks_like_a_path(text):
            try:
                scripts.append(find_script(workspace, text))
                continue
            except ValidationError:
                if not Path(text[:255]).exists():
                    raise
        files = ScenarioFiles(Disk()).read([text])
        if files.suites and not Path(text).is_dir():
            raise ValidationError(f"{text} is a suite. Run it with `voicelab suite {text}`.")
        scripts += [script_in(workspace, files, name) for name in files.scenarios]
    return scripts


def script_in(workspace: Workspace, files: ScenarioFiles, name: str) -> Script:
    """A suite may also name a scenario that is stored or shipped."""
    if name in files.scenarios:
        return files.scenarios[name].renamed(borrowing(workspace, files)).script()
    try:
        return find_script(workspace, name)
    except ValidationError as error:
        raise ValidationError(f"{files.places[name]}: {error.messages[0]}") from None


def caller_from(workspace: Workspace, text: str) -> NamedCaller:
    """Of "voice=kristin,speed=0.8", or of a voice's name alone."""
    pairs = (part.partition("=") for part in text.split(","))
    given = {key.strip() if sign else "voice": (value if sign else key).strip() for key, sign, value in pairs}
    files = ScenarioFiles(Disk())
    try:
        caller = YamlText(as_yaml(given)).read_as(NamedCaller).renamed(files.take_recording)
    except ValidationError as error:
        raise ValidationError(f"--caller {text}: {re.sub(r'^Line .*?: ', '', error.messages[0])}") from None
    return caller.renamed(borrowing(workspace, files))


def borrowing(workspace: Workspace, files: ScenarioFiles) -> Rename:
    return lambda path: borrow(workspace, files.recording(path))
