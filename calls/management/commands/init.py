from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from calls.scenarios.files.writing import SHAPES, json_schema
from calls.scenarios.shipped import GENERAL, LIBRARY
from voicelab.terminal import LabCommand, printable

STARTER = LIBRARY.with_name("starter")
TESTS = "voice-tests"


class Command(LabCommand):
    help = "Write starter scenarios, a suite and a CI workflow. It replaces no file of yours."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="your repository; by default, here")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        for name, text in _starter_files().items():
            path = folder / name
            try:
                # The schemas follow the Lab's version, and are nobody's work.
                if is_written := name.endswith(".schema.json") or not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(text, encoding="utf-8")
            except OSError as error:
                raise CommandError(printable(f"{path} could not be written: {error.strerror}.")) from error
            self.stdout.write(printable(f"{'wrote' if is_written else 'kept '}  {path}"))
        self.stdout.write(printable(f"Edit them, then run: voicelab suite {folder / TESTS} --agent ADDRESS"))


def _starter_files() -> dict[str, str]:
    def with_schema(source: Path, schema: str) -> str:
        return f"# yaml-language-server: $schema={schema}.schema.json\n{source.read_text(encoding='utf-8')}"

    scenarios = [STARTER / "booking.yaml", *sorted(GENERAL.glob("*.yaml"))]
    return {
        **{f"{TESTS}/scenarios/{source.name}": with_schema(source, "../scenario") for source in scenarios},
        f"{TESTS}/suite.yaml": with_schema(STARTER / "suite.yaml", "suite"),
        **{f"{TESTS}/{kind}.schema.json": json_schema(kind) for kind in SHAPES},
        f".github/workflows/{TESTS}.yml": (STARTER / "workflow.yml").read_text(encoding="utf-8"),
    }
