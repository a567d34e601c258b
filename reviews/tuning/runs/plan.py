from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from calls.lines.script import Script
from calls.models import Call
from calls.snapshot import SettingValue, Snapshot
from reviews.report import Report
from reviews.tuning.models import Run
from voicelab.frozen import Frozen
from voicelab.profiles.models import Draft


class Audience(Frozen):
    """Whom every call of a run is placed as, so that its calls differ only in what is being tried."""

    purpose: str | None = None
    line: str | None = None
    contact: str | None = None

    @classmethod
    def of(cls, draft: Draft | None, line: str | None = None) -> "Audience":
        aimed_at = {draft.scope: draft.target} if draft and draft.scope in cls.model_fields else {}
        return cls(**aimed_at | ({"line": line} if line else {}))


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
    agent_url: str | None = None


class Plan(Frozen):
    result_type: ClassVar[type[Frozen]]

    audience: Audience = Audience()

    @property
    @abstractmethod
    def most_calls(self) -> int: ...

    @abstractmethod
    def next_call(self, run: Run, finished: Sequence[Finished]) -> NextCall | None:
        """None when the run is complete. A ValidationError ends it with that reason."""

    @abstractmethod
    def result(self, run: Run, finished: Sequence[Finished]) -> Frozen | None:
        """What the calls so far show, however the run ended."""

    def conclude(self, run: Run, finished: Sequence[Finished]) -> None:
        """Called once, however the run ended."""
