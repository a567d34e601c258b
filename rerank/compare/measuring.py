"""Timing rerankers along the path that a turn takes."""

import time
from collections.abc import Awaitable, Callable, Sequence

from rerank.compare.labels import Labeller
from rerank.compare.outcome import TOP, Lane, Query, QueryResult, RerankerRun
from rerank.retrieval.index import Candidate
from rerank.retrieval.retriever import SPOKEN_CANDIDATES, WRITTEN_CANDIDATES, Retriever
from voicelab.inference.faults import ModelFault

LANES: dict[Lane, int] = {"written": WRITTEN_CANDIDATES, "voice": SPOKEN_CANDIDATES}
# Generous: a slow model should get its figure, and a first request may have to fetch and load it.
TIMEOUT_S = 110.0


def count_steps(queries: int, models: int) -> int:
    return queries * (1 + models * len(LANES))


class Bench:
    def __init__(
        self, retriever: Retriever, queries: Sequence[Query], judge: Labeller, advance: Callable[[int], Awaitable[None]]
    ) -> None:
        self._retriever = retriever
        self._queries = queries
        self._judge = judge
        self._advance = advance
        self._nearest: list[list[Candidate]] = []

    async def measure(self, models: Sequence[str]) -> list[RerankerRun]:
        """Every model gets the same candidates. Only a failure to embed is raised; a reranker's goes on its run."""
        for query in self._queries:
            self._nearest.append(
                await self._retriever.nearest(
                    query.text, contact_id=query.contact_id, count=max(LANES.values()), timeout_s=TIMEOUT_S
                )
            )
            await self._advance(1)
        # Model by model, not query by query: a router that holds few models would reload them all the time.
        runs = [await self._run(model, lane) for model in models for lane in LANES]
        return runs + [self._embedding_order(lane) for lane in LANES]

    async def _run(self, model: str, lane: Lane) -> RerankerRun:
        count = LANES[lane]
        answers: list[QueryResult] = []
        try:
            # Once untimed, so that loading the model is not taken for its speed.
            await self._answer(model, self._queries[0], self._nearest[0][:count])
            for query, nearest in zip(self._queries, self._nearest, strict=True):
                answers.append(await self._answer(model, query, nearest[:count]))
                await self._advance(1)
        except ModelFault as fault:
            await self._advance(len(self._queries) - len(answers))
            return RerankerRun(model=model, lane=lane, candidates=count, failure=fault.cause)
        return RerankerRun(model=model, lane=lane, candidates=count, answers=tuple(answers))

    async def _answer(self, model: str, query: Query, nearest: list[Candidate]) -> QueryResult:
        started = time.perf_counter()
        ranked = await self._retriever.rerank(query.text, nearest, reranker=model, timeout_s=TIMEOUT_S)
        return self._marked(query, ranked, took_ms=(time.perf_counter() - started) * 1000)

    def _embedding_order(self, lane: Lane) -> RerankerRun:
        answers = (
            self._marked(query, nearest[: LANES[lane]], took_ms=0.0)
            for query, nearest in zip(self._queries, self._nearest, strict=True)
        )
        return RerankerRun(model=None, lane=lane, candidates=LANES[lane], answers=tuple(answers))

    def _marked(self, query: Query, ranked: list[Candidate], *, took_ms: float) -> QueryResult:
        fact_ids = [chunk.id if chunk.kind == "fact" else None for chunk in ranked]
        reciprocal_rank, recall = self._judge.marks(query.labels, fact_ids)
        top = tuple((chunk.kind, chunk.id) for chunk in ranked[:TOP])
        return QueryResult(took_ms=round(took_ms, 2), top=top, reciprocal_rank=reciprocal_rank, recall=recall)
