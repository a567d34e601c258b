"""The scenarios that every workspace starts with. They suit any business, and the demo rewords some for its own."""

from functools import cache
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import transaction

from calls.models import Scenario
from calls.scenarios.files.reading import Disk, ScenarioFiles
from calls.scenarios.files.shapes import ScenarioShape
from calls.scenarios.files.storing import store_scenario
from calls.scenarios.script import Script
from voicelab.workspaces.models import Workspace

DEFAULT_SCENARIO = "questions"
LIBRARY = Path(__file__).with_name("library")
GENERAL = LIBRARY / "general"
DEMO = LIBRARY.with_name("demo")


@cache
def shipped(folder: Path) -> ScenarioFiles:
    return ScenarioFiles(Disk()).read([str(folder)])


def _shipped_to(workspace: Workspace) -> dict[str, ScenarioShape]:
    return shipped(LIBRARY).scenarios | (shipped(DEMO).scenarios if workspace.is_demo else {})


@transaction.atomic
def install_shipped(workspace: Workspace) -> None:
    """Only into a workspace with no scenarios, so that an operator's edits and deletions stand."""
    if not Scenario.objects.filter(workspace=workspace).exists():
        for shape in _shipped_to(workspace).values():
            store_scenario(workspace, shape, shipped(LIBRARY).recording)


def find_scenario(workspace: Workspace, name: str) -> Scenario:
    install_shipped(workspace)
    scenarios = Scenario.objects.filter(workspace=workspace)
    if found := scenarios.filter(name=name).first():
        return found
    known = ", ".join(scenarios.values_list("name", flat=True))
    raise ValidationError({"scenario": f"There is no scenario named {name!r}. Choose from: {known}."})


def find_script(workspace: Workspace, name: str) -> Script:
    """The general scenarios and the default one answer to their names in any workspace, even once deleted."""
    try:
        return find_scenario(workspace, name).script()
    except ValidationError:
        if name != DEFAULT_SCENARIO and name not in shipped(GENERAL).scenarios:
            raise
        return _shipped_to(workspace)[name].script()


def default_script(workspace: Workspace, *, calls_an_agent: bool) -> Script:
    """Commands start in the demo's workspace, whose questions mean nothing to somebody's own agent."""
    if calls_an_agent and workspace.is_demo:
        return shipped(LIBRARY).scenarios[DEFAULT_SCENARIO].script()
    return find_script(workspace, DEFAULT_SCENARIO)


def as_shipped(workspace: Workspace) -> list[str]:
    """The names of the workspace's shipped scenarios that nobody has edited."""
    shapes = _shipped_to(workspace)
    stored = Scenario.objects.filter(workspace=workspace, name__in=list(shapes))
    return [scenario.name for scenario in stored if scenario.script() == shapes[scenario.name].script()]
