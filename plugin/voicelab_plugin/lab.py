"""Where the Lab is, and the requests made of it. Each runs in a thread, never on the agent's event loop."""

import asyncio
import logging
import os
import ssl
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, TypeVar

import httpx

logger = logging.getLogger("voicelab_plugin")

T = TypeVar("T")

REQUEST_TIMEOUT_S = 30
RETRY_WAITS_S = (1, 2, 4, 8, 15, 30)


class LabError(Exception):
    def __init__(self, message: str, *, may_pass: bool) -> None:
        super().__init__(message)
        self.may_pass = may_pass


def _variable(name: str) -> str:
    return os.environ.get(f"VOICELAB_{name}", "").strip()


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@dataclass(frozen=True)
class Lab:
    """Each field's default is the variable of its name: VOICELAB_URL, VOICELAB_TOKEN and so on."""

    url: str = field(default_factory=partial(_variable, "URL"))
    token: str = field(default_factory=partial(_variable, "TOKEN"), repr=False)
    # The agent's name in the Lab.
    agent: str = field(default_factory=partial(_variable, "AGENT"))
    version: str = field(default_factory=partial(_variable, "VERSION"))
    # Whether production calls are sent with their audio.
    audio: bool = field(default_factory=lambda: _variable("AUDIO") != "0")
    # Whether anyone who can reach the agent may pass for the Lab. Only for an agent that nobody else can reach.
    trust_callers: bool = field(default_factory=lambda: _variable("TRUST_CALLERS") == "1")

    def request(self, method: str, path: str, timeout_s: float = REQUEST_TIMEOUT_S, **content: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.token}"}
        try:
            with httpx.Client(base_url=self.url, headers=headers, timeout=timeout_s, verify=_trust()) as client:
                response = client.request(method, path, **content)
            if response.is_success:
                return response.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise LabError(f"the Lab could not be reached ({type(error).__name__})", may_pass=True) from error
        status = response.status_code
        raise LabError(
            f"the Lab answered {status}: {response.text[:300]}", may_pass=status in (408, 429) or status >= 500
        )


def retried(work: Callable[[], None]) -> None:
    for wait_s in RETRY_WAITS_S:
        try:
            return work()
        except LabError as error:
            if not error.may_pass:
                raise
        time.sleep(wait_s)
    return work()


def in_thread(work: Callable[[], T]) -> "Future[T]":
    """A thread of its own, since a slow Lab must not use up the pool that the agent's own work shares."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="voicelab", daemon=False).start()
    return outcome


async def within(timeout_s: float, work: Callable[[], T]) -> T:
    with suppress(TimeoutError):
        return await asyncio.wait_for(asyncio.wrap_future(in_thread(work)), timeout_s)
    raise LabError(f"the Lab did not answer within {timeout_s:g} s", may_pass=True)
