"""The database, off the event loop and through a restart. All work given here must be safe to repeat."""

import asyncio
import queue
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from channels.db import database_sync_to_async
from django.db import InterfaceError, OperationalError, connection

T = TypeVar("T")
Inbox = queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]

DATABASE_FAULTS = (OperationalError, InterfaceError)
CLOSE_TIMEOUT_S = 2.0
RETRY_EVERY_S = 0.25
TURN_WAITS_S = 30.0


class DatabaseThread:
    """A thread and a warm connection of one's own. Django's shared sync thread would queue a turn behind any page."""

    def __init__(self, name: str, *, idle_close_s: float | None = None) -> None:
        self._inbox: Inbox = queue.SimpleQueue()
        threading.Thread(target=_serve, args=[self._inbox, idle_close_s], name=name, daemon=True).start()
        # The thread ends, and closes its connection, after what is queued.
        self.close = weakref.finalize(self, self._inbox.put, None)
        # Done once the thread has got past the work that last timed out.
        self._caught_up: Future[None] | None = None

    def submit(self, work: Callable[[], T]) -> Future[T]:
        done: Future[T] = Future()
        self._inbox.put((work, done))
        return done

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        if not self.close.alive:
            raise RuntimeError("The database thread is closed.")
        return asyncio.wrap_future(self.submit(lambda: keep_trying(work)))

    async def run_within(self, timeout_s: float, work: Callable[[], T]) -> T:
        """Raises TimeoutError, and does so at once while the thread is still stuck on work that timed out."""
        if self._caught_up and not self._caught_up.done():
            raise TimeoutError
        try:
            return await asyncio.wait_for(self.run(work), timeout_s)
        except TimeoutError:
            self._caught_up = self.submit(lambda: None)
            raise

    async def aclose(self) -> None:
        """Waits briefly for what is queued. A thread that is stuck closes its connection when it gets free."""
        closed = asyncio.wrap_future(self.submit(lambda: connection.close()))
        self.close()
        await asyncio.wait([closed], timeout=CLOSE_TIMEOUT_S)


def keep_trying(work: Callable[[], T], until: float = 0.0) -> T:
    """Blocks. `until` is on the monotonic clock; past it there is still one try."""
    # A kept connection may have died in a restart. After a new one, a second try would only double the wait.
    has_spare_try = connection.connection is not None
    while True:
        try:
            return work()
        except DATABASE_FAULTS:
            connection.close()
            if time.monotonic() < until:
                time.sleep(RETRY_EVERY_S)
            elif not has_spare_try:
                raise
            has_spare_try = False


async def from_database(work: Callable[[], T], within_s: float = TURN_WAITS_S) -> T:
    """For work with no thread of its own. Raises TimeoutError if the database is away for longer than `within_s`."""
    async with asyncio.timeout(within_s):
        while True:
            try:
                result: T = await database_sync_to_async(work, thread_sensitive=False)()
            except DATABASE_FAULTS:
                await asyncio.sleep(RETRY_EVERY_S)
            else:
                return result


def _serve(inbox: Inbox, idle_close_s: float | None) -> None:
    while True:
        try:
            job = inbox.get(timeout=idle_close_s)
        except queue.Empty:
            connection.close()
            job = inbox.get()
        if job is None:
            return connection.close()
        _do(*job)
        del job


def _do(work: Callable[[], T], done: Future[T]) -> None:
    if not done.set_running_or_notify_cancel():
        return
    try:
        done.set_result(work())
    except Exception as error:
        done.set_exception(error)
