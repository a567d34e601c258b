"""Waiting for a database that is restarting. The work must be safe to repeat."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from channels.db import database_sync_to_async
from django.db import InterfaceError, OperationalError, connection

T = TypeVar("T")

DATABASE_FAULTS = (OperationalError, InterfaceError)
RETRY_EVERY_S = 0.25
TURN_WAITS_S = 30.0


async def from_database(work: Callable[[], T], within_s: float = TURN_WAITS_S) -> T:
    """Runs `work` off the event loop. Raises TimeoutError if the database is away for longer than `within_s`."""
    async with asyncio.timeout(within_s):
        while True:
            try:
                result: T = await database_sync_to_async(work, thread_sensitive=False)()
            except DATABASE_FAULTS:
                await asyncio.sleep(RETRY_EVERY_S)
            else:
                return result


def keep_trying(work: Callable[[], object], until: float) -> None:
    """Blocks. `until` is on the monotonic clock; past it there is still one try."""
    while True:
        try:
            work()
        except DATABASE_FAULTS:
            connection.close()
            if time.monotonic() >= until:
                raise
            time.sleep(RETRY_EVERY_S)
        else:
            return
