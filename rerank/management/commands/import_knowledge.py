from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser

from rerank.importing import import_file
from rerank.management.base import WorkspaceCommand, content_at, workspace_named
from voicelab.first_run import prepare_home


class Command(WorkspaceCommand):
    help = "Import text, Markdown or CSV files as knowledge. The Lab embeds them when it runs."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument(
            "--replace", action="store_true", help="remove facts that an earlier copy had and this lacks"
        )

    def handle(self, *, files: list[Path], replace: bool, workspace: str | None, **options: Any) -> None:
        names = [path.name for path in files]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise CommandError(f"Two files are named {twice}, and files are told apart by name. Rename one.")
        workspace_id = workspace_named(workspace, prepare_home()[0]).pk
        for path in files:
            try:
                self.stdout.write(str(import_file(workspace_id, path.name, content_at(path), replace=replace)))
            except ValidationError as refusal:
                raise CommandError(f"{path} was not imported. {refusal.messages[0]}") from None
