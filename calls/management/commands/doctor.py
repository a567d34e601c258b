import json
from argparse import ArgumentParser
from dataclasses import asdict
from itertools import chain
from typing import Any

from django.core.management.base import CommandError

from calls.doctor import check_lab, check_workspace
from voicelab.runtime.running import running_lab
from voicelab.terminal import LabCommand
from voicelab.workspaces.models import Workspace


class Command(LabCommand):
    help = "Check each configured service. Starts whatever it needs, and places no call."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object for each check")

    def handle(self, *args: Any, **options: Any) -> None:
        failed = 0
        with running_lab():
            for checkup in chain(check_lab(), *map(check_workspace, Workspace.objects.all())):
                failed += not checkup.ok
                line = f"{'ok    ' if checkup.ok else 'FAILED'}  {checkup.service}  {checkup.detail}".rstrip()
                self.stdout.write(json.dumps(asdict(checkup)) if options["json"] else line)
        if failed:
            raise CommandError(f"{failed} of the checks failed.")
