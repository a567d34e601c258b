"""What a suite's run is made of. One run may hold several suites, and scenarios that belong to none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic
from django.core.exceptions import ValidationError

from calls.scenarios.files.reading import Disk, ScenarioFiles
from calls.scenarios.files.running import borrowing, script_in
from calls.scenarios.files.shapes import NamedCaller, SuiteShape, Thresholds
from calls.scenarios.script import Script
from reviews.tuning.models import Suite
from voicelab.workspaces.models import Workspace

MOST_CALLS = 1000


@dataclass(frozen=True)
class SuitePart:
    # Its recordings have the storage's names.
    shape: SuiteShape
    scripts: Sequence[Script]

    @classmethod
    def of(cls, scripts: Sequence[Script], **fields: Any) -> "SuitePart":
        return cls(SuiteShape.model_construct(scenarios=(), **fields), scripts)

    @classmethod
    def stored(cls, suite: Suite) -> "SuitePart":
        return cls(suite.shape(), [scenario.script() for scenario in suite.scenarios.prefetch_related("steps")])

    def limits(self, thresholds: Mapping[str, float]) -> Thresholds:
        try:
            return Thresholds.model_validate({**self.shape.limits.model_dump(), **thresholds})
        except pydantic.ValidationError as error:
            raise ValidationError([f"{problem['loc'][0]}: {problem['msg']}." for problem in error.errors()]) from error

    def calls(
        self, thresholds: Mapping[str, float], callers: Sequence[NamedCaller], repeat: int | None
    ) -> Iterator[Script]:
        """Each scenario by each caller, and then all of it again. What is given overrides the suite's own."""
        limits, callers = self.limits(thresholds), callers or self.shape.callers
        if len({caller.label for caller in callers}) < len(callers):
            raise ValidationError("Two callers would have the same name in the results. Give each a name of its own.")
        for repetition in range(repeat or self.shape.repeat):
            for script in self.scripts:
                script = script.model_copy(update={"checks": script.checks.within(limits), "repetition": repetition})
                for caller in callers:
                    yield caller.applied_to(script).model_copy(update={"caller_name": caller.label})
                if not callers:
                    yield script


def parts_in_files(workspace: Workspace, paths: Sequence[str]) -> list[SuitePart]:
    """For the command line only. A scenario that a suite names is not called a second time by itself."""
    files = ScenarioFiles(Disk()).read(paths)
    parts = [
        SuitePart(
            suite.renamed(borrowing(workspace, files)), [script_in(workspace, files, name) for name in suite.scenarios]
        )
        for suite in files.suites.values()
    ]
    in_suites = {name for suite in files.suites.values() for name in suite.scenarios}
    for name in files.scenarios:
        if name not in in_suites:
            script = script_in(workspace, files, name)
            # A file that says what to check is held to that alone, as under `voicelab call`.
            has_checks = script.checks or any(step.checks for step in script.steps)
            parts.append(SuitePart.of([script], limits=Thresholds(min_score=None) if has_checks else Thresholds()))
    return parts


def name_of(paths: Sequence[str]) -> str:
    return ", ".join(Path(path).resolve().stem for path in paths)


def agreed(parts: Sequence[SuitePart], field: str) -> str:
    values: set[str] = {getattr(part.shape, field) for part in parts if part.shape.name}
    if len(values) > 1:
        raise ValidationError(f"These suites do not name the same {field}. Run them one at a time.")
    return values.pop() if values else ""
