import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

T = TypeVar("T")

CLOSE_TIMEOUT_S = 2.0


class DatabaseThread:
    """A thread and a warm connection of one's own. Django's shared sync thread would queue a turn behind any page."""

    def __init__(self, name: str) -> None:
        self._pool = ThreadPoolExecutor(max_workers=1, thread_name_prefix=name)
        # Done once the thread has got past the work that last timed out.
        self._caught_up: Future[None] | None = None

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """`work` must be safe to repeat."""
        return asyncio.get_running_loop().run_in_executor(self._pool, _on_a_live_connection, work)

    async def run_within(self, timeout_s: float, work: Callable[[], T]) -> T:
        """Raises TimeoutError, and does so at once while the thread is still stuck on work that timed out."""
        if self._caught_up and not self._caught_up.done():
            raise TimeoutError
        try:
            return await asyncio.wait_for(self.run(work), timeout_s)
        except TimeoutError:
            self._caught_up = self._pool.submit(lambda: None)
            raise

    async def aclose(self) -> None:
        """Waits briefly for what is queued. A thread that is stuck closes its connection when it gets free."""
        closed = self.run(lambda: connection.close())
        self._pool.shutdown(wait=False)
        await asyncio.wait([closed], timeout=CLOSE_TIMEOUT_S)


def _on_a_live_connection(work: Callable[[], T]) -> T:
    was_connected = connection.connection is not None
    try:
        return work()
    except (OperationalError, InterfaceError):
        connection.close()
        # A kept connection may have died in a restart. After a new one, a second try would only double the wait.
        if not was_connected:
            raise
        return work()
    finally:
        # A pool keeps connections warm itself, and has few to lend.
        if connection.settings_dict["OPTIONS"].get("pool"):
            connection.close()
