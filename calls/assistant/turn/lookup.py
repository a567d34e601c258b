"""A turn's retrieval, and how much of it each lane can afford."""

import asyncio
import time
from functools import partial

from calls.assistant.stages import Lane
from calls.record.snapshot import Snapshot
from rerank.retrieval.retriever import SPOKEN_CANDIDATES, SPOKEN_TIMEOUT_S, Retrieval, Retriever

WRITTEN_FACTS = 4


class Lookup:
    """One retrieval, under way from the moment it is made."""

    def __init__(
        self, retriever: Retriever, snapshot: Snapshot, lane: Lane, query: str, contact_id: int | None
    ) -> None:
        self.query, self.contact_id = query, contact_id
        self.took_s: float | None = None
        self.task = asyncio.create_task(self._retrieve(retriever, snapshot, lane))

    async def _retrieve(self, retriever: Retriever, snapshot: Snapshot, lane: Lane) -> Retrieval | None:
        retrieve = partial(retriever.retrieve, self.query, reranker=snapshot.reranker, contact_id=self.contact_id)
        turn_facts = snapshot.value("turn_facts")
        started = time.monotonic()
        if lane is Lane.WRITTEN:
            found = await retrieve(limit=WRITTEN_FACTS)
        elif limit := 1 if turn_facts is None else int(turn_facts):
            found = await retrieve(limit=limit, candidates=SPOKEN_CANDIDATES, timeout_s=SPOKEN_TIMEOUT_S)
        else:
            return None
        self.took_s = round(time.monotonic() - started, 4)
        return found
