"""Counts the queries of a request or a task, on whichever threads they run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.backends.signals import connection_created
from django.dispatch import receiver
from django.utils.decorators import async_only_middleware

# A page of a small Lab skips the odd query, such as the one for the keys of a list that has several pages.
SPARE_QUERIES = 2
QUERIES_HEADER = "X-Queries"
QUERY_TIME_HEADER = "X-Query-Seconds"


@dataclass
class Tally:
    queries: int = 0
    seconds: float = 0


_tally: ContextVar[Tally | None] = ContextVar("tally", default=None)


def _count(execute: Callable[..., Any], *arguments: Any) -> Any:
    started_s = time.perf_counter()
    try:
        return execute(*arguments)
    finally:
        if tally := _tally.get():
            tally.queries += 1
            tally.seconds += time.perf_counter() - started_s


@receiver(connection_created)
def _watch(connection: Any, **_: object) -> None:
    if _count not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _count)


@contextmanager
def counting() -> Iterator[Tally]:
    _watch(connection)
    token = _tally.set(tally := Tally())
    try:
        yield tally
    finally:
        _tally.reset(token)


@async_only_middleware
def counting_middleware(get_response: Callable[..., Any]) -> Callable[..., Any]:
    async def respond(request: Any) -> Any:
        with counting() as tally:
            response = await get_response(request)
        response[QUERIES_HEADER], response[QUERY_TIME_HEADER] = tally.queries, tally.seconds
        return response

    return respond
