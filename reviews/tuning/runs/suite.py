"""Scenarios as tests, each with thresholds to meet."""

from collections.abc import Iterator, Sequence
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement, tostring

from pydantic import Field

from calls.lines.script import Script
from calls.snapshot import SettingValue
from reviews.figures import figures_of, printable
from reviews.report import Report
from reviews.tuning.models import Run
from reviews.tuning.runs.plan import Finished, NextCall, Plan
from voicelab.frozen import Frozen
from voicelab.profiles.needs_you import raise_item, withdraw_item


class Thresholds(Frozen):
    """Each is `min_` or `max_` and the name of a review's figure."""

    min_score: int | None = Field(90, ge=0, le=100)
    max_median_wait_s: float | None = Field(None, ge=0)
    max_ignored_interruptions: int | None = Field(None, ge=0)
    max_false_stops: int | None = Field(None, ge=0)
    max_cut_ins: int | None = Field(None, ge=0)

    def failures(self, report: Report) -> Iterator[str]:
        """What was not measured or not exercised is never a pass."""
        figures = figures_of(report)
        for name, limit in self.model_dump(exclude_none=True).items():
            bound, _, figure = name.partition("_")
            if (value := figures[figure]) is None:
                yield f"{figure} was not measured."
            elif value < limit if bound == "min" else value > limit:
                yield f"{figure} was {value:g}, {'under' if bound == 'min' else 'over'} {limit:g}."
        for step in report.steps:
            if step.outcome == "not_exercised":
                yield f"Step {step.step + 1} was not exercised."
            elif step.outcome == "failed":
                yield f"The reply to step {step.step + 1} lacked: {', '.join(step.missing_words)}."


class Case(Frozen):
    scenario: str
    # None if it was never called, which is a failure too.
    call_id: UUID | None = None
    duration_s: float = 0
    failures: tuple[str, ...]


class SuiteResult(Frozen):
    passed: bool
    cases: tuple[Case, ...]

    def junit_xml(self, name: str) -> bytes:
        failed = sum(bool(case.failures) for case in self.cases)
        root = Element("testsuites")
        suite = SubElement(root, "testsuite", name=printable(name), tests=str(len(self.cases)), failures=str(failed))
        for case in self.cases:
            test = SubElement(suite, "testcase", classname="voicelab", name=case.scenario, time=f"{case.duration_s:g}")
            if case.failures:
                SubElement(test, "failure", message=printable(" ".join(case.failures)))
        return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


class SuitePlan(Plan):
    scripts: tuple[Script, ...]
    thresholds: Thresholds = Thresholds()
    overrides: dict[str, SettingValue] = Field(default_factory=dict)
    agent_url: str | None = None
    # Nobody is watching such a run, so its failure is brought to the operator's notice.
    is_scheduled: bool = False

    @property
    def most_calls(self) -> int:
        return len(self.scripts)

    def next_call(self, run: Run, finished: Sequence[Finished]) -> NextCall | None:
        if len(finished) >= self.most_calls:
            return None
        return NextCall(self.scripts[len(finished)], overrides=self.overrides, agent_url=self.agent_url)

    def result(self, finished: Sequence[Finished]) -> SuiteResult:
        called = {done.call.snapshot["scenario"]["name"]: done for done in finished}
        cases = [self._case(script.name, called.get(script.name)) for script in self.scripts]
        return SuiteResult(passed=not any(case.failures for case in cases), cases=tuple(cases))

    def _case(self, scenario: str, done: Finished | None) -> Case:
        if done is None:
            return Case(scenario=scenario, failures=("It was not called to its end.",))
        failures = tuple(self.thresholds.failures(done.report))
        return Case(scenario=scenario, call_id=done.call.pk, duration_s=done.report.duration_s, failures=failures)

    def conclude(self, run: Run, finished: Sequence[Finished]) -> None:
        if not self.is_scheduled or run.status == Run.Status.CANCELLED:
            return
        key, result = f"suite:{run.name}", self.result(finished)
        if result.passed:
            withdraw_item(run.workspace, key)
        else:
            detail = " ".join(f"{case.scenario}: {failure}" for case in result.cases for failure in case.failures)
            raise_item(
                run.workspace, key, f"{run.name} failed", f"{run.reason} {detail}".strip(), link=run.get_absolute_url()
            )
