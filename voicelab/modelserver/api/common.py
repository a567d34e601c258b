"""What the endpoints share."""

import asyncio
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse

from voicelab.modelserver.errors import RequestRefused
from voicelab.modelserver.library import Library
from voicelab.modelserver.scheduler import Scheduler, Urgency

Name = Annotated[str, Field(max_length=200)]


@dataclass
class Services:
    library: Library = field(default_factory=Library)
    scheduler: Scheduler = field(default_factory=Scheduler)
    # A chat in progress pins its keys and values in memory, so the rest wait their turn.
    replies: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(3))
    prefills: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    # Likewise a long upload once it is decoded.
    long_uploads: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))


class Body(BaseModel):
    """Fields that are not declared are ignored, as clients send many that mean nothing here."""

    model_config = ConfigDict(allow_inf_nan=False)


B = TypeVar("B", bound=Body)


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


def parse(schema: type[B], content: bytes | dict[str, Any]) -> B:
    try:
        return schema.model_validate_json(content) if isinstance(content, bytes) else schema.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"])
        raise RequestRefused(f"{place or 'The request'}: {fault['msg']}.", param=place or None) from None


def as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def urgency_of(request: Request, usual: Urgency) -> Urgency:
    """By the Priority header (RFC 9218), `u=7` is work that nobody waits for, and `u=0` is never background."""
    priority = request.headers.get("priority", "")
    if "u=7" in priority:
        return Urgency.BACKGROUND
    return Urgency.IMMEDIATE if "u=0" in priority and usual is Urgency.BACKGROUND else usual


def error_response(status: int, message: str, code: str | None = None, param: str | None = None) -> JSONResponse:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return JSONResponse({"error": {"message": message, "type": kind, "code": code, "param": param}}, status)
