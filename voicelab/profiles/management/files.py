"""What the commands that read a file into a workspace have in common."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from voicelab.files.text import encoding_caveat, read_to_limit
from voicelab.runtime.first_run import add_workspace_option, workspace_named
from voicelab.terminal import LabCommand, printable
from voicelab.workspaces.models import Workspace


class WorkspaceCommand(LabCommand):
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_workspace_option(parser)

    def handle(self, **options: Any) -> None:
        workspace = workspace_named(options.pop("workspace"))
        try:
            self.run(workspace, options)
        except ValidationError as error:
            raise CommandError("\n".join(map(printable, error.messages))) from error

    def run(self, workspace: Workspace, options: dict[str, Any]) -> None:
        raise NotImplementedError

    def read_file(self, path: Path) -> bytes:
        try:
            with path.open("rb") as file:
                data = read_to_limit(file)
        except OSError as error:
            raise ValidationError(f"Cannot read {path}: {error.strerror}.") from error
        if caveat := encoding_caveat(data):
            self.stderr.write(printable(f"{path}: {caveat}"), self.style.WARNING)
        return data
