from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table
from rich.text import Text

from rerank.compare.measuring import LANES
from rerank.compare.outcome import LANE_TITLES, Lane
from rerank.compare.report import ComparisonReport, report_of
from rerank.compare.running import open_comparison, run_comparison
from rerank.compare.supplied import queries_from_file
from rerank.retrieval.picks import effective_picks
from voicelab.profiles.management.files import WorkspaceCommand
from voicelab.runtime.running import running_lab
from voicelab.terminal import printable
from voicelab.workspaces.models import Workspace

FIGURES = ("Median ms", "p95 ms", "Kept", "Lost", "MRR", "Recall at 4")


class Command(WorkspaceCommand):
    help = "Time every listed reranker, and show how many of the written pick's chunks each keeps."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--queries",
            type=Path,
            metavar="FILE",
            help="a .txt file of queries, or a CSV with `query` and optional `label`; default: recent real queries",
        )
        parser.add_argument("--json", action="store_true", help="print the report as one line of JSON")

    def run(self, workspace: Workspace, options: dict[str, Any]) -> None:
        queries = options["queries"]
        supplied = queries_from_file(queries.name, self.read_file(queries)) if queries else []
        with running_lab(workspace.name), Progress(console=Console(stderr=True), transient=True) as progress:
            comparison = open_comparison(workspace.pk, supplied)
            bar = progress.add_task("Comparing", total=None)
            run_comparison(comparison.pk, lambda done, steps: progress.update(bar, completed=done, total=steps))
        comparison.refresh_from_db()
        if comparison.outcome is None:
            raise CommandError(comparison.failure)
        report = report_of(comparison, effective_picks(comparison.workspace_id).written)
        if options["json"]:
            self.stdout.write(report.model_dump_json())
            return
        Console().print(*(_table(report, lane) for lane in LANES))
        self.stdout.write(
            f"{report.queries} queries, {report.labelled_queries} labelled. Kept and lost count the top four chunks of "
            f"{report.written_pick}; a dash is not measured."
        )
        for label in report.unmatched_labels:
            self.stdout.write(f"This label matches no fact, and is left out: {label!r}")


def _table(report: ComparisonReport, lane: Lane) -> Table:
    table = Table(
        Column("Reranker", overflow="fold"),
        *(Column(heading, justify="right") for heading in FIGURES),
        title=f"{LANE_TITLES[lane]}, {LANES[lane]} candidates",
        box=box.SIMPLE_HEAD,
        padding=(0, 0, 0, 1),
    )
    for result in report.lane(lane):
        figures = (result.median_ms, result.p95_ms, result.kept, result.lost_count, result.mrr, result.recall_at_4)
        formats = (".0f", ".0f", ".0%", "d", ".3f", ".3f")
        table.add_row(
            Text(printable(result.name) + (f"\n{printable(result.line)}" if result.failure else "")),
            *("-" if figure is None else format(figure, spec) for figure, spec in zip(figures, formats, strict=True)),
        )
    return table
