"""`voicelab --help`, read from the commands' source because importing them takes most of a second."""

import ast
from importlib.util import find_spec
from pathlib import Path

from voicelab.storage.home import Home

PACKAGES = ("voicelab", "rerank", "calls", "reviews")
FIRST_COMMANDS = ("up", "call", "review", "tune", "token")
PAGE = """\
Voice Lab: draft settings, place a real call, read its review, apply what the evidence supports.

usage: voicelab COMMAND [OPTIONS]

Start here
{first}

More
{others}

`voicelab COMMAND --help` lists a command's options. Django's own commands work too: `voicelab help --commands`.
Data is kept in {home} (set VOICELAB_HOME to move it)."""


def help_page(home: Home) -> str:
    summaries = {path.stem: _summary(path) for path in _command_files()}
    width = max(map(len, summaries))
    lines = {name: f"  {name:{width}}  {summary}" for name, summary in sorted(summaries.items())}
    first = [lines.pop(name) for name in FIRST_COMMANDS if name in lines]
    return PAGE.format(first="\n".join(first), others="\n".join(lines.values()), home=home.path)


def _command_files() -> list[Path]:
    folders = [Path(spec.origin).parent for spec in map(find_spec, PACKAGES) if spec and spec.origin]
    return [path for folder in folders for path in folder.glob("**/management/commands/[!_]*.py")]


def _summary(command_file: Path) -> str:
    """The first sentence of the command's `help`."""
    for node in ast.walk(ast.parse(command_file.read_bytes())):
        match node:
            case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                return text.partition(". ")[0].removesuffix(".")
    return ""
