import json
import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from calls.models import Call
from calls.scenarios.files.running import check_files, scripts_from
from calls.scenarios.script import Script
from calls.scenarios.shipped import default_script
from calls.session.dialling import hang_up, place_test_call
from reviews.display.terminal import print_report
from reviews.lifecycle.backlog import wait_for_review
from reviews.lifecycle.hearings import local_recording
from reviews.report import Report, Verdict
from voicelab.directory.finding import get_or_create_contact, get_or_create_line
from voicelab.profiles.controls import Value, parse_assignments
from voicelab.profiles.drafts import find_draft
from voicelab.profiles.layers import Purpose
from voicelab.runtime.first_run import add_workspace_option
from voicelab.runtime.running import running_lab
from voicelab.storage.home import Home
from voicelab.terminal import LabCommand, printable
from voicelab.workspaces.models import Workspace

INTERRUPTED_STATUS = 130


class Command(LabCommand):
    help = "Place one test call and print its review. Exits with 1 if its verdict is fail."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--scenario",
            action="append",
            default=[],
            metavar="NAME_OR_FILE",
            help="what the caller does; one call for each",
        )
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for this call only")
        parser.add_argument("--draft", metavar="NAME_OR_ID", help="test this draft")
        parser.add_argument("--purpose", choices=Purpose.values)
        parser.add_argument("--line", metavar="NUMBER", help="call this line's profile")
        parser.add_argument("--contact", metavar="NUMBER", help="call as this contact")
        parser.add_argument("--agent", metavar="AGENT", help="a saved agent's name, or an address")
        add_workspace_option(parser)
        parser.add_argument("--json", action="store_true", help="print the review as one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        failures = []
        try:
            overrides = parse_assignments(options["set"])
            check_files(options["scenario"])
            with running_lab(options["workspace"]) as workspace:
                scripts = scripts_from(workspace, options["scenario"])
                for script in scripts or [default_script(workspace, calls_an_agent=bool(options["agent"]))]:
                    call = _place(workspace, script, overrides, options)
                    self.stderr.write(f"Calling, in real time, with the {script.name} scenario…", style_func=str)
                    self._show(call, report := _wait(call), options["json"])
                    if call.status != Call.Status.DONE:
                        failures.append(f"The call ended as {call.status}. {call.failure}".strip())
                    elif report.verdict is Verdict.FAIL:
                        failures.append(" ".join(["The verdict is fail.", *report.failures]))
        except ValidationError as error:
            raise CommandError("\n".join(map(printable, error.messages)), returncode=2) from error
        if failures:
            raise CommandError("\n".join(map(printable, failures)))

    def _show(self, call: Call, report: Report, as_json: bool) -> None:
        if as_json:
            self.stdout.write(json.dumps(review_json(call, report)))
        else:
            print_report(report, str(call))
            if recording := recording_on_disk(call):
                self.stdout.write(f"Recording: {recording}")


def review_json(call: Call, report: Report) -> dict[str, Any]:
    recording = recording_on_disk(call)
    return {
        "id": str(call.pk),
        "status": call.status,
        "failure": call.failure,
        **report.model_dump(mode="json"),
        "recording": recording and str(recording),
        "snapshot": call.snapshot,
    }


def recording_on_disk(call: Call) -> Path | None:
    """Where the recording is, or else where a copy has been put, for a storage that is not a folder."""
    if not call.recording:
        return None
    try:
        return Path(call.recording.path)
    except NotImplementedError:
        folder = Home(settings.VOICELAB_HOME).downloads
        folder.mkdir(mode=0o700, exist_ok=True)
        with local_recording(call) as copy:
            return Path(shutil.move(copy, folder / f"{call.pk}{copy.suffix}"))


def _place(workspace: Workspace, script: Script, overrides: dict[str, Value], options: dict[str, Any]) -> Call:
    return place_test_call(
        workspace,
        scenario=script,
        overrides=overrides,
        draft=find_draft(workspace, options["draft"]) if options["draft"] else None,
        purpose=options["purpose"],
        line=get_or_create_line(workspace, options["line"]) if options["line"] else None,
        contact=get_or_create_contact(workspace, options["contact"]) if options["contact"] else None,
        agent=options["agent"],
        before_dialling=lambda caveats: sys.stderr.writelines(
            f"{printable(sentence)}\n" for sentence in caveats.sentences
        ),
    )


def _wait(call: Call) -> Report:
    try:
        return wait_for_review(call)
    except Call.DoesNotExist as error:
        raise CommandError(str(error)) from error
    except KeyboardInterrupt:
        hang_up(call)
        raise CommandError("Hung up. The call keeps what was recorded.", returncode=INTERRUPTED_STATUS) from None
