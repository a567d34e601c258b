from argparse import ArgumentParser
from typing import Any

from reviews.tuning.management.base import RunCommand
from reviews.tuning.models import Run
from reviews.tuning.prompt_prices import prompt_prices
from reviews.tuning.runs.starting import start_measuring
from voicelab.runtime.first_run import workspace_named
from voicelab.workspaces.models import Workspace


class Command(RunCommand):
    help = "Show what instructions cost in time to the first token, from your own calls."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--measure", action="store_true", help="first place four short calls of different lengths")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["measure"]:
            super().handle(*args, **options)
        else:
            self._show_prices(workspace_named(options["workspace"]).pk)

    def start(self, workspace: Workspace, options: dict[str, Any]) -> Run:
        return start_measuring(workspace, max_cost=options["max_cost"] or 0)

    def report(self, run: Run, options: dict[str, Any]) -> None:
        self._show_prices(run.workspace_id)

    def _show_prices(self, workspace_id: int) -> None:
        prices = prompt_prices(workspace_id)
        lines = [f"{p.model}, {'cold' if p.cold else 'warm'}, {p.calls} calls: {p.in_words}" for p in prices]
        if all(price.ms_per_1000_chars is None for price in prices):
            lines.append("There is too little data. `voicelab prompt_prices --measure` gets enough in a few minutes.")
        self.show({"prices": [price.model_dump() for price in prices]}, lines)
