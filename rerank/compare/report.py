"""A comparison's figures. Chunks kept are counted against today's written pick, so changing it needs no new run."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import Literal

from rerank.compare.outcome import ChunkKey, ComparisonResult, Lane, QueryResult, RerankerRun
from rerank.models import Comparison, Fact, Memory, RecentQuery
from voicelab.frozen import Frozen
from voicelab.web.plots import Plot, PlotPoint, round_axis

# For each reranker and lane. `lost_count` counts them all.
LISTED_LOSSES = 20


class LostChunk(Frozen):
    """In the written pick's top four for a query, and not in this one's. Words are None once they are deleted."""

    query: str | None
    kind: Literal["fact", "memory"]
    id: int
    # Its place in the written pick's order.
    rank: int
    text: str | None


class Result(Frozen):
    """`model` is None for embedding order. A figure is None where it was not measured."""

    model: str | None
    lane: Lane
    candidates: int
    failure: str | None = None
    median_ms: float | None = None
    p95_ms: float | None = None
    kept: float | None = None
    lost_count: int | None = None
    lost: tuple[LostChunk, ...] = ()
    mrr: float | None = None
    recall_at_4: float | None = None

    @property
    def name(self) -> str:
        return self.model or "Embedding order, no reranker"

    @property
    def line(self) -> str:
        """The price, short enough for a phone."""
        if self.median_ms is None:
            return f"Failed: {self.failure}"
        time = f"{self.median_ms:,.0f} ms (19 in 20 within {self.p95_ms:,.0f})"
        return time if self.kept is None else f"{time} · keeps {self.kept:.0%}"


class ComparisonReport(Frozen):
    written_pick: str
    queries: int
    labelled_queries: int
    unmatched_labels: tuple[str, ...]
    results: tuple[Result, ...]

    def lane(self, lane: Lane) -> list[Result]:
        return [result for result in self.results if result.lane == lane]


def latest_finished(workspace_id: int) -> Comparison | None:
    return Comparison.objects.filter(workspace_id=workspace_id, status=Comparison.Status.DONE).first()


def report_of(comparison: Comparison, written_pick: str, *, listed_losses: int = LISTED_LOSSES) -> ComparisonReport:
    outcome = ComparisonResult.model_validate(comparison.outcome)
    reference = next((run.answers for run in outcome.runs if (run.model, run.lane) == (written_pick, "written")), ())
    losses = [_losses(run.answers, reference) for run in outcome.runs]
    words = _Words(comparison, outcome, [loss for lost in losses for loss in (lost or [])[:listed_losses]])
    reference_chunks = sum(len(answer.top) for answer in reference)
    results = [
        _timed(run).model_copy(
            update={
                "kept": round(1 - len(lost) / reference_chunks, 4),
                "lost_count": len(lost),
                "lost": tuple(map(words.describe, lost[:listed_losses])),
            }
            if lost is not None and reference_chunks
            else {}
        )
        for run, lost in zip(outcome.runs, losses, strict=True)
    ]
    return ComparisonReport(
        written_pick=written_pick,
        queries=len(outcome.recent_ids),
        labelled_queries=sum(answer.recall is not None for answer in outcome.runs[-1].answers),
        unmatched_labels=outcome.unmatched_labels,
        results=tuple(results),
    )


# A chunk's rank under the written pick, the query's position, and the chunk.
Loss = tuple[int, int, ChunkKey]


def _losses(answers: Sequence[QueryResult], reference: Sequence[QueryResult]) -> list[Loss] | None:
    """The worst first: those that the written pick ranked highest."""
    if not (answers and reference):
        return None
    return sorted(
        (rank, position, chunk)
        for position, (answer, wanted) in enumerate(zip(answers, reference, strict=True))
        for rank, chunk in enumerate(wanted.top, 1)
        if chunk not in answer.top
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(statistics.fmean(known), 4) if known else None


def _timed(run: RerankerRun) -> Result:
    # A query that found no candidates made no request, so its time says nothing of the model.
    times_ms = sorted(answer.took_ms for answer in run.answers if answer.top)
    return Result(
        model=run.model,
        lane=run.lane,
        candidates=run.candidates,
        failure=run.failure or (None if times_ms else "no query found anything to rank"),
        median_ms=round(statistics.median(times_ms), 1) if times_ms else None,
        p95_ms=round(times_ms[math.ceil(0.95 * len(times_ms)) - 1], 1) if times_ms else None,
        mrr=_mean(answer.reciprocal_rank for answer in run.answers),
        recall_at_4=_mean(answer.recall for answer in run.answers),
    )


class _Words:
    """The texts behind some losses, read now, in three queries at most."""

    def __init__(self, comparison: Comparison, outcome: ComparisonResult, losses: Sequence[Loss]) -> None:
        workspace_id = comparison.workspace_id
        recent_ids = set(filter(None, (outcome.recent_ids[position] for _, position, _ in losses)))
        recent = dict(
            RecentQuery.objects.filter(workspace_id=workspace_id, pk__in=recent_ids).values_list("pk", "text")
        )
        self._queries: list[str | None] = [
            comparison.supplied[position]["text"] if recent_id is None else recent.get(recent_id)
            for position, recent_id in enumerate(outcome.recent_ids)
        ]
        self._passages: dict[tuple[str, int], str] = {}
        for kind, model in (("fact", Fact), ("memory", Memory)):
            ids = {chunk_id for _, _, (chunk_kind, chunk_id) in losses if chunk_kind == kind}
            for chunk in model.objects.filter(workspace_id=workspace_id, pk__in=ids).defer("vector"):
                self._passages[kind, chunk.pk] = chunk.passage

    def describe(self, loss: Loss) -> LostChunk:
        rank, position, (kind, chunk_id) = loss
        text = self._passages.get((kind, chunk_id))
        return LostChunk(query=self._queries[position], kind=kind, id=chunk_id, rank=rank, text=text)


def plot_of(results: Sequence[Result], scaled_to: Sequence[Result]) -> Plot | None:
    """Points are numbered by their place in `results`. Plots with the same `scaled_to` share their axes."""
    points = [
        PlotPoint(
            result.median_ms,
            100 * result.kept,
            f"{result.name}: {result.line}",
            label=str(number),
            style="numbered" if result.model else "numbered baseline",
            whisker_to_x=result.p95_ms,
        )
        for number, result in enumerate(results, 1)
        if result.median_ms is not None and result.kept is not None
    ]
    if not points:
        return None
    slowest_ms = max(result.p95_ms or 0 for result in scaled_to)
    least_kept = min(100 * result.kept for result in scaled_to if result.kept is not None)
    time = round_axis(slowest_ms, "Median milliseconds; 19 in 20 end within the line", whole=True)
    return Plot(time, round_axis(100, "Facts kept", unit="%", least=min(least_kept, 80)), {"": points}, is_joined=False)
