from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from calls.scenarios.files.shapes import Thresholds
from reviews.tuning.management.base import RunCommand, agent_of
from reviews.tuning.models import Run
from reviews.tuning.runs.running import result_of
from reviews.tuning.runs.starting import find_suite, start_suite
from reviews.tuning.runs.suite import SuiteResult
from voicelab.profiles.controls import parse_assignments
from voicelab.workspaces.models import Workspace


class Command(RunCommand):
    help = "Call a suite of scenarios and hold each to thresholds. Exits with 1 if any fails."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", nargs="?", help="a stored suite; without one, give --scenario")
        parser.add_argument("--scenario", action="append", default=[], metavar="NAME")
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for this run only")
        parser.add_argument("--agent", metavar="AGENT", help="a saved agent's name, or an address")
        parser.add_argument("--at-once", type=int, metavar="N", help="the most calls to that agent side by side")
        parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
        for name in Thresholds.model_fields:
            parser.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="N")

    def start(self, workspace: Workspace, options: dict[str, Any]) -> Run:
        if options["junit"] and not options["junit"].parent.is_dir():
            raise CommandError(f"There is no folder {options['junit'].parent} for the JUnit report.")
        return start_suite(
            workspace,
            find_suite(workspace, options["name"]) if options["name"] else None,
            scenarios=options["scenario"],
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
            f"{case.outcome.upper() if case.failures else case.outcome}  {case.scenario}  {' '.join(case.failures)}"
            for case in result.cases
        ]
        self.show({"run": run.pk, **result.model_dump(mode="json")}, lines)
        if run.status == Run.Status.DONE and not result.passed:
            raise CommandError("The suite failed.")
