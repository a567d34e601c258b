from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from voicelab.profiles.models import Workspace
from voicelab.profiles.spreadsheets import MAX_FILE_BYTES


class WorkspaceCommand(BaseCommand):
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--workspace", metavar="NAME", help="default: the first")

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except ValidationError as refusal:
            raise CommandError(" ".join(refusal.messages)) from None


def workspace_named(name: str | None, first: Workspace) -> Workspace:
    workspace = Workspace.objects.filter(name=name).first() if name else first
    if workspace is None:
        names = ", ".join(Workspace.objects.values_list("name", flat=True))
        raise CommandError(f"No workspace is named {name}. There are: {names}.")
    return workspace


def content_at(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
