from argparse import ArgumentParser
from typing import Any

from calls.agents.finding import find_agent
from calls.scenarios.files.running import scripts_from
from reviews.tuning.management.base import RunCommand, line_of
from reviews.tuning.models import Run
from reviews.tuning.runs.experiment import ExperimentResult
from reviews.tuning.runs.running import result_of
from reviews.tuning.runs.starting import USUAL_CALLS_A_SIDE, start_experiment
from voicelab.profiles.controls import parse_assignments
from voicelab.profiles.drafts import find_draft
from voicelab.workspaces.models import Workspace


class Command(RunCommand):
    help = "Call drafts or agents in turn and say which is better. One draft is compared with the live settings."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("drafts", nargs="*", metavar="DRAFT", help="by name or id; the first is the baseline")
        parser.add_argument("--live", action="store_true", help="make the live settings the baseline")
        parser.add_argument("--scenario", action="append", default=[], metavar="NAME_OR_FILE")
        parser.add_argument(
            "--agent", action="append", default=[], metavar="AGENT", help="whose drafts they are; or several to compare"
        )
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="these make one more side")
        parser.add_argument("--at-once", type=int, metavar="N", help="the most calls to your own agents side by side")
        parser.add_argument("--line", metavar="NUMBER")
        parser.add_argument("--calls", type=int, default=USUAL_CALLS_A_SIDE, metavar="N", help="for each side")

    def start(self, workspace: Workspace, options: dict[str, Any]) -> Run:
        return start_experiment(
            workspace,
            [find_draft(workspace, name) for name in options["drafts"]],
            agents=[find_agent(workspace, text) for text in options["agent"]],
            settings=parse_assignments(options["set"]),
            at_once=options["at_once"],
            against_live=options["live"],
            scenarios=scripts_from(workspace, options["scenario"]),
            line=line_of(workspace, options),
            calls_a_side=options["calls"],
            max_cost=options["max_cost"] or 0,
        )

    def report(self, run: Run, options: dict[str, Any]) -> None:
        result = result_of(run)
        if isinstance(result, ExperimentResult):
            self.show({"run": run.pk, **result.model_dump(mode="json")}, result.lines)
