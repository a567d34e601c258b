"""What a comparison measured, as it is stored."""

from typing import Literal

from voicelab.frozen import Frozen

Lane = Literal["written", "voice"]
ChunkKey = tuple[Literal["fact", "memory"], int]

LANE_TITLES: dict[Lane, str] = {"written": "Written turns", "voice": "Spoken turns"}
# The most that a turn is given, so the depth at which rerankers are compared.
TOP = 4


class Query(Frozen):
    text: str
    # The titles of the facts that answer it, or phrases in them.
    labels: tuple[str, ...] = ()
    # Both set only for a real turn's query.
    recent_id: int | None = None
    contact_id: int | None = None


class QueryResult(Frozen):
    """One reranker on one query."""

    took_ms: float
    top: tuple[ChunkKey, ...]
    # None for a query without a usable label.
    reciprocal_rank: float | None = None
    recall: float | None = None


class RerankerRun(Frozen):
    # None is embedding order, which is what a turn falls back to.
    model: str | None
    lane: Lane
    candidates: int
    # One for each query, or none if it failed.
    answers: tuple[QueryResult, ...] = ()
    failure: str | None = None


class ComparisonResult(Frozen):
    # For each query, its RecentQuery; None for a supplied one, whose words are on the comparison.
    recent_ids: tuple[int | None, ...]
    runs: tuple[RerankerRun, ...]
    # Labels that match no fact, and so are left out of MRR and recall.
    unmatched_labels: tuple[str, ...] = ()
