"""The client of a server that speaks OpenAI's API and the Cohere/Jina rerank shape. Other kinds adjust it."""

import asyncio
import itertools
from collections.abc import Sequence
from typing import ClassVar, Self
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from voicelab.inference.connection import ModelConnection
from voicelab.inference.dialects import ROLES
from voicelab.inference.dialects.shapes import Embeddings, ListedModel, ModelList, Score, Scores
from voicelab.inference.faults import Refused, TooLong

Vectors = NDArray[np.float32]

# Cutting a text shorter than this to fit a model would leave nothing worth ranking.
SHORTEST_CUT_CHARS = 64
PROBE_QUERY = "When does the shop open?"
PROBE_PASSAGES = ("Parcels are sent by post.", "The shop opens at nine.")
# Beyond this many, it is a hosted catalogue, and asking each model in turn would be slow and billed.
MAX_PROBED_MODELS = 8


class Client:
    roles: ClassVar[tuple[str, ...]] = ROLES
    # Such a server answers to the name of a model that it no longer has, so only its list tells.
    accepts_any_name: ClassVar[bool] = True
    # Its list says what each model is for, so none has to be tried.
    lists_roles: ClassVar[bool] = False
    rerank_batch: int = 100
    embedding_batch: int = 64

    def __init__(self, base_url: str, api_key: str = "", *, background: bool = False) -> None:
        self.base_url = base_url
        self.root_url = base_url.removesuffix("/v1")
        self.http = ModelConnection(base_url, api_key, background=background)

    @classmethod
    def base_url_of(cls, address: str) -> str:
        """Where the OpenAI routes are, given an address typed with or without its `/v1`."""
        address = address.rstrip("/")
        return address if urlsplit(address).path else f"{address}/v1"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self.http.aclose()

    async def names(self, role: str) -> list[str]:
        """The models that the server's list allows for a role. No model is run."""
        return [model.id for model in await self.listed() if self.may_serve(model, role)]

    async def rerankers(self) -> list[str]:
        """The models that really rerank. Where the list does not say, each is tried."""
        models = [model for model in await self.listed() if self.may_serve(model, "rerank")]
        if len(models) > MAX_PROBED_MODELS and not all(map(self.is_flagged, models)):
            return [model.id for model in models if "rerank" in model.id.lower()]
        return [model.id for model in models if self.is_flagged(model) or await self.answers_rerank(model.id)]

    async def rerank(self, model: str, query: str, passages: Sequence[str]) -> list[int]:
        """The passages' positions, best first.

        Scores go no further: some servers send 0 to 1 and others unbounded logits, so no threshold would suit them all.
        Within one model they are comparable, which lets batches be merged. Ties keep the order given.
        """
        size = self.rerank_batch
        batches = [passages[start : start + size] for start in range(0, len(passages), size)]
        scored = await asyncio.gather(*(self._score_fitting(model, query, batch) for batch in batches))
        scores = list(itertools.chain.from_iterable(scored))
        return sorted(range(len(passages)), key=lambda position: -scores[position])

    async def embed(self, model: str, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text."""
        rows: list[list[float]] = []
        while len(rows) < len(texts):
            rows += await self._embed_fitting(model, texts[len(rows) : len(rows) + self.embedding_batch])
        if len({len(row) for row in rows}) > 1:
            raise Refused("the server sent vectors of different lengths")
        vectors = np.array(rows, dtype=np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    async def listed(self) -> list[ListedModel]:
        return (await self.http.get(f"{self.base_url}/models", ModelList)).data or []

    def may_serve(self, model: ListedModel, role: str) -> bool:
        return True

    def is_flagged(self, model: ListedModel) -> bool:
        """Whether the list itself says what this model is for."""
        return self.lists_roles

    async def answers_rerank(self, model: str) -> bool:
        try:
            await self.rerank(model, PROBE_QUERY, PROBE_PASSAGES)
        except Refused:
            return False
        return True

    async def request_scores(self, model: str, query: str, passages: Sequence[str]) -> list[Score]:
        body = self.rerank_body(model, query, passages)
        return (await self.http.post(self.rerank_url(), Scores, json=body)).results

    def rerank_url(self) -> str:
        return f"{self.base_url}/rerank"

    def rerank_body(self, model: str, query: str, passages: Sequence[str]) -> dict[str, object]:
        return {"model": model, "query": query, "documents": list(passages), "top_n": len(passages)}

    def embedding_body(self, model: str, texts: Sequence[str]) -> dict[str, object]:
        return {"model": model, "input": list(texts)}

    async def _score_fitting(self, model: str, query: str, passages: Sequence[str]) -> list[float]:
        """Some servers fail the whole request over one long pair, so the longest texts are cut until it fits."""
        try:
            scores = await self.request_scores(model, query, passages)
        except TooLong:
            keep = max(map(len, (query, *passages))) // 2
            if keep < SHORTEST_CUT_CHARS:
                raise
            return await self._score_fitting(model, query[:keep], [passage[:keep] for passage in passages])
        if sorted(score.index for score in scores) != list(range(len(passages))):
            raise Refused("the server did not score every passage once")
        return [score.score for score in sorted(scores, key=lambda score: score.index)]

    async def _embed_fitting(self, model: str, texts: Sequence[str]) -> list[list[float]]:
        """Vectors are kept, so only the text that is too long gets cut, and not its neighbours."""
        try:
            answer = await self.http.post(
                f"{self.base_url}/embeddings", Embeddings, json=self.embedding_body(model, texts)
            )
        except TooLong:
            if half := len(texts) // 2:
                return await self._embed_fitting(model, texts[:half]) + await self._embed_fitting(model, texts[half:])
            if len(texts[0]) // 2 < SHORTEST_CUT_CHARS:
                raise
            return await self._embed_fitting(model, [texts[0][: len(texts[0]) // 2]])
        if sorted(item.index for item in answer.data) != list(range(len(texts))):
            raise Refused("the server did not embed every text once")
        return [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]
