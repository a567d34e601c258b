"""Stand-ins for model servers. Each has only its server's routes, and enforces its limits and required fields.

They embed by counting words and rerank by shared words, so a test can foresee every order.
"""

import asyncio
import hashlib
import json
import re

from starlette.requests import Request
from starlette.responses import JSONResponse


class Rejected(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


def words(text):
    return re.findall(r"\w+", text.lower())


class StandIn:
    """A plain server with OpenAI's routes and the Cohere/Jina rerank shape."""

    dialect = "openai"
    routes = {"GET /v1/models": "models", "POST /v1/rerank": "rerank", "POST /v1/embeddings": "embeddings"}
    rerank_fields = {"model", "query", "documents", "top_n"}
    max_batch = 1000
    max_chars = 100_000
    unknown_model_status = 404

    def __init__(self, rerankers=("careful", "contrary"), embedders=("counter",), **overrides):
        self.rerankers, self.embedders = list(rerankers), list(embedders)
        self.key = None
        self.dimensions, self.salt = 256, ""
        self.hung, self.failures, self.requests = set(), {}, []
        vars(self).update(overrides)

    def sent(self, name):
        return [body for route, body in self.requests if route == name]

    async def answer(self, request, path):
        name = self.routes.get(f"{request.method} {path}")
        raw = await request.body()
        body = json.loads(raw) if raw else dict(request.query_params)
        self.requests.append((name, body))
        while name in self.hung and not await request.is_disconnected():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        try:
            if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
                raise Rejected(401, f"Incorrect key: {request.headers.get('authorization')}")
            if name is None:
                return self.unknown_route()
            if self.failures.get(name):
                # Like many real errors, it quotes the request.
                raise Rejected(self.failures[name].pop(0), f"could not handle {raw.decode()}")
            return JSONResponse(getattr(self, name)(body))
        except Rejected as rejected:
            return JSONResponse({"error": {"code": rejected.status, "message": rejected.message}}, rejected.status)

    def unknown_route(self):
        raise Rejected(404, "Not found")

    def models(self, query):
        return {"object": "list", "data": [{"id": name} for name in self.rerankers + self.embedders]}

    def chosen(self, name, among):
        if name not in among:
            raise Rejected(self.unknown_model_status, f"No such model: {name}")
        return name

    def check(self, texts, query=""):
        if not 0 < len(texts) <= self.max_batch:
            raise Rejected(422, f"batch size {len(texts)} > maximum allowed batch size {self.max_batch}")
        if any(len(query + text) > self.max_chars for text in texts):
            raise Rejected(500, "input is too large to process. increase the physical batch size")

    def scored(self, model, query, texts):
        """(index, score), best first. `contrary` prefers the passages that share the fewest words."""
        self.check(texts, query)
        shares = [len(set(words(query)) & set(words(text))) / (1 + len(words(query))) for text in texts]
        scores = [1 - share if "contrary" in model else share for share in shares]
        return sorted(enumerate(scores), key=lambda pair: -pair[1])

    def rerank(self, body):
        if unknown := body.keys() - self.rerank_fields:
            raise Rejected(422, f"Unknown fields: {unknown}")
        scored = self.scored(self.chosen(body["model"], self.rerankers), body["query"], body["documents"])
        return {
            "results": [{"index": at, "relevance_score": score} for at, score in scored][: body.get("top_n") or None]
        }

    def embeddings(self, body):
        model = self.chosen(body["model"], self.embedders)
        self.check(body["input"])
        data = []
        for index, text in enumerate(body["input"]):
            vector = [0.0] * self.dimensions
            for word in words(text):
                vector[hashlib.sha256(f"{word} {model} {self.salt}".encode()).digest()[0] % self.dimensions] += 3
            data.append({"object": "embedding", "index": index, "embedding": vector})
        return {"object": "list", "data": data[::-1]}


class AnswersToAnyName(StandIn):
    def chosen(self, name, among):
        if not among:
            raise Rejected(501, "This server does not support that. Start it with `--reranking`")
        return among[0] if len(self.rerankers + self.embedders) == 1 else super().chosen(name, among)


class LlamaSingle(AnswersToAnyName):
    dialect = "llama_server"

    def scored(self, model, query, texts):
        return [(at, 20 * score - 25) for at, score in super().scored(model, query, texts)]


class LlamaRouter(StandIn):
    dialect = "llama_server"
    unknown_model_status = 400

    def models(self, query):
        flags = (["--reranking"], ["--pooling", "rank"], ["--rerank"])
        arguments = dict(zip(self.rerankers, flags, strict=False)) | dict.fromkeys(self.embedders, ("--embeddings",))
        return {
            "data": [
                {"id": name, "status": {"value": "unloaded", "args": ["llama-server", *args]}}
                for name, args in arguments.items()
            ]
        }


class Vllm(StandIn):
    dialect = "vllm"
    rerank_fields = StandIn.rerank_fields | {"truncate_prompt_tokens"}

    def rerank(self, body):
        if body.get("truncate_prompt_tokens") is None and any(len(text) > 512 for text in body["documents"]):
            raise Rejected(400, "This model's maximum context length is 512 tokens.")
        results = super().rerank(body)["results"]
        return {"results": [result | {"document": {"text": body["documents"][result["index"]]}} for result in results]}


class Infinity(AnswersToAnyName):
    dialect = "infinity"
    routes = {"GET /models": "models", "POST /rerank": "rerank", "POST /embeddings": "embeddings"}
    max_batch = 2048
    unknown_model_status = 400

    def models(self, query):
        kinds = dict.fromkeys(self.rerankers, "rerank") | dict.fromkeys(self.embedders, "embed")
        return {"data": [{"id": name, "capabilities": [kind]} for name, kind in kinds.items()]}


class Tei(StandIn):
    dialect = "tei"
    routes = {"GET /info": "models", "POST /rerank": "rerank", "POST /v1/embeddings": "embeddings"}
    max_batch = 32

    def models(self, query):
        kind = {"reranker": {"id2label": {"0": "LABEL_0"}}} if self.rerankers else {"embedding": {"pooling": "mean"}}
        name = (self.rerankers + self.embedders)[0]
        return {"model_id": name, "model_type": kind, "max_client_batch_size": self.max_batch}

    def rerank(self, body):
        if "texts" not in body:
            raise Rejected(422, "missing field `texts`")
        return [
            {"index": at, "score": score} for at, score in self.scored(self.rerankers[0], body["query"], body["texts"])
        ]


class Omlx(StandIn):
    dialect = "omlx"
    routes = StandIn.routes | {"GET /v1/models/status": "status"}

    def status(self, query):
        kinds = (
            dict.fromkeys(self.rerankers, "reranker") | dict.fromkeys(self.embedders, "embedding") | {"talker": "llm"}
        )
        return {"models": [{"id": name, "model_type": kind} for name, kind in kinds.items()]}


class Cohere(StandIn):
    dialect = "cohere"
    routes = {"GET /v1/models": "models", "POST /v2/rerank": "rerank"}

    def models(self, query):
        names = self.rerankers if query.get("endpoint") == "rerank" else self.rerankers + self.embedders
        start = int(query.get("page_token", 0))
        end = start + min(int(query.get("page_size", 20)), 1000)
        page = {"models": [{"name": name, "endpoints": ["rerank"]} for name in names[start:end]]}
        return page | ({"next_page_token": str(end)} if end < len(names) else {})


class Jina(StandIn):
    dialect = "jina"
    rerank_fields = StandIn.rerank_fields | {"return_documents"}

    def models(self, query):
        return {"data": [{"id": f"jina-ai/{name}"} for name in self.rerankers + self.embedders]}


class Ollama(StandIn):
    dialect = "ollama"
    routes = {"GET /v1/models": "models", "POST /v1/embeddings": "embeddings"}


class LmStudio(Ollama):
    dialect = "lm_studio"

    def unknown_route(self):
        return JSONResponse({"error": "Unexpected endpoint or method. Returning 200 anyway"})


class Host:
    """One ASGI application for many stand-ins, each under a path of its own, as behind a proxy."""

    def __init__(self):
        self.stand_ins = []

    async def __call__(self, scope, receive, send):
        _, number, path = scope["path"].split("/", 2)
        response = await self.stand_ins[int(number)].answer(Request(scope, receive), f"/{path}")
        await response(scope, receive, send)
