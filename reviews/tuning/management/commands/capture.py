from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError

from calls.models import Call
from reviews.tuning.capturing import scenario_from
from reviews.tuning.management.base import TuningCommand
from voicelab.runtime.first_run import workspace_named


class Command(TuningCommand):
    help = "Make a scenario of a reviewed call's caller."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("call", type=UUID, help="the call's id")
        parser.add_argument("--name", default="", help="for the scenario")

    def handle(self, *args: Any, **options: Any) -> None:
        call = Call.objects.filter(workspace=workspace_named(options["workspace"]), pk=options["call"]).first()
        if call is None:
            raise ValidationError(f"There is no call {options['call']}.")
        scenario = scenario_from(call, options["name"])
        self.show({"id": scenario.pk, "name": scenario.name}, [f"Play it with: voicelab call --scenario {scenario}"])
