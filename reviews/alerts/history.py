"""An agent's live calls, as the drift watch reads them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from calls.models import Call
from reviews.alerts.drift import Figures
from reviews.models import FindingRow, Review
from reviews.overview.answerers import Answerer
from reviews.report import Code, Verdict

COLUMNS = (
    *("pk", "call_id", "called_at", "median_wait_s", "score", "verdict", "turns", "cut_ins", "interruptions"),
    *("ignored_interruptions", "profile_revision", "call__agent_version", "call__status"),
)
FAILED_VERDICT: dict[str, float] = {Verdict.PASS: 0.0, Verdict.FAIL: 1.0}


@dataclass(frozen=True)
class LiveCall:
    review_id: int
    call_id: UUID
    at: datetime
    # Who answered: an agent's id, and whether it was the Lab's engine.
    answerer: tuple[int | None, bool]
    # The agent's own, or for the Lab's engine the revision of the profiles.
    version: str
    figures: Figures


def watched_reviews(answerer: Answerer) -> QuerySet[Review]:
    live = answerer.reviews().filter(is_test=False)
    if answerer.agent or answerer.by_engine:
        return live
    # Uploaded recordings may be anybody's, and a call whose agent was deleted still names it.
    names_none = Q(call__snapshot__agent=None) | Q(call__snapshot__agent__isnull=True)
    return live.filter(names_none, call__source=Call.Source.EXTERNAL)


def latest_calls(reviews: QuerySet[Review], count: int) -> list[LiveCall]:
    """Oldest first, by when they took place and not by when they arrived."""
    rows: list[Any] = list(reviews.order_by("-called_at", "-pk").values("agent", "by_engine", *COLUMNS)[:count])
    findings = FindingRow.objects.filter(review__in=[row["pk"] for row in rows], code=Code.CALL_FAILED)
    failed = set(findings.values_list("review", flat=True))
    return [_live_call(row, row["pk"] in failed) for row in reversed(rows)]


def _live_call(row: dict[str, Any], has_fault: bool) -> LiveCall:
    def share(part: str, whole: str) -> float | None:
        return min(1.0, row[part] / row[whole]) if row[part] is not None and row[whole] else None

    figures = {
        "wait": row["median_wait_s"],
        "score": row["score"],
        "cut_ins": share("cut_ins", "turns"),
        "ignored_interruptions": share("ignored_interruptions", "interruptions"),
        "failures": float(has_fault or row["call__status"] != Call.Status.DONE),
        "verdicts": FAILED_VERDICT.get(row["verdict"]),
    }
    version = row["profile_revision" if row["by_engine"] else "call__agent_version"]
    return LiveCall(row["pk"], row["call_id"], row["called_at"], (row["agent"], row["by_engine"]), version, figures)
