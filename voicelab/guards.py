"""ASGI wrappers that refuse a connection before the application sees it."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send


def same_origin_only(application: Callable[..., Awaitable[Any]]) -> ASGIApp:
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
