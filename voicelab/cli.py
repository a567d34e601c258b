"""The `voicelab` command."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "voicelab.settings")
    execute_from_command_line(["voicelab", *sys.argv[1:]])
