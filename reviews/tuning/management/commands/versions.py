from argparse import ArgumentParser
from typing import Any

from calls.agents.finding import find_agent
from reviews.tuning.management.base import TuningCommand
from reviews.tuning.versions import compare_versions
from voicelab.runtime.first_run import workspace_named


class Command(TuningCommand):
    help = "Compare two versions of an agent on the calls that each has taken, without dialling."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agent", metavar="AGENT", help="a saved agent's name")
        parser.add_argument("old", nargs="?", default="", help="by default, the last version but one")
        parser.add_argument("new", nargs="?", default="", help="by default, the last")

    def handle(self, *args: Any, **options: Any) -> None:
        result = compare_versions(
            find_agent(workspace_named(options["workspace"]), options["agent"]), options["old"], options["new"]
        )
        self.show(result.model_dump(mode="json"), result.lines)
