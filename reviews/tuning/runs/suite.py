"""Scenarios as tests, each with thresholds to meet."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement, tostring

from pydantic import Field

from calls.checks.kinds import Checks
from calls.record.snapshot import SettingValue
from calls.scenarios.files.shapes import Thresholds
from calls.scenarios.script import Script
from reviews.report import CheckKind, Report
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs.plan import Finished, FixedPlan, NextCall
from reviews.tuning.suites.pass_rates import PassRate, pass_rates
from reviews.verdicts.limits import check_limits
from reviews.verdicts.parts import Part
from voicelab.frozen import Frozen
from voicelab.terminal import printable
from voicelab.workspaces.needs_you import raise_item, withdraw_item


class Case(Frozen):
    scenario: str
    # Skipped if the run has not come to it, or was cancelled first.
    outcome: Literal["passed", "failed", "skipped"]
    # None if it was not called to its end.
    call_id: UUID | None = None
    duration_s: float = 0
    failures: tuple[str, ...] = ()
    # Empty where the scenario's own caller called.
    caller: str = ""
    repetition: int = 0

    @property
    def name(self) -> str:
        details = ", ".join(filter(None, (self.caller, f"call {self.repetition + 1}" if self.repetition else "")))
        return f"{self.scenario} ({details})" if details else self.scenario


class SuiteResult(Frozen):
    passed: bool
    outcome: Literal["passed", "failed", "cancelled", "incomplete"]
    cases: tuple[Case, ...]
    # Of the calls that went to their end; None if there are none. The lowest rate comes first.
    pass_rate: PassRate | None = None
    by_caller: tuple[PassRate, ...] = ()
    by_scenario: tuple[PassRate, ...] = ()

    @property
    def rates_to_show(self) -> list[tuple[str, PassRate]]:
        """Only those that say more than the list of cases does."""
        shown = [("Caller", rate) for rate in self.by_caller]
        if len(self.by_scenario) > 1 and any(rate.calls > 1 for rate in self.by_scenario):
            shown += [("Scenario", rate) for rate in self.by_scenario]
        return [*shown, ("All calls", self.pass_rate)] if self.pass_rate and self.pass_rate.calls > 1 else shown

    def junit_xml(self, name: str) -> bytes:
        outcomes = [case.outcome for case in self.cases]
        counts = {"tests": len(outcomes), "failures": outcomes.count("failed"), "skipped": outcomes.count("skipped")}
        root = Element("testsuites")
        suite = SubElement(root, "testsuite", {key: str(count) for key, count in counts.items()}, name=printable(name))
        for case in self.cases:
            test = SubElement(
                suite, "testcase", classname="voicelab", name=printable(case.name), time=f"{case.duration_s:g}"
            )
            if case.outcome == "failed":
                failure = SubElement(test, "failure", message=printable(" ".join(case.failures)))
                failure.text = "\n".join(map(printable, case.failures))
            elif case.outcome == "skipped":
                SubElement(test, "skipped", message=f"The run is {self.outcome}.")
        return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def failure_key(suite_id: int) -> str:
    """Of the Needs-you item that stands while a stored suite fails."""
    return f"suite:{suite_id}"


def _key(script: Script) -> tuple[str, str, int]:
    return script.name, script.caller_name, script.repetition


class SuitePlan(FixedPlan):
    result_type = SuiteResult

    scripts: tuple[Script, ...]
    thresholds: Thresholds = Thresholds()
    overrides: dict[str, SettingValue] = Field(default_factory=dict)
    # Only in a plan of the first release; the audience names the agent now.
    agent_url: str | None = None
    # Set if it runs a stored suite just as it is stored. Only such a run says whether that suite passes.
    suite_id: int | None = None

    @property
    def most_calls(self) -> int:
        return len(self.scripts)

    def nth_call(self, index: int) -> NextCall:
        script = self.scripts[index]
        script = script.model_copy(update={"checks": script.checks.within(self.thresholds)})
        return NextCall(script, overrides=self.overrides, agent=self.agent_url)

    def result(self, run: Run, finished: Sequence[Finished]) -> SuiteResult:
        called: dict[tuple[str, str, int], list[Finished]] = defaultdict(list)
        for done in reversed(finished):
            called[_key(Script.model_validate(done.snapshot.scenario))].append(done)
        cases = tuple(self._case(run, script, called[_key(script)]) for script in self.scripts)
        outcomes = {case.outcome for case in cases}
        judged = [(case, case.outcome == "passed") for case in cases if case.call_id]
        found: dict[str, Any] = {
            "cases": cases,
            "pass_rate": PassRate.of([passed for _, passed in judged]) if judged else None,
            "by_caller": pass_rates((case.caller, passed) for case, passed in judged if case.caller),
            "by_scenario": pass_rates((case.scenario, passed) for case, passed in judged),
        }
        if run.status == Run.Status.CANCELLED:
            return SuiteResult(passed=False, outcome="cancelled", **found)
        if outcomes <= {"passed"}:
            return SuiteResult(passed=True, outcome="passed", **found)
        return SuiteResult(passed=False, outcome="failed" if "failed" in outcomes else "incomplete", **found)

    def _case(self, run: Run, script: Script, calls: list[Finished]) -> Case:
        """Takes the last of `calls`, since two suites of one run may hold the same scenario."""
        case = Case(scenario=script.name, caller=script.caller_name, repetition=script.repetition, outcome="skipped")
        if not calls and run.status == Run.Status.FAILED:
            return case.model_copy(update={"outcome": "failed", "failures": ("It was not called to its end.",)})
        if not calls:
            return case
        done = calls.pop()
        failures = tuple(self._failures(done.report))
        measured = {"call_id": done.call.pk, "duration_s": done.report.duration_s, "failures": failures}
        return case.model_copy(update={"outcome": "failed" if failures else "passed", **measured})

    def _failures(self, report: Report) -> list[str]:
        if any(check.kind is CheckKind.COMPLETED for check in report.checks):
            return report.failures
        # The call was placed before an upgrade, so its snapshot lacks the suite's limits.
        failures = [
            check.evidence for check in check_limits(report, Part(Checks()), self.thresholds) if not check.passed
        ]
        for step in report.steps:
            if step.outcome == "not_exercised":
                failures.append(f"Step {step.step + 1} was not exercised.")
            elif step.outcome == "failed":
                failures.append(f"The reply to step {step.step + 1} lacked: {', '.join(step.missing_words)}.")
        return failures

    def conclude(self, run: Run, finished: Sequence[Finished]) -> None:
        suite = Suite.objects.filter(pk=self.suite_id).first() if self.suite_id else None
        result = self.result(run, finished)
        if suite and result.outcome == "passed":
            withdraw_item(run.workspace, failure_key(suite.pk))
        elif suite and result.outcome == "failed":
            failures = (f"{case.name}: {failure}" for case in result.cases for failure in case.failures)
            detail = " ".join([run.reason, *failures]).strip()
            raise_item(run.workspace, failure_key(suite.pk), f"{run.name} failed", detail, link=run.get_absolute_url())
