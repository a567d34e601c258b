from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from django.core.exceptions import ValidationError

from calls.models import Agent, Call
from calls.record.snapshot import SettingValue, Snapshot
from calls.scenarios.script import Script
from reviews.report import Report
from reviews.tuning.models import Run
from voicelab.directory.models import Line
from voicelab.frozen import Frozen
from voicelab.profiles.drafts import check_aim, is_aimed_at
from voicelab.profiles.models import Draft


class Audience(Frozen):
    """Whom every call of a run is placed as, so that its calls differ only in what is being tried."""

    purpose: str | None = None
    line: str | None = None
    contact: str | None = None
    # A saved agent's name or an address; None for the Lab's own engine.
    agent: str | None = None

    @classmethod
    def of(cls, drafts: Sequence[Draft], line: Line | None, agent: Agent | None = None) -> "Audience":
        """Refuses calls that applying one of the drafts would not reach, since they would be no test of it."""
        aims = {(draft.scope, draft.target) for draft in drafts if draft.scope in cls.model_fields}
        if len(aims) > 1:
            raise ValidationError(
                "These drafts are for different lines, contacts or purposes, so no call fits them all."
            )
        called = agent.reference if agent else None
        if line is None:
            return cls(**dict(aims), agent=called)
        for draft in drafts:
            check_aim(draft, line=line.number)
            if not is_aimed_at(draft, purpose=line.purpose, line=None, contact=None):
                raise ValidationError(f"“{draft}” is aimed at {draft.layer_name}, and {line} has another purpose.")
        return cls(**dict(aims) | {"line": line.number}, agent=called)


@dataclass(frozen=True)
class Finished:
    """A call of the run that went to its end and has been reviewed."""

    arm: int
    note: str
    call: Call
    snapshot: Snapshot
    report: Report


@dataclass(frozen=True)
class NextCall:
    script: Script
    arm: int = 0
    note: str = ""
    draft: Draft | None = None
    overrides: dict[str, SettingValue] = field(default_factory=dict)
    # In place of the audience's.
    agent: str | None = None


class Plan(Frozen):
    result_type: ClassVar[type[Frozen]]

    audience: Audience = Audience()

    @property
    @abstractmethod
    def most_calls(self) -> int: ...

    @abstractmethod
    def next_calls(self, run: Run, finished: Sequence[Finished], placed: int) -> list[NextCall]:
        """Those to place now. With none, and none under way, the run is complete. A ValidationError ends it."""

    @abstractmethod
    def result(self, run: Run, finished: Sequence[Finished]) -> Frozen | None:
        """What the calls so far show, however the run ended."""

    def conclude(self, run: Run, finished: Sequence[Finished]) -> None:
        """Called once, however the run ended."""


class FixedPlan(Plan):
    """Its calls are known beforehand, so they may run side by side, and `finished` may have gaps."""

    at_once: int = 1

    @abstractmethod
    def nth_call(self, index: int) -> NextCall: ...

    def next_calls(self, run: Run, finished: Sequence[Finished], placed: int) -> list[NextCall]:
        return [self.nth_call(index) for index in range(placed, min(self.most_calls, len(finished) + self.at_once))]
