"""Finding what a turn should know: the nearest chunks by embedding, put in order by a reranker.

The query is sent to the two model servers and goes nowhere else: it is never stored or logged here.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from django import db
from django.conf import settings

from rerank.knowledge.space import PROBE_TEXT, UNSTEADY_VECTORS, confirm_space, current_space, state_of
from rerank.models import MAX_QUERY_CHARS, Fact, KnowledgeState, Memory
from rerank.retrieval.alerts import TurnAlerts
from rerank.retrieval.index import Candidate, ChunkIndex, indexes_for
from voicelab.inference.dialects.client import Client, Vectors
from voicelab.inference.faults import ModelFault, Refused, TooSlow
from voicelab.inference.servers import Endpoint, Endpoints
from voicelab.runtime.database_thread import DatabaseThread

T = TypeVar("T")

# How many of the nearest chunks a reranker is given, and how long each model may take.
WRITTEN_CANDIDATES = 20
SPOKEN_CANDIDATES = 8
WRITTEN_TIMEOUT_S = 10.0
SPOKEN_TIMEOUT_S = 2.0
# A model that hung is left alone this long, so that only one turn pays for finding out.
REST_S = 15.0
LISTING_FRESH_S = 15.0


@dataclass(frozen=True)
class Retrieval:
    facts: tuple[str, ...] = ()
    memories: tuple[str, ...] = ()
    # The model that was asked for. It ordered the result unless `fallback_reason` says why not.
    reranker: str | None = None
    fallback_reason: str | None = None
    # The same facts, without their titles.
    fact_texts: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class _Scope:
    """What one turn searches, and the servers that go with those vectors."""

    state: KnowledgeState
    endpoints: Endpoints
    fresh: dict[ChunkIndex, list[Fact | Memory]]

    @property
    def is_empty(self) -> bool:
        return not any(len(index) or chunks for index, chunks in self.fresh.items())


class Retriever:
    """Build it in sync code, then use it on one event loop, for any number of turns at once and for any length of time.

    It notices new, edited and deleted chunks, and changed servers, by itself.
    """

    def __init__(self, workspace_id: int, *, background: bool = False) -> None:
        self._background = background
        self._workspace_id = workspace_id
        self._state, self._endpoints = current_space(workspace_id)
        indexes_for(self._state, None)[0].catch_up(self._state.revision)
        # A pool keeps connections warm itself, and has few to lend.
        is_pooled = settings.DATABASES["default"].get("OPTIONS", {}).get("pool")
        self._database = DatabaseThread("retrieval", idle_close_s=0 if is_pooled else None)
        self._clients: dict[Endpoint, Client] = {}
        for endpoint in (self._endpoints.embedding, self._endpoints.rerank):
            self._client(endpoint)
        self._listed: dict[Endpoint, tuple[float, list[str]]] = {}
        self._resting_until: dict[tuple[Endpoint, str, float], float] = {}
        self._alerts = TurnAlerts(workspace_id, self._database)

    async def retrieve(
        self,
        query: str,
        *,
        reranker: str | None,
        contact_id: int | None = None,
        limit: int = 4,
        candidates: int = WRITTEN_CANDIDATES,
        timeout_s: float = WRITTEN_TIMEOUT_S,
    ) -> Retrieval:
        """The best `limit` chunks, facts and this contact's memories ranked together. A turn outlives any outage."""
        # A model's tool call can hold half a surrogate pair, which no request could carry.
        query = query.strip()[:MAX_QUERY_CHARS].encode(errors="ignore").decode()
        if limit <= 0 or not query:
            return Retrieval(reranker=reranker)
        try:
            found = await self.nearest(query, contact_id=contact_id, count=max(candidates, limit), timeout_s=timeout_s)
        except ModelFault as fault:
            self._alerts.note_fault("embedding", self._endpoints.embedding.model, fault)
            return Retrieval(
                reranker=reranker, fallback_reason=f"Nothing was retrieved. Embedding failed: {fault.cause}."
            )
        except (db.Error, TimeoutError):
            # Vectors in memory would not do: only the database knows what has been deleted.
            return Retrieval(reranker=reranker, fallback_reason="Nothing was retrieved. The database did not answer.")
        # With nothing to search, neither model was asked.
        if found:
            self._alerts.note_success("embedding", self._endpoints.embedding.model)
        reranker, fallback_reason = reranker or self._endpoints.rerank.model, None
        try:
            found = await self.rerank(query, found, reranker=reranker, timeout_s=timeout_s)
            if found:
                self._alerts.note_success("rerank", reranker)
        except ModelFault as fault:
            self._alerts.note_fault("rerank", reranker, fault)
            fallback_reason = f"Embedding order was used. {reranker} failed: {fault.cause}."
        return Retrieval(
            facts=tuple(chunk.passage for chunk in found[:limit] if chunk.kind == "fact"),
            fact_texts=tuple(chunk.text for chunk in found[:limit] if chunk.kind == "fact"),
            memories=tuple(chunk.passage for chunk in found[:limit] if chunk.kind == "memory"),
            reranker=reranker,
            fallback_reason=fallback_reason,
        )

    async def nearest(self, query: str, *, contact_id: int | None, count: int, timeout_s: float) -> list[Candidate]:
        """Candidates in embedding order. Raises ModelFault or, for the database, its error or TimeoutError."""
        # The second try is for the turn that discovers a new model behind the old name.
        for _ in range(2):
            scope = await self._database.run_within(timeout_s, lambda: self._read_scope(contact_id))
            found = [] if scope.is_empty else await self._search(scope, query, count, timeout_s)
            if found is not None:
                return found
        raise Refused(UNSTEADY_VECTORS)

    async def rerank(
        self, query: str, found: Sequence[Candidate], *, reranker: str, timeout_s: float
    ) -> list[Candidate]:
        """The candidates in the reranker's order. Raises ModelFault."""
        if not found:
            return []
        endpoint = self._endpoints.rerank
        passages = [chunk.passage for chunk in found]
        order = await self._within(
            timeout_s, endpoint, reranker, lambda: self._order(endpoint, reranker, query, passages)
        )
        return [found[position] for position in order]

    async def aclose(self) -> None:
        await asyncio.gather(*(client.aclose() for client in self._clients.values()), self._database.aclose())

    def _read_scope(self, contact_id: int | None) -> _Scope:
        state = state_of(self._workspace_id)
        if (state.space, state.servers_revision) != (self._state.space, self._state.servers_revision):
            state, self._endpoints = current_space(self._workspace_id)
        self._state = state
        fresh = {index: index.catch_up(state.revision) for index in indexes_for(state, contact_id)}
        return _Scope(state, self._endpoints, fresh)

    async def _search(self, scope: _Scope, query: str, count: int, timeout_s: float) -> list[Candidate] | None:
        """One request embeds the query and whatever was written too recently for the task. None if the space ended."""
        endpoint = scope.endpoints.embedding
        texts = [query, *(chunk.passage for chunks in scope.fresh.values() for chunk in chunks)]
        # The built-in server's names can be trusted, so its turns are spared the probe.
        probed = not endpoint.is_built_in
        if probed:
            texts.append(PROBE_TEXT)
        client = self._client(endpoint)
        vectors = await self._within(timeout_s, endpoint, endpoint.model, lambda: client.embed(endpoint.model, texts))

        def search() -> list[Candidate] | None:
            return None if probed and not confirm_space(scope.state, vectors[-1]) else _closest(scope, vectors, count)

        return await self._database.run_within(timeout_s, search)

    async def _order(self, endpoint: Endpoint, reranker: str, query: str, passages: list[str]) -> list[int]:
        client = self._client(endpoint)
        if "rerank" not in client.roles:
            raise Refused(f"{endpoint.label} has no rerank endpoint")
        if not client.accepts_any_name:
            return await client.rerank(reranker, query, passages)
        order, names = await asyncio.gather(client.rerank(reranker, query, passages), self._names(endpoint, reranker))
        if reranker not in names:
            raise Refused("the server no longer lists it")
        return order

    async def _names(self, endpoint: Endpoint, wanted: str) -> list[str]:
        read_at, names = self._listed.get(endpoint, (0.0, []))
        if wanted not in names or time.monotonic() - read_at > LISTING_FRESH_S:
            names = await self._client(endpoint).names("rerank")
            self._listed[endpoint] = (time.monotonic(), names)
        return names

    async def _within(self, timeout_s: float, endpoint: Endpoint, model: str, ask: Callable[[], Awaitable[T]]) -> T:
        # By timeout too: a model that is too slow for speech may still serve written turns.
        key = (endpoint, model, timeout_s)
        if time.monotonic() < self._resting_until.get(key, 0.0):
            raise TooSlow(f"it did not answer within {timeout_s:g} s a moment ago")
        try:
            async with asyncio.timeout(timeout_s):
                return await ask()
        except TimeoutError:
            self._resting_until[key] = time.monotonic() + REST_S
            raise TooSlow(f"it did not answer within {timeout_s:g} s") from None

    def _client(self, endpoint: Endpoint) -> Client:
        # A replaced server's client stays until the end, since a turn may still be using it.
        if endpoint not in self._clients:
            self._clients[endpoint] = endpoint.client(background=self._background)
        return self._clients[endpoint]


def _closest(scope: _Scope, vectors: Vectors, count: int) -> list[Candidate]:
    """`vectors` holds the query's, and then those of the scope's fresh chunks."""
    found: list[Candidate] = []
    start = 1
    for index, chunks in scope.fresh.items():
        if chunks:
            index.borrow(chunks, vectors[start : start + len(chunks)])
            start += len(chunks)
        found += index.search(vectors[0], count)
    return sorted(found, key=lambda chunk: (-chunk.similarity, chunk.id))[:count]
