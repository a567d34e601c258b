"""Stages that an outside agent reports about its own turns."""

from dataclasses import dataclass
from uuid import UUID

from django.utils import timezone

from calls.assistant.board import store
from calls.assistant.board.publishing import publish, written
from calls.assistant.stages import Compacted, CompactionKind, Entry, Mark, Outcome, Stage, TurnScope


@dataclass(frozen=True)
class OutsideStage:
    request_id: UUID
    stage: Stage
    detail: str
    by: str
    # By the agent's own clock, from its first stage. Without it, the time of arrival is used.
    at_s: float | None = None
    chars: int | None = None
    background: bool = False


def publish_report(scope: TurnScope, report: OutsideStage) -> None:
    """Returns once the board holds it, so that the agent's next report follows on. A done request stays done."""
    now, before = timezone.now(), store.find_entry(scope, report.request_id)
    if before and before.done:
        return
    is_background_pass = (report.stage, report.detail) == (Stage.COMPACTING, CompactionKind.BACKGROUND)
    first = before or Entry(
        request_id=report.request_id,
        stage=report.stage,
        background=report.background or is_background_pass,
        started_at=now,
        marked_at=now,
    )
    at_s = max((now - first.started_at).total_seconds(), 0) if report.at_s is None else report.at_s
    changes = {
        "stage": report.stage,
        "detail": report.detail,
        "entered": {**first.entered, report.stage: first.entered.get(report.stage, round(at_s, 4))},
        "marked_at": now,
    }
    if report.chars is not None and report.stage in (Stage.THINKING, Stage.WRITING):
        changes[f"{report.stage}_chars"] = report.chars
    compacted = None
    gave_up = report.stage is Stage.DONE and report.detail != Outcome.ANSWERED
    if before and before.stage is Stage.COMPACTING and report.stage is not Stage.COMPACTING and not gave_up:
        compacted = Compacted(at=now, kind=CompactionKind(before.detail), by=report.by)
    # A turn that a newer one has replaced is no longer known, and its ending must not take the board back.
    opens = before is None and report.stage is not Stage.DONE
    publish(Mark(scope, first.model_copy(update=changes), opens=opens, compacted=compacted))
    written().result()
