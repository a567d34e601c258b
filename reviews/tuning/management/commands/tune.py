from argparse import ArgumentParser
from typing import Any

from calls.scenarios.files.running import scripts_from
from reviews.display.figures import seconds
from reviews.tuning.management.base import RunCommand, agent_of, line_of
from reviews.tuning.models import Run
from reviews.tuning.runs.running import result_of
from reviews.tuning.runs.starting import start_tuning
from reviews.tuning.runs.tune import TuneResult
from voicelab.profiles.controls import parse_assignments
from voicelab.profiles.drafts import find_draft
from voicelab.workspaces.models import Workspace


class Command(RunCommand):
    help = "Call, review, change and call again. It ends with a draft, which only a person applies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="start from this value")
        parser.add_argument("--draft", metavar="NAME_OR_ID", help="start from a copy of this draft")
        parser.add_argument("--line", metavar="NUMBER", help="tune this line's profile")
        parser.add_argument("--max-calls", type=int, metavar="N", help="by default 6, and more for over two scenarios")
        parser.add_argument("--agent", metavar="AGENT", help="a saved agent's name, or an address")
        parser.add_argument(
            "--scenario", action="append", default=[], metavar="NAME_OR_FILE", help="the last third are held out"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options | {"set": parse_assignments(options["set"])})

    def start(self, workspace: Workspace, options: dict[str, Any]) -> Run:
        return start_tuning(
            workspace,
            draft=find_draft(workspace, options["draft"]) if options["draft"] else None,
            line=line_of(workspace, options),
            settings=options["set"],
            agent=agent_of(workspace, options),
            scenarios=scripts_from(workspace, options["scenario"]),
            max_calls=options["max_calls"],
            max_cost=options["max_cost"] or 0,
        )

    def report(self, run: Run, options: dict[str, Any]) -> None:
        result = result_of(run)
        if not isinstance(result, TuneResult):
            return
        lines = [
            f"{name:8} {report.verdict}, score {report.score}, median wait {seconds(report.summary.median_wait_s)}"
            for name, report in (("Before", result.before), ("Baseline", result.baseline), ("After", result.after))
            if report
        ]
        lines += [f"  {key} = {value!r}" for key, value in result.changed.items()] or ["  Nothing was changed."]
        lines += [
            f"{result.trade_off} {result.standing}".strip(),
            f"Nothing live has changed. The draft is “{run.draft}”, at {run.get_absolute_url()}.",
        ]
        self.show({"run": run.pk, "draft": run.draft_id, **result.model_dump(mode="json")}, lines)
