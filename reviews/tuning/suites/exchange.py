"""Imports scenario and suite files into a workspace, and exports its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from calls.agents.finding import find_agent
from calls.models import Scenario
from calls.scenarios.files.reading import ScenarioFiles
from calls.scenarios.files.shapes import SuiteShape
from calls.scenarios.files.storing import caller_columns, store_scenario
from calls.scenarios.files.writing import files_of, zipped
from calls.scenarios.shipped import GENERAL, find_scenario, install_shipped, shipped
from reviews.tuning.models import Suite
from reviews.tuning.runs.starting import find_suite
from voicelab.directory.finding import find_line
from voicelab.workspaces.models import Workspace


@dataclass(frozen=True)
class ImportedNames:
    scenarios: list[str]
    suites: list[str]
    replaced: list[str]

    @property
    def in_words(self) -> str:
        lists = {"Imported scenarios": self.scenarios, "Imported suites": self.suites, "Replaced": self.replaced}
        return " ".join(f"{label}: {', '.join(names)}." for label, names in lists.items() if names)


@transaction.atomic
def import_files(workspace: Workspace, files: ScenarioFiles) -> ImportedNames:
    """All or nothing. A scenario or suite replaces the one of its name."""
    install_shipped(workspace)
    replaced = [
        *Scenario.objects.filter(workspace=workspace, name__in=files.scenarios).values_list("name", flat=True),
        *Suite.objects.filter(workspace=workspace, name__in=files.suites).values_list("name", flat=True),
    ]
    for scenario in files.scenarios.values():
        store_scenario(workspace, scenario, files.recording)
    for suite in files.suites.values():
        try:
            _store_suite(workspace, suite, files)
        except ValidationError as error:
            raise ValidationError(f"The suite {suite.name}: {' '.join(error.messages)} Nothing was imported.") from None
    return ImportedNames(list(files.scenarios), list(files.suites), replaced)


def _store_suite(workspace: Workspace, shape: SuiteShape, files: ScenarioFiles) -> None:
    agent = find_agent(workspace, shape.agent) if shape.agent else None
    if agent and not agent.pk:
        raise ValidationError("A stored suite calls a saved agent. Save this address under Agents first.")
    line = find_line(workspace, shape.line) if shape.line else None
    if line and not line.pk:
        raise ValidationError(f"The workspace has no line {line.number}. Add it under Lines first.")
    columns = shape.model_dump(include={"repeat", "every_hours", "max_cost"}) | shape.limits.model_dump()
    Suite(**columns).clean_fields(exclude={"workspace", "name", "last_scheduled_at"})
    suite, _ = Suite.objects.update_or_create(
        workspace=workspace, name=shape.name, defaults=columns | {"agent": agent, "line": line}
    )
    suite.scenarios.set([_scenario(workspace, name) for name in shape.scenarios])
    suite.callers.all().delete()
    for caller in shape.callers:
        suite.callers.create(workspace=workspace, **caller_columns(caller, files.recording))


def _scenario(workspace: Workspace, name: str) -> Scenario:
    general = shipped(GENERAL)
    if name in general.scenarios and not Scenario.objects.filter(workspace=workspace, name=name).exists():
        return store_scenario(workspace, general.scenarios[name], general.recording)
    return find_scenario(workspace, name)


def export_files(workspace: Workspace, scenarios: Sequence[str] = (), suites: Sequence[str] = ()) -> dict[str, bytes]:
    """With no names, everything. A suite brings its scenarios."""
    install_shipped(workspace)
    chosen_suites = [find_suite(workspace, name) for name in suites]
    rows = Scenario.objects.filter(workspace=workspace).prefetch_related("steps")
    if scenarios or suites:
        named = [find_scenario(workspace, name) for name in scenarios]
        named += [scenario for suite in chosen_suites for scenario in suite.scenarios.all()]
        rows = rows.filter(pk__in=[scenario.pk for scenario in named])
    else:
        everything = Suite.objects.filter(workspace=workspace).select_related("agent", "line")
        chosen_suites = list(everything.prefetch_related("scenarios", "callers"))
    return files_of([*(scenario.shape() for scenario in rows), *(suite.shape() for suite in chosen_suites)])


def download(files: dict[str, bytes]) -> HttpResponse:
    """One file as it is, and several as a ZIP file."""
    name, content = next(iter(files.items())) if len(files) == 1 else ("scenarios.zip", zipped(files))
    response = HttpResponse(content, content_type="application/yaml" if len(files) == 1 else "application/zip")
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
