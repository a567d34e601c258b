"""The `voicelab` command: Django's management commands behind a short help page."""

import gc
import os
import signal
import sqlite3
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from voicelab.storage.home import Home
from voicelab.storage.scratch import keep_temporary_files_in

HELP_FLAGS = {"-h", "--help"}
# Under Python's own 700, collecting takes a sixth of the time spent on imports and migrations.
OBJECTS_BETWEEN_COLLECTIONS = 10_000
FIRST_COMMANDS = ("up", "call", "review", "tune", "token")
HELP_PAGE = """\
Voice Lab: draft settings, place a real call, read its review, apply what the evidence supports.

usage: voicelab COMMAND [OPTIONS]

Start here
{first}

More
{others}

`voicelab COMMAND --help` lists a command's options. Django's own commands work too: `voicelab help --commands`.
Data is kept in {home} (set VOICELAB_HOME to move it)."""


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    arguments = sys.argv[1:]
    home = Home.from_environment()
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_help_page(home))
    elif arguments == ["--version"]:
        print(import_module("voicelab.version").VERSION)
    elif arguments[0] == "review":
        _review(arguments)
    elif arguments[0] == "help" or HELP_FLAGS & set(arguments):
        _run_with_django(arguments)
    else:
        _create(home)
        keep_temporary_files_in(home.scratch)
        _run_with_django(arguments)


def _review(arguments: list[str]) -> None:
    """It has no use for settings, apps or a database, and loading them takes longer than most reviews."""
    keep_temporary_files_in(Path(tempfile.gettempdir()))
    # Ctrl-C during the imports would print a traceback. After them, the command handles it.
    usual = signal.signal(signal.SIGINT, signal.SIG_DFL)
    command = import_module("reviews.management.commands.review").Command()
    # What the imports made lives to the end. Walking it, as Python does on leaving, takes a tenth of a short review.
    gc.freeze()
    signal.signal(signal.SIGINT, usual)
    command.run_from_argv(["voicelab", *arguments])


def _help_page(home: Home) -> str:
    import django
    from django.conf import settings
    from django.core.management import get_commands, load_command_class

    _load_settings()
    django.setup()
    ours = {name: app for name, app in sorted(get_commands().items()) if app in settings.LAB_APPS}
    width = max(map(len, ours))
    lines = {}
    for name, app in ours.items():
        first_sentence = load_command_class(app, name).help.partition(". ")[0].removesuffix(".")
        lines[name] = f"  {name:{width}}  {first_sentence}"
    first = [lines.pop(name) for name in FIRST_COMMANDS]
    return HELP_PAGE.format(first="\n".join(first), others="\n".join(lines.values()), home=home.path)


def _run_with_django(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line

    _load_settings()
    execute_from_command_line(["voicelab", *arguments])


def _load_settings() -> None:
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "voicelab.settings")
    try:
        # Django would swallow a wrong setting here, and then fail to find our commands.
        settings.INSTALLED_APPS  # noqa: B018
    except (ImproperlyConfigured, ValueError) as error:
        sys.exit(f"A setting in the environment is wrong: {error}")


def _create(home: Home) -> None:
    try:
        key_is_lost = not os.environ.get("SECRET_KEY") and home.database.exists() and not home.secret_key()
        home.create()
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"Cannot keep data in {home.path}: {error}. Set VOICELAB_HOME to a folder that you can write to.")
    if key_is_lost:
        print(
            f"{home.secret_key_file} was missing, so there is a new one. Keys saved in the Lab cannot be read "
            "until you put the old file back, or enter them again.",
            file=sys.stderr,
        )
