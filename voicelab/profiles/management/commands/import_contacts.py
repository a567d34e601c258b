from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from voicelab.directory.contacts_csv import import_contacts
from voicelab.profiles.management.files import WorkspaceCommand
from voicelab.workspaces.models import Workspace


class Command(WorkspaceCommand):
    help = "Add and update contacts from CSV with the columns number, country, name, city, state, language, notes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)

    def run(self, workspace: Workspace, options: dict[str, Any]) -> None:
        self.stdout.write(str(import_contacts(workspace, self.read_file(options["file"]))))
