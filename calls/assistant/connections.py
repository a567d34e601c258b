"""One warm client for each model server, and one way to report its faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import httpx2
import openai

from calls.assistant.errors import ModelServerError
from voicelab.inference.servers import Endpoint

# A cold model may read a long prompt for minutes; a server that is down should be reported at once.
TIMEOUT = httpx2.Timeout(180, connect=5)
QUOTED_CHARS = 300
ADVICE: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "Check its API key under Model servers.",
    HTTPStatus.FORBIDDEN: "Check its API key under Model servers.",
    HTTPStatus.NOT_FOUND: "Check its address and the model's name under Model servers.",
    HTTPStatus.TOO_MANY_REQUESTS: "It is overloaded or out of quota: wait, or raise its limit.",
    HTTPStatus.SERVICE_UNAVAILABLE: "It may still be loading: try again shortly.",
}
DEFAULT_ADVICE = "Check the model and voice in the settings, then the server's own log."


class Connections:
    def __init__(self) -> None:
        self._clients: dict[tuple[str, str], openai.AsyncOpenAI] = {}

    def to(self, endpoint: Endpoint) -> openai.AsyncOpenAI:
        key = (endpoint.base_url, endpoint.api_key)
        if key not in self._clients:
            self._clients[key] = endpoint.async_client().with_options(timeout=TIMEOUT)
        return self._clients[key]

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.close()


async def post(client: openai.AsyncOpenAI, path: str, **request: Any) -> Any:
    """The library's typed methods import and walk their types on the event loop; its plain `post` does neither."""
    try:
        return await client.post(path, **request)
    except openai.APIConnectionError as error:
        if not isinstance(error.__cause__, httpx2.RemoteProtocolError | httpx2.ReadError | httpx2.WriteError):
            raise
        # The server closed an idle connection just as it was reused.
        return await client.post(path, **request)


@contextmanager
def reporting_faults(role: str, endpoint: Endpoint) -> Iterator[None]:
    server = f"The {role} server at {httpx2.URL(endpoint.base_url).copy_with(userinfo=b'', query=None)}"
    try:
        yield
    except (openai.APITimeoutError, httpx2.TimeoutException) as error:
        raise ModelServerError(f"{server} did not answer in time. Check its load, or pick a smaller model.") from error
    except (openai.APIConnectionError, httpx2.TransportError) as error:
        raise ModelServerError(
            f"{server} cannot be reached. Start it (`voicelab up` runs the built-in one), "
            "or correct its address under Model servers."
        ) from error
    except openai.APIError as error:
        status = error.status_code if isinstance(error, openai.APIStatusError) else None
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.message)
        if endpoint.api_key:
            said = said.replace(endpoint.api_key, "[key]")
        advice = ADVICE.get(status or 0, DEFAULT_ADVICE)
        raise ModelServerError(f"{server} failed: {said[:QUOTED_CHARS].rstrip('.')}. {advice}", status) from error
    except ValueError as error:
        raise ModelServerError(
            f"{server} sent an answer that is not in OpenAI's format. Check its address under Model servers."
        ) from error
