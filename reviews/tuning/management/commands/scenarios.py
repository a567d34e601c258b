from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from calls.scenarios.drafting import draft_from_knowledge
from calls.scenarios.files.reading import Disk, ScenarioFiles
from calls.scenarios.files.writing import text_of
from reviews.tuning.management.base import TuningCommand
from reviews.tuning.suites.exchange import export_files, import_files
from voicelab.runtime.first_run import workspace_named
from voicelab.workspaces.models import Workspace


class Command(TuningCommand):
    help = "Check, import or export scenario and suite files, or draft one from the knowledge."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["check", "import", "export", "draft"])
        parser.add_argument(
            "paths", nargs="*", metavar="FILE_OR_FOLDER", help="`export` takes one folder, `draft` none"
        )

    def handle(self, *args: Any, verb: str, paths: list[str], **options: Any) -> None:
        if len(paths) != {"draft": 0, "export": 1}.get(verb, len(paths) or 1):
            raise ValidationError("Give `check` and `import` files or folders, `export` one folder, and `draft` none.")
        if verb == "check":
            files = ScenarioFiles(Disk()).read(paths)
            names = {"scenarios": list(files.scenarios), "suites": list(files.suites)}
            self.show(names, [f"No mistakes in: {', '.join([*files.scenarios, *files.suites])}."])
        elif verb == "import":
            files = ScenarioFiles(Disk()).read(paths)
            imported = import_files(workspace_named(options["workspace"]), files)
            self.show(asdict(imported), [imported.in_words])
        elif verb == "export":
            self._export(workspace_named(options["workspace"]), Path(paths[0]))
        else:
            text = text_of(draft_from_knowledge(workspace_named(options["workspace"])))
            self.show({"yaml": text}, text.splitlines())

    def _export(self, workspace: Workspace, folder: Path) -> None:
        files = export_files(workspace)
        try:
            if taken := [name for name in files if (folder / name).exists()]:
                raise ValidationError(f"{folder} already holds {', '.join(taken[:5])}. Export to another folder.")
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                (folder / name).write_bytes(content)
        except OSError as error:
            raise ValidationError(f"{folder} could not be written: {error.strerror}.") from error
        self.show({"files": list(files)}, [f"Wrote {len(files)} files to {folder}."])
