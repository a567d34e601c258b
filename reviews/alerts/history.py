"""An agent's live calls, as the drift watch reads them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from calls.models import Call
from reviews.alerts.drift import Figures
from reviews.models import FindingRow, Review
from reviews.overview.answerers import Answerer
from reviews.report import Code, Verdict

COLUMNS = (
    *("agent", "by_engine", "median_wait_s", "score", "verdict", "turns", "cut_ins", "interruptions"),
    *("ignored_interruptions", "call__status", "has_fault"),
)
FAILED_VERDICT: dict[str, float] = {Verdict.PASS: 0.0, Verdict.FAIL: 1.0}


@dataclass(frozen=True)
class LiveCall:
    review_id: int
    call_id: UUID
    at: datetime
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
    more = ("pk", "call_id", "called_at", "profile_revision", "call__agent_version")
    return [_live_call(row) for row in rows_of(reviews.order_by("-called_at", "-pk"), *more)[:count]][::-1]


def rows_of(reviews: QuerySet[Review], *more_columns: str) -> Any:
    """With who answered, and all that `figures_in` reads."""
    has_fault = Exists(FindingRow.objects.filter(review=OuterRef("pk"), code=Code.CALL_FAILED))
    return reviews.annotate(has_fault=has_fault).values(*COLUMNS, *more_columns)


def _live_call(row: dict[str, Any]) -> LiveCall:
    version = row["profile_revision" if row["by_engine"] else "call__agent_version"]
    return LiveCall(row["pk"], row["call_id"], row["called_at"], version, figures_in(row))


def figures_in(row: dict[str, Any]) -> Figures:
    def share(part: str, whole: str) -> float | None:
        return min(1.0, row[part] / row[whole]) if row[part] is not None and row[whole] else None

    return {
        "wait": row["median_wait_s"],
        "score": row["score"],
        "cut_ins": share("cut_ins", "turns"),
        "ignored_interruptions": share("ignored_interruptions", "interruptions"),
        "failures": float(row["has_fault"] or row["call__status"] != Call.Status.DONE),
        "verdicts": FAILED_VERDICT.get(row["verdict"]),
    }
