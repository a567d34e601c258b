from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from calls.demo import load_demo, place_first_call
from calls.models import DemoProgress
from voicelab.terminal import LabCommand
from voicelab.workspaces.founding import ensure_first_workspace


class Command(LabCommand):
    help = "Fill a new home's demo workspace and place its first call. Each happens only once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--no-call", dest="call", action="store_false", help="Load the business only.")

    def handle(self, *args: Any, call: bool, **options: Any) -> None:
        workspace = ensure_first_workspace()
        if not workspace.is_demo:
            return
        with transaction.atomic():
            progress, is_new = DemoProgress.objects.get_or_create(workspace=workspace)
            if is_new:
                load_demo(workspace)
        if call:
            with transaction.atomic():
                if DemoProgress.objects.filter(pk=progress.pk, called=False).update(called=True):
                    place_first_call(workspace)
