"""/v1/embeddings, and /v1/rerank in the shape that Cohere and Jina use."""

import base64
from functools import partial
from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from voicelab.modelserver.api.common import Body, Name, as_list, parse, services_of, urgency_of
from voicelab.modelserver.errors import RequestRefused
from voicelab.modelserver.scheduler import Urgency

MAX_TEXTS = 2048
MAX_TEXT_CHARACTERS = 32_000
MAX_QUERY_CHARACTERS = 8000
# A turn embeds one query and reranks a few dozen passages. More than that is indexing or evaluation.
TURN_EMBEDDINGS, TURN_DOCUMENTS = 2, 64


def _text_of_document(document: object) -> object:
    return document.get("text") if isinstance(document, dict) else document


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]


class EmbeddingRequest(Body):
    model: Name
    input: Annotated[list[Text], Field(min_length=1, max_length=MAX_TEXTS), BeforeValidator(as_list)]
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None


class RerankRequest(Body):
    model: Name
    query: str = Field(max_length=MAX_QUERY_CHARACTERS)
    documents: list[Annotated[Text, BeforeValidator(_text_of_document)]] = Field(max_length=MAX_TEXTS)
    top_n: int | None = Field(None, ge=0)
    return_documents: bool = False


async def embeddings(request: Request) -> Response:
    body, services = parse(EmbeddingRequest, await request.body()), services_of(request)
    embedder = await services.library.embedder(body.model)
    if body.dimensions not in (None, embedder.dimensions):
        raise RequestRefused(f"{body.model} gives {embedder.dimensions} dimensions only.", param="dimensions")
    urgency = urgency_of(request, Urgency.IMMEDIATE if len(body.input) <= TURN_EMBEDDINGS else Urgency.BACKGROUND)
    vectors = list(chain(*await services.scheduler.collect(partial(embedder.embed, body.input), urgency)))
    packed = body.encoding_format == "base64"
    data = [
        {
            "object": "embedding",
            "index": index,
            "embedding": base64.b64encode(vector.value.tobytes()).decode() if packed else vector.value.tolist(),
        }
        for index, vector in enumerate(vectors)
    ]
    usage = _usage(sum(vector.tokens for vector in vectors))
    return JSONResponse({"object": "list", "model": body.model, "data": data, "usage": usage})


async def rerank(request: Request) -> Response:
    body, services = parse(RerankRequest, await request.body()), services_of(request)
    reranker = await services.library.reranker(body.model)
    urgency = urgency_of(request, Urgency.IMMEDIATE if len(body.documents) <= TURN_DOCUMENTS else Urgency.BACKGROUND)
    work = partial(reranker.score, body.query, body.documents)
    scores = list(chain(*await services.scheduler.collect(work, urgency)))
    results: list[dict[str, Any]] = []
    for index in sorted(range(len(scores)), key=lambda index: -scores[index].value)[: body.top_n or None]:
        document = {"document": {"text": body.documents[index]}} if body.return_documents else {}
        results.append({"index": index, "relevance_score": scores[index].value, **document})
    usage = _usage(sum(score.tokens for score in scores))
    return JSONResponse({"object": "list", "model": body.model, "results": results, "usage": usage})


def _usage(tokens: int) -> dict[str, int]:
    return {"prompt_tokens": tokens, "total_tokens": tokens}
