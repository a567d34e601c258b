from collections.abc import Collection
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicelab.modelserver import catalog
from voicelab.modelserver.api import audio, chat, choices, retrieval
from voicelab.modelserver.api.common import Services, error_response, services_of
from voicelab.modelserver.api.gate import Gate
from voicelab.modelserver.errors import ServingError, UnknownModel


def create_app(services: Services, allowed_hosts: Collection[str] = ()) -> Starlette:
    app = Starlette(
        routes=[
            Route("/health", health),
            Route("/v1/models", list_models),
            Route("/v1/models/{name}", show_model),
            Route("/v1/chat/completions", chat.completions, methods=["POST"]),
            Route("/v1/audio/transcriptions", audio.transcriptions, methods=["POST"]),
            Route("/v1/audio/speech", audio.speech, methods=["POST"]),
            Route("/v1/embeddings", retrieval.embeddings, methods=["POST"]),
            Route("/v1/rerank", retrieval.rerank, methods=["POST"]),
            Route("/v1/choices", choices.choose, methods=["POST"]),
        ],
        middleware=[Middleware(Gate, allowed_hosts)],
        exception_handlers={ServingError: _explain, HTTPException: _explain, Exception: _explain},
    )
    app.state.services = services
    return app


async def health(request: Request) -> Response:
    return JSONResponse({"status": "ok", "pending": services_of(request).scheduler.pending})


async def list_models(request: Request) -> Response:
    return JSONResponse({"object": "list", "data": [_describe(model) for model in catalog.MODELS.values()]})


async def show_model(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in catalog.MODELS:
        raise UnknownModel(f"There is no model {name!r}. /v1/models lists them.", code="model_not_found")
    return JSONResponse(_describe(catalog.MODELS[name]))


def _describe(model: catalog.Model) -> dict[str, Any]:
    description = {
        "id": model.name,
        "object": "model",
        "created": 0,
        "owned_by": model.repository.partition("/")[0],
        "role": model.role,
        "default": catalog.DEFAULT_MODELS[model.role] == model.name,
        "capabilities": {"tools": False, "images": False, "thinking": False},
    }
    return description | ({"voices": catalog.VOICES} if model.role == "speech" else {})


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ServingError):
        return error_response(error.status, str(error), error.code, error.param)
    if isinstance(error, HTTPException):
        return error_response(error.status_code, f"{error.detail}: {request.method} {request.url.path}")
    return error_response(500, "The model server failed; its log has the cause.")
