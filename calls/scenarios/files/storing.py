"""Puts what a file holds into the database."""

import hashlib
from collections.abc import Callable
from typing import Any

from django.core.files.base import File
from django.db import transaction

from calls.checks.kinds import Checks, StepChecks
from calls.models import BorrowedRecording, Scenario, ScenarioStep
from calls.record.unwanted_files import erase_after_commit
from calls.scenarios.files.shapes import CallerShape, ScenarioShape
from voicelab.workspaces.models import Workspace

# Gives the content of a recording that a shape names.
Recordings = Callable[[str], "File[bytes]"]


def caller_columns(caller: CallerShape, recordings: Recordings) -> dict[str, Any]:
    plain = caller.model_dump(exclude={"voice", "noise"})
    return plain | {"caller_voice": caller.voice or "", "noise": caller.noise and recordings(caller.noise)}


@transaction.atomic
def store_scenario(workspace: Workspace, shape: ScenarioShape, recordings: Recordings) -> Scenario:
    """Replaces the scenario of that name, which stays in its suites and with its contact."""
    old_noise = Scenario.objects.filter(workspace=workspace, name=shape.name).values_list("noise", flat=True).first()
    columns = shape.model_dump(include={"description", "persona", "goal", "max_turns"})
    columns |= {"answers": list(map(list, shape.answers.items())), "checks": Checks.of(shape).as_written()}
    scenario, is_new = Scenario.objects.update_or_create(
        workspace=workspace, name=shape.name, defaults=columns | caller_columns(shape.caller, recordings)
    )
    if old_noise:
        erase_after_commit(old_noise)
    if not is_new:
        scenario.steps.all().delete()
    ScenarioStep.objects.bulk_create(
        ScenarioStep(
            workspace=workspace,
            scenario=scenario,
            position=position,
            action=step.action,
            text=step.text,
            recording=step.recording and recordings(step.recording),
            after_ms=step.after_ms,
            checks=StepChecks.of(step).as_written(),
        )
        for position, step in enumerate(shape.steps)
    )
    return scenario


def borrow(workspace: Workspace, recording: "File[bytes]") -> str:
    """The storage's name for a copy that is kept while it is in use."""
    sha256 = hashlib.sha256(recording.read()).hexdigest()
    copy = BorrowedRecording.objects.filter(workspace=workspace, sha256=sha256).first()
    copy = copy or BorrowedRecording(workspace=workspace, sha256=sha256, recording=recording)
    copy.save()
    return copy.recording.name or ""
