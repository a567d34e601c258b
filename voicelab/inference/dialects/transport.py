"""HTTP to one model server, with every way of failing turned into a ModelFault."""

import asyncio
import functools
import re
import ssl
from collections.abc import Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, ValidationError

from voicelab.inference.dialects.faults import ModelFault, Refused, TooLong, TooSlow, Unreachable

T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)

CONNECT_TIMEOUT_S = 3.0
READ_TIMEOUT_S = 120.0
# Longer than any pause between two turns, so that a turn never pays for a handshake.
KEEP_ALIVE_S = 300.0
OVERLOAD_PAUSES_S = (0.1, 0.4)
MAX_SAID_CHARS = 300
TOO_LONG = re.compile(r"too (large|long)|context (size|length)|maximum (context|input)|must have less than", re.I)


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def connection_options(base_url: str) -> dict[str, Any]:
    """Options for any HTTP client of a model server. They make it cheap to build, since a turn may have to."""
    address = urlsplit(base_url)
    return {
        # Loading the certificate store takes tens of milliseconds, and plain HTTP has no use for it.
        "verify": _tls_context() if address.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        # A proxy named in the environment cannot reach this machine's loopback.
        "trust_env": address.hostname not in ("localhost", "127.0.0.1", "::1"),
        # Staff chose this address; a redirect would send words somewhere that they did not.
        "follow_redirects": False,
    }


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from sync code, whether or not this thread has an event loop of its own."""
    pool = ThreadPoolExecutor(max_workers=1)
    try:
        return pool.submit(asyncio.run, work).result()
    finally:
        # Waiting here would hold back Ctrl-C until the work had ended.
        pool.shutdown(wait=False)


class Transport:
    def __init__(self, base_url: str, api_key: str, *, background: bool) -> None:
        # RFC 9218's urgency. The built-in server lets a turn's requests overtake background ones; others ignore it.
        headers = {"Priority": "u=7" if background else "u=0"}
        self._http = httpx.AsyncClient(
            headers=headers | ({"Authorization": f"Bearer {api_key}"} if api_key else {}),
            timeout=httpx.Timeout(READ_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
            limits=httpx.Limits(max_connections=16, keepalive_expiry=KEEP_ALIVE_S),
            **connection_options(base_url),
        )
        self._api_key = api_key

    async def get(self, url: str, shape: type[Shape], params: Mapping[str, str] | None = None) -> Shape:
        return await self._exchange(shape, "GET", url, params=params)

    async def post(self, url: str, shape: type[Shape], body: Mapping[str, object]) -> Shape:
        return await self._exchange(shape, "POST", url, json=body)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _exchange(self, shape: type[Shape], method: str, url: str, **content: Any) -> Shape:
        response = await self._send(method, url, **content)
        for pause_s in OVERLOAD_PAUSES_S:
            if response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                break
            await asyncio.sleep(pause_s)
            response = await self._send(method, url, **content)
        if not response.is_success:
            raise self._fault_of(response)
        try:
            return shape.model_validate_json(response.content)
        except ValidationError:
            # Not chained: pydantic's message quotes the body.
            message = f"the server's answer to {response.url.path} is not what this kind of server sends"
            raise Refused(message, said=self._said(response)) from None

    async def _send(self, method: str, url: str, **content: Any) -> httpx.Response:
        try:
            try:
                return await self._http.request(method, url, **content)
            except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
                # The server closed an idle connection just as it was reused. Every request here is safe to repeat.
                return await self._http.request(method, url, **content)
        except httpx.ReadTimeout:
            raise TooSlow(f"the server did not answer within {READ_TIMEOUT_S:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unreachable("the server cannot be reached", said=str(error) or type(error).__name__) from None

    def _fault_of(self, response: httpx.Response) -> ModelFault:
        status, said = response.status_code, self._said(response)
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            # Hosted servers quote part of the key back.
            return Unreachable(f"the server refused the key (HTTP {status})")
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return Unreachable(f"the server is overloaded (HTTP {status})", said=said)
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or TOO_LONG.search(said):
            return TooLong(f"the text is too long for the model (HTTP {status})", said=said)
        if response.is_server_error and status != HTTPStatus.NOT_IMPLEMENTED:
            return Unreachable(f"the server failed or is still loading (HTTP {status})", said=said)
        return Refused(f"the server refused {response.url.path} (HTTP {status})", said=said)

    def _said(self, response: httpx.Response) -> str:
        text = response.text.replace(self._api_key, "[key]") if self._api_key else response.text
        return " ".join(text[:MAX_SAID_CHARS].split())
