from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from rerank.knowledge.importing import import_file
from voicelab.profiles.management.files import WorkspaceCommand
from voicelab.terminal import printable
from voicelab.workspaces.models import Workspace


class Command(WorkspaceCommand):
    help = "Import text, Markdown or CSV files as knowledge. The Lab embeds them when it runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument(
            "--replace", action="store_true", help="remove facts that an earlier copy had and this lacks"
        )

    def run(self, workspace: Workspace, options: dict[str, Any]) -> None:
        names = [path.name for path in options["files"]]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise CommandError(f"Two files are named {twice}, and files are told apart by name. Rename one.")
        for path in options["files"]:
            try:
                imported = import_file(workspace.pk, path.name, self.read_file(path), replace=options["replace"])
            except ValidationError as refusal:
                raise ValidationError([f"{path} was not imported.", *refusal.messages]) from None
            self.stdout.write(printable(str(imported)))
