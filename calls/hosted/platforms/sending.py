"""Sends the requests that the SDKs write.

An SDK knows its platform's routes, parameters and authentication. Left to send by itself, each would follow redirects,
retry a request that starts a call, and rebuild the answer as its own models. So each is given a client that only hands
its request over, and all three get the same limits, the same faults, and the platform's JSON untouched.
"""

import io
import ipaddress
import json
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import IO, Any, NoReturn

import httpx

from calls.hosted.platforms.faults import (
    NeedsSetUp,
    NoConnection,
    NotOnPlatform,
    PlatformFailed,
    PlatformFault,
    Throttled,
)
from voicelab.audio.limits import MAX_FILE_BYTES
from voicelab.inference.connection import connection_options

TIMEOUT_S = 15
LONGEST_ANSWER_S = 120
MOST_JSON_BYTES = 50_000_000
MOST_REDIRECTS = 3
READ_ATTEMPTS = 3
FIRST_PAUSE_S = 0.5
# A longer wait is left to the caller, who may have other work.
LONGEST_PAUSE_S = 2
USUAL_RETRY_AFTER_S, LONGEST_RETRY_AFTER_S = 10, 3600

SdkCall = Callable[[], object]


class _Written(BaseException):
    """No `Exception`, which an SDK would catch and try again."""

    def __init__(self, request: httpx.Request) -> None:
        self.request = request


class HandOver(httpx.Client):
    def __init__(self) -> None:
        super().__init__(transport=httpx.BaseTransport(), trust_env=False)

    def send(self, request: httpx.Request, **_: Any) -> NoReturn:
        raise _Written(request)


class Sender:
    def __init__(self, name: str, address: str, api_key: str) -> None:
        self._name, self._address, self._api_key = name, httpx.URL(address), api_key
        self.longest_pause_s: float = LONGEST_PAUSE_S
        self._client = httpx.Client(timeout=TIMEOUT_S, **connection_options(address))

    def close(self) -> None:
        self._client.close()

    def read(self, sdk_call: SdkCall) -> Any:
        """For a request that changes nothing, and so may be repeated."""
        for attempt in range(READ_ATTEMPTS - 1):
            try:
                return self.write(sdk_call)
            except Throttled as fault:
                if fault.retry_after_s > self.longest_pause_s:
                    raise
                time.sleep(fault.retry_after_s)
            except PlatformFailed:
                time.sleep(FIRST_PAUSE_S * 2**attempt)
        return self.write(sdk_call)

    def write(self, sdk_call: SdkCall) -> Any:
        body = io.BytesIO()
        with self._answer(self._request_of(sdk_call)) as response:
            self._copy(response, body, MOST_JSON_BYTES)
        try:
            return json.loads(body.getvalue() or "{}")
        except (ValueError, RecursionError):
            raise NoConnection(f"{self._name} answered with something other than JSON.") from None

    def download(self, source: SdkCall | str, file: IO[bytes]) -> None:
        """From a route or a link. A link, and wherever a redirect leads, is sent no key."""
        request = self._keyless(source) if isinstance(source, str) else self._request_of(source)
        is_link = isinstance(source, str)
        for _ in range(MOST_REDIRECTS + 1):
            try:
                with self._answer(request) as response:
                    if not response.has_redirect_location:
                        return self._copy(response, file, MAX_FILE_BYTES)
            except NoConnection as fault:
                if not is_link or isinstance(fault, Throttled):
                    raise
                # It says nothing about the account, and the next link may be fresher.
                raise PlatformFailed(f"The link to the recording on {self._name} has expired, or is down.") from None
            request, is_link = self._keyless(response.headers["location"], request.url), True
        raise PlatformFault(f"{self._name} redirects the recording more than {MOST_REDIRECTS} times.")

    def _request_of(self, sdk_call: SdkCall) -> httpx.Request:
        try:
            answer = sdk_call()
            # A download is a generator, which asks for nothing until it is read.
            if isinstance(answer, Iterator):
                next(answer)
        except _Written as written:
            written.request.extensions["timeout"] = self._client.timeout.as_dict()
            return written.request
        raise AssertionError("The SDK wrote no request.")

    def _keyless(self, link: str, base: httpx.URL | None = None) -> httpx.Request:
        with suppress(httpx.InvalidURL, UnicodeError):
            url = (base or self._address).join(link)
            is_own_host = (url.scheme, url.host) == (self._address.scheme, self._address.host)
            # An account's owner may choose where recordings are kept, which must not lead into the Lab's network.
            if is_own_host or (url.scheme == "https" and not _is_private(url.host)):
                return httpx.Request("GET", url, extensions={"timeout": self._client.timeout.as_dict()})
        raise PlatformFault(f"{self._name} keeps the recording at an address that is not public HTTPS.")

    @contextmanager
    def _answer(self, request: httpx.Request) -> Iterator[httpx.Response]:
        try:
            response = self._client.send(request, stream=True)
            try:
                yield response
            finally:
                response.close()
        except httpx.HTTPError as error:
            cause = self._hidden(str(error)) or "timed out"
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                raise NoConnection(f"The certificate of {self._name} was refused ({cause}).") from None
            raise NoConnection(f"{self._name} could not be reached ({cause}).") from None

    def _copy(self, response: httpx.Response, file: IO[bytes], most_bytes: int) -> None:
        if not response.is_success:
            raise self._refusal(response)
        size, give_up_at = 0, time.monotonic() + LONGEST_ANSWER_S
        for chunk in response.iter_bytes():
            if (size := size + file.write(chunk)) > most_bytes:
                raise PlatformFault(f"{self._name} sent more than {most_bytes // 1_000_000:,} MB.")
            if time.monotonic() > give_up_at:
                raise PlatformFailed(f"{self._name} took more than {LONGEST_ANSWER_S} s to send its answer.")

    def _refusal(self, response: httpx.Response) -> PlatformFault:
        status = response.status_code
        said = " ".join(self._hidden(next(response.iter_bytes(20_000), b"").decode(errors="replace")).split())[:300]
        if status in (401, 403):
            return NeedsSetUp(f"{self._name} refused the API key (HTTP {status}). Check the key and its permissions.")
        if status == 429:
            return Throttled(
                f"{self._name} is busy, or the account is at its limit (HTTP 429).", _retry_after_s(response)
            )
        if status < 400:
            return NoConnection(f"{self._name} answered with a redirect (HTTP {status}), and a key follows none.")
        if status == 404:
            return NotOnPlatform(f"{self._name} has nothing with that id (HTTP 404). Check the id, and the account.")
        kind = PlatformFailed if status >= 500 or status == 408 else PlatformFault
        return kind(f"{self._name} answered HTTP {status}{': ' if said else '.'}{said.replace(chr(0), '')}")

    def _hidden(self, text: str) -> str:
        return text.replace(self._api_key, "[hidden]")


def _is_private(host: str) -> bool:
    try:
        return not all(ipaddress.ip_address(found[4][0]).is_global for found in socket.getaddrinfo(host, None))
    except OSError:
        # Behind a proxy, only the proxy can look up public names.
        return False


def _retry_after_s(response: httpx.Response) -> float:
    text = response.headers.get("retry-after", "")
    try:
        wait_s = int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
    except ValueError:
        return USUAL_RETRY_AFTER_S
    return max(0, min(wait_s, LONGEST_RETRY_AFTER_S))
