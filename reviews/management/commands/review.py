"""Runs without settings or a database, and loads only what its options need: its start-up is most of its time."""

import json
import os
import re
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, get_args

from django.core.management.base import CommandError

from reviews.analysis.assess import assess
from reviews.analysis.figures import FIGURES, figures_of
from reviews.display.progress import Progress
from reviews.ingest.sources import Batch, Source, reply_starts_s, sort_files
from reviews.ingest.unpacking import Scratch, unpacked
from reviews.listening import CallerChannel, UnreadableAudio, arrange, hear_many
from reviews.listening.transcribers import built_in_transcriber
from reviews.report import Report
from reviews.timeline import Timeline
from voicelab.modelserver.errors import ModelUnavailable
from voicelab.profiles.controls.platforms import PLATFORM_NAMES
from voicelab.terminal import LabCommand, printable

HOSTED = ("vapi:", "retell:", "elevenlabs:")
USUAL_PERIOD = timedelta(days=7)
PERIOD_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class Command(LabCommand):
    help = "Review recordings and Vapi, Retell, ElevenLabs or LiveKit exports. Needs no set-up and stores nothing."
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            nargs="*",
            metavar="FILE",
            help="audio, a platform's JSON, a folder, a ZIP, or vapi:ID, retell:ID or elevenlabs:ID",
        )
        parser.add_argument(
            "--last", type=_period, metavar="PERIOD", help="of a hosted agent's calls, such as 90m or 12h (default: 7d)"
        )
        parser.add_argument("--timing-only", action="store_true", help="skip transcription and judge by sound alone")
        parser.add_argument(
            "--caller-channel",
            choices=get_args(CallerChannel),
            default="auto",
            help="where the caller is; in one mixed track they speak first or second (default: auto)",
        )
        parser.add_argument(
            "--pair", nargs=2, action="append", default=[], metavar=("CALLER", "AGENT"), help="one call in two files"
        )
        parser.add_argument("--platform", choices=list(PLATFORM_NAMES), help="give advice in this platform's terms")
        parser.add_argument("--json", action="store_true", help="print one JSON object for each call")
        parser.add_argument("--html", type=Path, metavar="PATH", help="write one self-contained report")
        parser.add_argument("--no-audio", action="store_true", help="leave the audio out of the HTML report")
        parser.add_argument("--csv", type=Path, metavar="PATH", help="write one row for each call")

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv(argv)
        except KeyboardInterrupt:
            # By the signal, so that a shell's loop stops too, and Python waits for no thread that is still at work.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["files"] and not options["pair"]:
            raise CommandError("Name at least one recording, as in: voicelab review *.mp3", returncode=2)
        _check_output(options["html"], (".html", ".htm"))
        _check_output(options["csv"], (".csv",))
        problems: list[str] = []
        agents = [name for name in options["files"] if name.startswith(HOSTED) and not Path(name).exists()]
        if options["last"] and not agents:
            raise CommandError(
                "--last goes with a hosted agent, as in: voicelab review vapi:ID --last 7d", returncode=2
            )
        with (
            unpacked([name for name in options["files"] if name not in agents], problems) as files,
            Scratch() as scratch,
        ):
            batch = sort_files(files, options["pair"])
            batch.problems[:0] = problems
            for address in dict.fromkeys(agents):
                self._collect(address, options["last"] or USUAL_PERIOD, scratch, batch)
            self._review_batch(batch, options)

    def _collect(self, address: str, last: timedelta, scratch: Scratch, batch: Batch) -> None:
        from calls.hosted.platforms.faults import PlatformFault
        from reviews.arrivals.collecting import add_recent_calls

        try:
            if not add_recent_calls(address, last, scratch, batch):
                self.stderr.write(f"{address} has no finished call in that time. Try a longer --last.", style_func=str)
        except PlatformFault as fault:
            raise CommandError(printable(f"{address}: {fault}")) from None

    def _review_batch(self, batch: Batch, options: dict[str, Any]) -> None:
        for problem in batch.problems:
            self.stderr.write(printable(problem))
        reviewed = []
        try:
            with Progress(len(batch.sources), "call") as progress:
                for source, result in self._review(batch, options):
                    with progress.step():
                        if isinstance(result, Report):
                            reviewed.append((source, result))
                            self._print(source, result, as_json=options["json"])
                        else:
                            batch.problems.append(source.problem(result))
                            self.stderr.write(printable(batch.problems[-1]))
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would complain again as it flushes on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        except ModelUnavailable as error:
            smaller = "" if options["timing_only"] else " With --timing-only, the transcription model is not needed."
            raise CommandError(f"{error}{smaller}") from error
        if len(reviewed) > 1 and not options["json"]:
            from reviews.display.terminal import print_overview

            print_overview([(source.label, report) for source, report in reviewed])
        try:
            self._write_files(reviewed, options)
        except OSError as error:
            raise CommandError(f"Cannot write {error.filename or 'the report'}: {error.strerror}.") from error
        if batch.problems:
            raise CommandError(f"{len(batch.problems)} of the files or listed calls could not be reviewed.")

    def _review(self, batch: Batch, options: dict[str, Any]) -> Iterator[tuple[Source, Report | UnreadableAudio]]:
        recorded = [source for source in batch.sources if source.audio]
        hearings = hear_many(
            [source.audio for source in recorded],
            caller_channel=options["caller_channel"],
            transcribe=None if options["timing_only"] else built_in_transcriber(),
            events=[source.events for source in recorded],
        )
        for source in batch.sources:
            if source.audio:
                heard = next(hearings)
                if isinstance(heard, UnreadableAudio):
                    yield source, heard
                    continue
                timeline = arrange(heard, reply_starts_s=reply_starts_s(source.events))
            else:
                timeline = Timeline(source.export.duration_s if source.export else 0.0)
            yield source, assess(timeline, source.snapshot(options["platform"]), source.events)

    def _print(self, source: Source, report: Report, *, as_json: bool) -> None:
        if as_json:
            self.stdout.write(json.dumps({"file": source.label, **report.model_dump(mode="json")}))
            self.stdout.flush()
        else:
            from reviews.display.terminal import print_report

            print_report(report, source.label)

    def _write_files(self, reviewed: list[tuple[Source, Report]], options: dict[str, Any]) -> None:
        if options["csv"] and reviewed:
            from voicelab.files.spreadsheets import write_rows

            rows = (
                [source.label, *map(figures_of(report).get, FIGURES), report.verdict.value]
                for source, report in reviewed
            )
            with options["csv"].open("w", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(write_rows(["file", *FIGURES, "verdict"], rows))
        if options["html"] and reviewed:
            from reviews.pages.standalone import write_html

            write_html(options["html"], reviewed, with_audio=not options["no_audio"])
            self.stderr.write(f"Wrote {options['html']}", style_func=str)


def _period(text: str) -> timedelta:
    if not (given := re.fullmatch(r"([1-9][0-9]{0,2})([mhdw])", text.strip().lower())):
        raise ArgumentTypeError("write up to three digits and m, h, d or w, as in 7d")
    return timedelta(**{PERIOD_UNITS[given[2]]: int(given[1])})


def _check_output(path: Path | None, suffixes: tuple[str, ...]) -> None:
    if path is None:
        return
    # `--html *.mp3` would otherwise write over the first recording.
    if path.suffix.lower() not in suffixes and path.is_file() and path.stat().st_size:
        refusal = f"{path} would be overwritten. Give the report a name ending in {suffixes[0]}."
        raise CommandError(printable(refusal), returncode=2)
    if not path.parent.is_dir():
        raise CommandError(f"Cannot write {path}: there is no folder {path.parent}.", returncode=2)
