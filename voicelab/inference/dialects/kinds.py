"""Each kind of server, as its differences from the common client."""

import itertools
from collections.abc import Sequence

from voicelab.inference.dialects import BUILT_IN
from voicelab.inference.dialects.client import Client, Vectors
from voicelab.inference.dialects.shapes import BareScores, CoherePage, ListedModel, OmlxStatus, Score, TeiInfo
from voicelab.inference.faults import Refused

MAX_PAGES = 50


class SelfHosted(Client):
    """Serves under `/v1`, even behind a proxy's path."""

    @classmethod
    def base_url_of(cls, address: str) -> str:
        return address.rstrip("/").removesuffix("/v1") + "/v1"


class BuiltIn(SelfHosted):
    accepts_any_name = False
    embedding_batch = 128
    lists_roles = True

    def may_serve(self, model: ListedModel, role: str) -> bool:
        return model.role == role


class LlamaServer(SelfHosted):
    """A router lists the arguments of each model. A single server says nothing, and answers 501 if it cannot rerank."""

    roles = ("chat", "transcription", "embedding", "rerank")
    embedding_batch = 32

    def may_serve(self, model: ListedModel, role: str) -> bool:
        arguments = self._arguments(model)
        if arguments is None:
            return True
        reranks = (
            "--rerank" in arguments
            or "--reranking" in arguments
            or ("--pooling", "rank") in itertools.pairwise(arguments)
        )
        return reranks == (role == "rerank")

    def is_flagged(self, model: ListedModel) -> bool:
        # Trying a router's models would load each of them, and push out the ones in use.
        return self._arguments(model) is not None

    @staticmethod
    def _arguments(model: ListedModel) -> list[str] | None:
        arguments = model.status.get("args") if isinstance(model.status, dict) else None
        return [str(argument) for argument in arguments] if isinstance(arguments, list) else None


class Vllm(SelfHosted):
    roles = ("chat", "transcription", "embedding", "rerank")
    accepts_any_name = False

    def rerank_body(self, model: str, query: str, passages: Sequence[str]) -> dict[str, object]:
        # -1 cuts to the model's own length; without it, a long pair is refused.
        return super().rerank_body(model, query, passages) | {"truncate_prompt_tokens": -1}

    def embedding_body(self, model: str, texts: Sequence[str]) -> dict[str, object]:
        return super().embedding_body(model, texts) | {"truncate_prompt_tokens": -1}


class Infinity(Client):
    roles = ("embedding", "rerank")
    rerank_batch = 2048
    lists_roles = True

    @classmethod
    def base_url_of(cls, address: str) -> str:
        # It has no prefix unless it was started with --url-prefix.
        return address.rstrip("/")

    def may_serve(self, model: ListedModel, role: str) -> bool:
        capability = "embed" if role == "embedding" else role
        return isinstance(model.capabilities, list) and capability in model.capabilities


class Tei(SelfHosted):
    """One model and no list. Its batch limit is a start-up option, which `/info` reports."""

    roles = ("embedding", "rerank")
    _knows_limit = False
    lists_roles = True

    async def listed(self) -> list[ListedModel]:
        info = await self.http.get(f"{self.root_url}/info", TeiInfo)
        self.rerank_batch = self.embedding_batch = info.max_client_batch_size
        self._knows_limit = True
        return [ListedModel(id=info.model_id, model_type=next(iter(info.model_type), None))]

    def may_serve(self, model: ListedModel, role: str) -> bool:
        return model.model_type == ("reranker" if role == "rerank" else role)

    async def rerank(self, model: str, query: str, passages: Sequence[str]) -> list[int]:
        if not self._knows_limit:
            await self.listed()
        return await super().rerank(model, query, passages)

    async def embed(self, model: str, texts: Sequence[str]) -> Vectors:
        if not self._knows_limit:
            await self.listed()
        return await super().embed(model, texts)

    async def request_scores(self, model: str, query: str, passages: Sequence[str]) -> list[Score]:
        body = {"query": query, "texts": list(passages), "truncate": True}
        return (await self.http.post(f"{self.root_url}/rerank", BareScores, json=body)).root


class Omlx(SelfHosted):
    lists_roles = True
    accepts_any_name = False

    async def listed(self) -> list[ListedModel]:
        return (await self.http.get(f"{self.base_url}/models/status", OmlxStatus)).models

    def may_serve(self, model: ListedModel, role: str) -> bool:
        types = {"rerank": "reranker", "embedding": "embedding"}
        return model.model_type == types[role] if role in types else model.model_type not in types.values()


class Cohere(Client):
    roles = ("rerank",)
    accepts_any_name = False
    rerank_batch = 1000
    lists_roles = True

    @classmethod
    def base_url_of(cls, address: str) -> str:
        return address.rstrip("/").removesuffix("/v2").removesuffix("/v1") + "/v1"

    async def listed(self) -> list[ListedModel]:
        models: list[ListedModel] = []
        params = {"endpoint": "rerank", "page_size": "100"}
        for _ in range(MAX_PAGES):
            page = await self.http.get(f"{self.base_url}/models", CoherePage, params=params)
            models += [ListedModel(id=model.name) for model in page.models]
            if not page.next_page_token:
                return models
            params["page_token"] = page.next_page_token
        raise Refused(f"the server's list of models did not end after {MAX_PAGES} pages")

    def rerank_url(self) -> str:
        return f"{self.root_url}/v2/rerank"


class Jina(SelfHosted):
    lists_roles = True
    roles = ("embedding", "rerank")
    accepts_any_name = False

    async def listed(self) -> list[ListedModel]:
        # The list names the publisher too; requests do not.
        return [ListedModel(id=model.id.removeprefix("jina-ai/")) for model in await super().listed()]

    def may_serve(self, model: ListedModel, role: str) -> bool:
        return ("rerank" if role == "rerank" else "embedding") in model.id

    def rerank_body(self, model: str, query: str, passages: Sequence[str]) -> dict[str, object]:
        return super().rerank_body(model, query, passages) | {"return_documents": False}


class Ollama(SelfHosted):
    roles = ("chat", "embedding")


class LmStudio(SelfHosted):
    roles = ("chat", "embedding")


DIALECTS: dict[str, type[Client]] = {
    BUILT_IN: BuiltIn,
    "llama_server": LlamaServer,
    "vllm": Vllm,
    "infinity": Infinity,
    "tei": Tei,
    "omlx": Omlx,
    "cohere": Cohere,
    "jina": Jina,
    "ollama": Ollama,
    "lm_studio": LmStudio,
    "openai": Client,
}
