"""HTTP to one model server, with every way of failing turned into a ModelFault."""

import asyncio
import functools
import json
import re
import ssl
from collections.abc import AsyncGenerator, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, contextmanager, suppress
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx

# For requests, since the pool of httpx loses a connection when a request is cancelled at the wrong moment.
import httpx2
from pydantic import BaseModel, JsonValue, ValidationError

from voicelab.inference.faults import ModelFault, Refused, TooLong, TooSlow, Unreachable

T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)

CONNECT_TIMEOUT_S = 3.0
# A cold model may read a long prompt for minutes.
READ_TIMEOUT_S = 180.0
# Longer than any pause between two turns, so that a turn never pays for a handshake.
KEEP_ALIVE_S = 300.0
MAX_CONNECTIONS = 100
OVERLOAD_PAUSES_S = (0.1, 0.4, 1.0)
# A caller hears this wait as silence.
LONGEST_RETRY_AFTER_S = 3.0
MAX_SAID_CHARS = 300
TOO_LONG = re.compile(r"too (large|long)|context (size|length)|maximum (context|input)|must have less than", re.I)
ADVICE: dict[int | None, str] = {
    HTTPStatus.UNAUTHORIZED: "Check its API key under Model servers.",
    HTTPStatus.FORBIDDEN: "Check its API key under Model servers.",
    HTTPStatus.NOT_FOUND: "Check its address and the model's name under Model servers.",
    HTTPStatus.TOO_MANY_REQUESTS: "It is overloaded or out of quota: wait, or raise its limit.",
    HTTPStatus.SERVICE_UNAVAILABLE: "It may still be loading: try again shortly.",
}
DEFAULT_ADVICE = "Check the model and voice in the settings, then the server's own log."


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


def priority(background: bool) -> dict[str, str]:
    """RFC 9218's urgency. The built-in server lets a turn's requests overtake background ones; others ignore it."""
    return {"Priority": "u=7" if background else "u=0"}


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from sync code, whether or not this thread has an event loop of its own."""
    pool = ThreadPoolExecutor(max_workers=1)
    try:
        return pool.submit(asyncio.run, work).result()
    finally:
        # Waiting here would hold back Ctrl-C until the work had ended.
        pool.shutdown(wait=False)


def _retry_after_s(response: httpx2.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    return min(float(asked), LONGEST_RETRY_AFTER_S) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else 0.0


class _Event(BaseModel):
    error: JsonValue = None


class ModelConnection:
    """Keeps its connections between turns. A request's URL may be whole, or a path under `base_url`."""

    def __init__(self, base_url: str, api_key: str, role: str = "model", *, background: bool = False) -> None:
        self._http = httpx2.AsyncClient(
            base_url=base_url,
            headers=priority(background) | ({"Authorization": f"Bearer {api_key}"} if api_key else {}),
            timeout=httpx2.Timeout(READ_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
            limits=httpx2.Limits(max_connections=MAX_CONNECTIONS, keepalive_expiry=KEEP_ALIVE_S),
            **connection_options(base_url),
        )
        self._api_key = api_key
        self._server = f"The {role} server at {httpx2.URL(base_url).copy_with(userinfo=b'', query=None)}"

    async def get(self, url: str, shape: type[Shape], **request: Any) -> Shape:
        return self._parsed(shape, url, await self.fetch("GET", url, **request))

    async def post(self, url: str, shape: type[Shape], **request: Any) -> Shape:
        return self._parsed(shape, url, await self.fetch("POST", url, **request))

    async def fetch(self, method: str, url: str, **request: Any) -> bytes:
        with self._reporting_outages():
            return (await self._send(self._http.build_request(method, url, **request))).content

    async def events(self, url: str, shape: type[Shape], **request: Any) -> AsyncGenerator[Shape]:
        """Posts, and reads server-sent events. Closing the generator closes the connection, which stops the model."""
        with self._reporting_outages():
            response = await self._send(self._http.build_request("POST", url, **request), stream=True)
            async with aclosing(response):
                unfinished = b""
                # Not `aiter_lines`, which also splits at separators that JSON lets stand inside a string.
                async for received in response.aiter_bytes():
                    *lines, unfinished = (unfinished + received).split(b"\n")
                    for line in lines:
                        if line.startswith(b"data:") and (event := line[5:].strip()) not in (b"", b"[DONE]"):
                            if b'"error"' in event and self._parsed(_Event, url, event).error:
                                raise self._fault(Unreachable, "the server failed in mid-answer", self._said(event))
                            yield self._parsed(shape, url, event)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _send(self, request: httpx2.Request, *, stream: bool = False) -> httpx2.Response:
        pauses_s = list(OVERLOAD_PAUSES_S)
        while True:
            try:
                response = await self._http.send(request, stream=stream)
            except (httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError):
                # The server closed an idle connection just as it was reused. Every request here is safe to repeat.
                response = await self._http.send(request, stream=stream)
            if response.is_success:
                return response
            async with aclosing(response):
                await response.aread()
            if response.status_code != HTTPStatus.TOO_MANY_REQUESTS or not pauses_s:
                raise self._refusal(response)
            await asyncio.sleep(max(pauses_s.pop(0), _retry_after_s(response)))

    @contextmanager
    def _reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except httpx2.ReadTimeout:
            raise TooSlow(
                f"{self._server} did not answer in time. Check its load, or pick a smaller model.",
                cause=f"the server did not answer within {READ_TIMEOUT_S:g} s",
            ) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unreachable(
                f"{self._server} cannot be reached. Start it (`voicelab up` runs the built-in one), "
                "or correct its address under Model servers.",
                cause="the server cannot be reached",
                said=str(error) or type(error).__name__,
            ) from None

    def _parsed(self, shape: type[Shape], url: str, content: bytes) -> Shape:
        try:
            return shape.model_validate_json(content)
        except ValidationError:
            # Not chained: pydantic's message quotes the body.
            raise Refused(
                f"{self._server} sent an answer that is not in OpenAI's format. Check its address under Model servers.",
                cause=f"the server's answer to {urlsplit(url).path} is not what this kind of server sends",
                said=self._said(content),
            ) from None

    def _refusal(self, response: httpx2.Response) -> ModelFault:
        status, said = response.status_code, self._said(response.content)
        kind: type[ModelFault] = Unreachable
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            cause = "the server refused the key"
        elif status == HTTPStatus.TOO_MANY_REQUESTS:
            cause = "the server is overloaded"
        elif status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or TOO_LONG.search(response.text[:MAX_SAID_CHARS]):
            kind, cause = TooLong, "the text is too long for the model"
        elif response.is_server_error and status != HTTPStatus.NOT_IMPLEMENTED:
            cause = "the server failed or is still loading"
        else:
            kind, cause = Refused, f"the server refused {response.url.path}"
        return self._fault(kind, f"{cause} (HTTP {status})", said, status)

    def _fault(self, kind: type[ModelFault], cause: str, said: str, status: int | None = None) -> ModelFault:
        message = f"{self._server} failed: {(said or cause).rstrip('.')}. {ADVICE.get(status, DEFAULT_ADVICE)}"
        return kind(message, cause=cause, said=said, status=status)

    def _said(self, content: bytes) -> str:
        """The server's own words, without the key. Hosted servers quote its two ends back, with stars between."""
        text = content.decode(errors="replace")
        with suppress(ValueError, LookupError, TypeError):
            body = json.loads(text)
            # Gemini wraps its error in a list.
            text = str((body[0] if isinstance(body, list) else body)["error"]["message"])
        if self._api_key:
            text = re.sub(r"[\w-]*\*{3,}[\w-]*", "[key]", text.replace(self._api_key, "[key]")[:MAX_SAID_CHARS])
        return " ".join(text[:MAX_SAID_CHARS].replace("\x00", "").split())
