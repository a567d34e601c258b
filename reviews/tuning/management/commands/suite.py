from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from calls.scenarios.files.reading import looks_like_a_path
from calls.scenarios.files.running import caller_from, scripts_from
from calls.scenarios.files.shapes import Thresholds
from reviews.tuning.management.base import RunCommand, agent_of
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs.running import result_of
from reviews.tuning.runs.starting import find_suite, start_suite
from reviews.tuning.runs.suite import SuiteResult
from reviews.tuning.suites.parts import name_of, parts_in_files
from voicelab.profiles.controls import parse_assignments
from voicelab.terminal import printable
from voicelab.workspaces.models import Workspace


class Command(RunCommand):
    help = "Call the scenarios of files, folders or a stored suite. Exits with 1 if any fails."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "suites", nargs="*", metavar="FILE_OR_FOLDER", help="suite and scenario files, or a stored suite's name"
        )
        parser.add_argument("--repeat", type=int, metavar="N", help="call each scenario this often")
        parser.add_argument(
            "--caller",
            action="append",
            default=[],
            metavar="KEY=VALUE,...",
            help="such as voice=kristin,speed=0.8; each scenario is called by each",
        )
        parser.add_argument("--scenario", action="append", default=[], metavar="NAME_OR_FILE")
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for this run only")
        parser.add_argument("--agent", metavar="AGENT", help="a saved agent's name, or an address")
        parser.add_argument("--at-once", type=int, metavar="N", help="the most calls to that agent side by side")
        parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
        for name in Thresholds.model_fields:
            parser.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="N")

    def start(self, workspace: Workspace, options: dict[str, Any]) -> Run:
        if options["junit"] and not options["junit"].parent.is_dir():
            raise CommandError(f"There is no folder {options['junit'].parent} for the JUnit report.")
        stored, paths = _stored_and_paths(workspace, options["suites"])
        if not stored:
            paths += filter(looks_like_a_path, options["scenario"])
        return start_suite(
            workspace,
            stored,
            parts=parts_in_files(workspace, paths),
            name=name_of(paths),
            scenarios=scripts_from(workspace, [text for text in options["scenario"] if text not in paths]),
            callers=[caller_from(workspace, text) for text in options["caller"]],
            repeat=options["repeat"],
            thresholds={name: options[name] for name in Thresholds.model_fields if options[name] is not None},
            settings=parse_assignments(options["set"]),
            agent=agent_of(workspace, options),
            at_once=options["at_once"],
            max_cost=options["max_cost"],
        )

    def report(self, run: Run, options: dict[str, Any]) -> None:
        result = result_of(run)
        if not isinstance(result, SuiteResult):
            return
        if options["junit"]:
            options["junit"].write_bytes(result.junit_xml(run.name))
        lines = [
            f"{case.outcome.upper() if case.failures else case.outcome}  {case.name}  {' '.join(case.failures)}"
            for case in result.cases
        ]
        lines += [f"{kind} {rate.name}".strip() + f": {rate.in_words}" for kind, rate in result.rates_to_show]
        self.show({"run": run.pk, **result.model_dump(mode="json")}, lines)
        if run.status == Run.Status.DONE and not result.passed:
            raise CommandError("The suite failed.")


def _stored_and_paths(workspace: Workspace, texts: list[str]) -> tuple[Suite | None, list[str]]:
    """A bare word is a stored suite if there is one of that name, and otherwise a folder."""
    stored, paths = [], []
    for text in texts:
        is_stored = Suite.objects.filter(workspace=workspace, name=printable(text)).exists()
        if looks_like_a_path(text) or (not is_stored and Path(text[:255]).exists()):
            paths.append(text)
        else:
            stored.append(find_suite(workspace, printable(text)))
    if len(stored) > 1:
        raise ValidationError("Run one stored suite at a time.")
    return next(iter(stored), None), paths
