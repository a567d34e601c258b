import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

T = TypeVar("T")


class DatabaseThread:
    """A thread and a warm connection of one's own. Django's shared sync thread would queue a turn behind any page."""

    def __init__(self, name: str) -> None:
        self._pool = ThreadPoolExecutor(max_workers=1, thread_name_prefix=name)

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """`work` must be safe to repeat."""
        return asyncio.get_running_loop().run_in_executor(self._pool, _on_a_live_connection, work)

    async def aclose(self) -> None:
        try:
            await self.run(lambda: connection.close())
        finally:
            self._pool.shutdown(wait=False)


def _on_a_live_connection(work: Callable[[], T]) -> T:
    try:
        return work()
    except (OperationalError, InterfaceError):
        # The database may have restarted since the last turn.
        connection.close()
        return work()
    finally:
        # A pool keeps connections warm itself, and has few to lend.
        if connection.settings_dict["OPTIONS"].get("pool"):
            connection.close()
