from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import rich.table
from django.core.management import CommandError
from rich.console import Console

from calls.talk.comparing import Cell, Table, TraceFile, side_by_side, summarise_file
from calls.talk.traces import UnreadableTraces, read_traces
from voicelab.terminal import LabCommand, printable


class Command(LabCommand):
    help = "Compare profiler downloads (voice-latency.json) by medians and outliers, warm and cold turns apart."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--json", action="store_true", help="print one object for each file")

    def handle(self, *, paths: list[Path], json: bool, **options: Any) -> None:
        files = [_read(path) for path in paths]
        if json:
            for file in files:
                self.stdout.write(file.model_dump_json())
            return
        console = Console(markup=False, highlight=False, emoji=False)
        for table in side_by_side(files):
            _print(console, table)
        for file in files:
            for status, count in file.untimed.items():
                console.print(printable(f"{file.file}: {count} not timed, with status {status!r}"))


def _read(path: Path) -> TraceFile:
    try:
        with path.open("rb") as file:
            return summarise_file(str(path), read_traces(str(path), file))
    except OSError as error:
        raise CommandError(f"{path} cannot be read: {error.strerror}.") from error
    except UnreadableTraces as error:
        raise CommandError(printable(str(error))) from error


def _print(console: Console, table: Table) -> None:
    grid = rich.table.Table("Median", title=printable(table.title))
    for name, turns in table.columns:
        grid.add_column(f"{printable(name)} ({turns.count if turns else 0})", justify="right", overflow="fold")
    for label, cells in table.rows.items():
        grid.add_row(printable(label), *map(_figure, cells))
    console.print(grid)
    for name, turns in table.columns:
        for outlier in (turns and turns.outliers) or ():
            console.print(
                f"Outlier in {printable(name)}: trace {outlier.trace_id!r} took {outlier.total_ms:.0f} ms; "
                f"{printable(outlier.stage)} ran {outlier.excess_ms:.0f} ms over its median."
            )


def _figure(cell: Cell) -> str:
    if cell.ms is None:
        return "not measured"
    return f"{cell.ms:.0f} ms" + ("" if cell.change_ms is None else f" ({cell.change_ms:+.0f})")
