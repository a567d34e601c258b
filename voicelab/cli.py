"""The `voicelab` command: Django's management commands behind a short help page."""

import os
import sys
from importlib import import_module

from voicelab.help_page import help_page
from voicelab.home import Home

HELP_FLAGS = {"-h", "--help"}


def main() -> None:
    arguments = sys.argv[1:]
    home = Home.from_environment()
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(help_page(home))
    elif arguments == ["--version"]:
        print(import_module("voicelab.version").VERSION)
    elif arguments[0] == "review":
        # It has no use for settings, apps or a database, and loading them takes longer than most reviews.
        import_module("reviews.management.commands.review").Command().run_from_argv(["voicelab", *arguments])
    else:
        if arguments[0] != "help" and not HELP_FLAGS & set(arguments):
            _create(home)
        _run_with_django(arguments)


def _run_with_django(arguments: list[str]) -> None:
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "voicelab.settings")
    try:
        # Django would swallow a wrong setting here, and then fail to find our commands.
        settings.INSTALLED_APPS  # noqa: B018
    except (ImproperlyConfigured, ValueError) as error:
        sys.exit(f"A setting in the environment is wrong: {error}")
    execute_from_command_line(["voicelab", *arguments])


def _create(home: Home) -> None:
    try:
        home.create()
    except OSError as error:
        sys.exit(
            f"Cannot keep data in {home.path}: {error.strerror}. Set VOICELAB_HOME to a folder that you can write to."
        )
