"""Marks and records leave the event loop here. One thread in each process writes them, in order.

While the database restarts they wait in that thread's inbox.
"""

import asyncio
import logging
import os
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache

from calls.assistant.board import hub, store
from calls.assistant.stages import Mark
from voicelab.runtime.database_thread import DatabaseThread, keep_trying

logger = logging.getLogger(__name__)

IDLE_CLOSE_S = 2.0
BATCH = 500
HELD_THROUGH_OUTAGE_S = 60.0
# Less than a call's engine is given to close.
WAIT_FOR_WRITER_S = 3.0

# Each with the time at which it is given up.
Waiting = deque[tuple[Mark, float]]


def publish(mark: Mark) -> None:
    thread, waiting = _writer(os.getpid())
    waiting.append((mark, time.monotonic() + HELD_THROUGH_OUTAGE_S))
    thread.submit(lambda: _write_marks(waiting))


def write_behind(write: Callable[[], object]) -> None:
    """`write` may be tried more than once. A failure is only logged."""
    until = time.monotonic() + HELD_THROUGH_OUTAGE_S
    _writer(os.getpid())[0].submit(lambda: _try(write, until))


def written() -> Future[None]:
    """Resolves once everything queued so far has been tried."""
    return _writer(os.getpid())[0].submit(lambda: None)


async def written_or_late() -> None:
    """Waits for `written`, but not through an outage."""
    await asyncio.wait([asyncio.wrap_future(written())], timeout=WAIT_FOR_WRITER_S)


@cache
def _writer(pid: int) -> tuple[DatabaseThread, Waiting]:
    """Keyed by process, because a forked worker inherits no threads."""
    return DatabaseThread("turn-writer", idle_close_s=IDLE_CLOSE_S), deque()


def _write_marks(waiting: Waiting) -> None:
    """All that wait share one transaction, ahead of the records queued between them: a screen is waiting for them."""
    if not (batch := [waiting.popleft() for _ in range(min(BATCH, len(waiting)))]):
        return
    until = batch[-1][1]
    if private := [mark for mark, _ in batch if mark.scope.private]:
        _try(lambda: hub.announce([store.apply_private(mark) for mark in private]), until)
    if stored := [mark for mark, _ in batch if not mark.scope.private]:
        _try(lambda: hub.announce(store.apply(stored)), until)
        _try(lambda: store.forget_old_finished(stored), until)


def _try(write: Callable[[], object], until: float) -> None:
    try:
        keep_trying(write, until)
    except Exception:
        logger.exception("A turn's stage or record could not be written.")
