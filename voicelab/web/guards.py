"""ASGI wrappers that refuse a connection before the application sees it."""

from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FILE_TYPES = ("multipart/form-data", "audio/", "video/", "application/octet-stream")


def same_origin_only(application: Any) -> ASGIApp:
    """Refuse a socket opened by another site's page, another port of this host included.

    Only browsers send an Origin, and only they attach cookies unasked. Other clients pass, to be authenticated
    by the socket itself.
    """

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if "origin" not in headers or _is_own_origin(headers["origin"], headers.get("host", "")):
            await application(scope, receive, send)
        else:
            await receive()
            await send({"type": "websocket.close"})

    return guarded


def _is_own_origin(origin: str, host: str) -> bool:
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    domain, _port = split_domain_port(host)
    return origin in (f"http://{host}", f"https://{host}") and validate_host(domain, settings.ALLOWED_HOSTS)


def limit_bodies(application: ASGIApp) -> ASGIApp:
    """Refuse a request body that is too large. Django would write all of it to disk before looking at any."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        limit = _body_limit(headers)
        refusal = JSONResponse(
            {"detail": f"The request is larger than {limit:,} bytes, the limit for its kind."}, status_code=413
        )
        if int(headers.get("content-length", 0)) > limit:
            await refusal(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
            await refusal(scope, receive, send)
            return {"type": "http.disconnect"}

        await application(scope, receive_within_limit, send)

    return guarded


def _body_limit(headers: Headers) -> int:
    """Only a file gets the large limit, and only from a client that at least claims a session or a token."""
    kinds = headers.getlist("content-type")
    is_file = len(kinds) == 1 and kinds[0].lower().startswith(FILE_TYPES)
    has_credentials = "authorization" in headers or f"{settings.SESSION_COOKIE_NAME}=" in headers.get("cookie", "")
    return int(settings.MAX_UPLOAD_BYTES if is_file and has_credentials else settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
