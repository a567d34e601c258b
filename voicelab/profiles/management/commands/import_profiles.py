from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from voicelab.profiles.management.files import WorkspaceCommand
from voicelab.profiles.profile_file import import_profiles
from voicelab.workspaces.models import Workspace


class Command(WorkspaceCommand):
    help = "Replace live profiles with those in a TOML file. Each profile's change is audited and can be undone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)
        parser.add_argument("--prune", action="store_true", help="also empty the profiles that the file lacks")

    def run(self, workspace: Workspace, options: dict[str, Any]) -> None:
        imported = import_profiles(workspace, self.read_file(options["file"]), None, prune=options["prune"])
        self.stdout.write(str(imported))
        for warning in imported.warnings:
            self.stderr.write(warning, self.style.WARNING)
