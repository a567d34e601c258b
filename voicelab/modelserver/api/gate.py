"""What every request passes through: who may ask, how much, for how long it ran, and whether it is still wanted."""

import asyncio
import time
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voicelab.modelserver.api.common import error_response
from voicelab.modelserver.errors import Forbidden, RequestRefused, TooLarge

MEGABYTE = 2**20
MAX_JSON_BYTES = 4 * MEGABYTE
MAX_UPLOAD_BYTES = 25 * MEGABYTE
MAX_OPEN_REQUESTS = 256
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
TIMING_NAMES = {
    "/v1/chat/completions": "chat",
    "/v1/audio/transcriptions": "stt",
    "/v1/audio/speech": "tts",
    "/v1/embeddings": "embed",
    "/v1/rerank": "rerank",
}


class Gate:
    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {*LOOPBACK_NAMES, *(host.lower() for host in allowed_hosts)}
        self._open_requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if self._open_requests >= MAX_OPEN_REQUESTS:
            busy = error_response(429, f"{MAX_OPEN_REQUESTS} requests are already waiting.", "rate_limit_exceeded")
            return await busy(scope, receive, send)
        self._open_requests += 1
        try:
            self._check_sender(Headers(scope=scope))
            body = await _read_body(Request(scope, receive))
        except RequestRefused as error:
            await error_response(error.status, str(error), error.code)(scope, receive, send)
        except ClientDisconnect:
            pass
        else:
            await self._serve_while_wanted(scope, body, receive, _timed(scope, send))
        finally:
            self._open_requests -= 1
        return None

    def _check_sender(self, headers: Headers) -> None:
        """A web page can reach loopback too, directly or under a name that it has pointed there."""
        host = headers.get("host", "").lower()
        if host not in self._hosts and host.rpartition(":")[0] not in self._hosts:
            raise Forbidden("This host name is not allowed. Add it with --allow-host.", code="forbidden_host")
        if "origin" in headers:
            raise Forbidden("The model server takes no requests from web pages.", code="forbidden_origin")

    async def _serve_while_wanted(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        messages: asyncio.Queue[Message] = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": body})
        serving = asyncio.ensure_future(self._app(scope, messages.get, send))
        # With the body read, the only message left to come is the disconnect.
        leaving = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([serving, leaving], return_when=asyncio.FIRST_COMPLETED)
            if serving.done():
                serving.result()
        finally:
            serving.cancel()
            leaving.cancel()


async def _read_body(request: Request) -> bytes:
    limit = MAX_UPLOAD_BYTES if request.scope["path"] == "/v1/audio/transcriptions" else MAX_JSON_BYTES
    refusal = TooLarge(f"The request is larger than {limit // MEGABYTE} MB.", code="request_too_large")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return bytes(body)


def _timed(scope: Scope, send: Send) -> Send:
    """The clock starts once the upload is in, so a client can tell the link's time from the server's."""
    started = time.perf_counter()

    async def send_with_timing(message: Message) -> None:
        if message["type"] == "http.response.start":
            name = TIMING_NAMES.get(scope["path"], "total")
            duration_ms = 1000 * (time.perf_counter() - started)
            MutableHeaders(scope=message).append("Server-Timing", f"{name};dur={duration_ms:.1f}")
        await send(message)

    return send_with_timing
