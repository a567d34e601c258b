"""What the tuning commands share."""

import json
from abc import abstractmethod
from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError
from django.db import transaction

from calls.agents.finding import find_agent
from calls.models import Agent
from calls.scenarios.files.running import check_files
from reviews.display.figures import seconds
from reviews.tuning.models import Run
from reviews.tuning.runs import running
from reviews.tuning.runs.plan import Finished
from voicelab.directory.finding import get_or_create_line
from voicelab.directory.models import Line
from voicelab.runtime.first_run import add_workspace_option
from voicelab.runtime.running import running_lab
from voicelab.terminal import LabCommand, printable
from voicelab.workspaces.models import Workspace

BAD_INPUT_STATUS = 2
INTERRUPTED_STATUS = 130


class TuningCommand(LabCommand):
    requires_system_checks: list[str] = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        add_workspace_option(parser)
        parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        self._as_json = options["json"]
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError("\n".join(map(printable, error.messages)), returncode=BAD_INPUT_STATUS) from error

    def show(self, data: dict[str, Any], lines: list[str]) -> None:
        self.stdout.write(json.dumps(data) if self._as_json else "\n".join(map(printable, lines)))


class RunCommand(TuningCommand):
    """Starts whatever it needs, follows one run to its end, and shows what its finished calls say."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--max-cost", type=float, metavar="DOLLARS", help="a paid engine needs a budget")

    @abstractmethod
    def start(self, workspace: Workspace, options: dict[str, Any]) -> Run: ...

    @abstractmethod
    def report(self, run: Run, options: dict[str, Any]) -> None: ...

    def handle(self, *args: Any, **options: Any) -> None:
        check_files([*options.get("scenario", ()), *options.get("suites", ())])
        with running_lab(options["workspace"]) as workspace:
            # So that a run which is refused leaves no new line behind.
            with transaction.atomic():
                run = self.start(workspace, options)
            self.stderr.write(f"{printable(run.name)}: calling in real time. Ctrl-C stops it.", style_func=str)
            try:
                running.wait_for(run, self._note_call)
            except KeyboardInterrupt:
                running.cancel(run)
        self.report(run, options)
        if run.status != Run.Status.DONE:
            status = INTERRUPTED_STATUS if run.status == Run.Status.CANCELLED else 1
            raise CommandError(printable(f"The run ended as {run.status}. {run.reason}".strip()), returncode=status)

    def _note_call(self, done: Finished) -> None:
        score, wait = done.report.score, seconds(done.report.summary.median_wait_s)
        note = done.note or done.call.snapshot["scenario"]["name"]
        self.stderr.write(
            printable(f"  score {'none' if score is None else score}, median wait {wait}: {note}"), style_func=str
        )


def line_of(workspace: Workspace, options: dict[str, Any]) -> Line | None:
    return get_or_create_line(workspace, options["line"]) if options["line"] else None


def agent_of(workspace: Workspace, options: dict[str, Any]) -> Agent | None:
    return find_agent(workspace, options["agent"]) if options["agent"] else None
