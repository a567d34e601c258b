"""Marks and records leave the event loop here. One thread in each process writes them, in order.

While the database restarts they wait in that thread's inbox.
"""

import asyncio
import logging
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache

from django.db import connection

from calls.assistant.board import hub, store
from calls.assistant.outages import keep_trying
from calls.assistant.stages import Mark

logger = logging.getLogger(__name__)

IDLE_CLOSE_S = 2.0
BATCH = 500
HELD_THROUGH_OUTAGE_S = 60.0
# Less than a call's engine is given to close.
WAIT_FOR_WRITER_S = 3.0

Job = tuple[Callable[[], object], Future[None]]
# Each with the time at which it was queued.
Inbox = queue.SimpleQueue[tuple[float, Mark | Job]]


def publish(mark: Mark) -> None:
    _inbox(os.getpid()).put((time.monotonic(), mark))


def write_behind(write: Callable[[], object]) -> Future[None]:
    """The future resolves once `write` has been tried, perhaps more than once. A failure is only logged."""
    tried: Future[None] = Future()
    # A waiter that gives up must not cancel the write.
    tried.set_running_or_notify_cancel()
    _inbox(os.getpid()).put((time.monotonic(), (write, tried)))
    return tried


def written() -> Future[None]:
    """Resolves once everything queued so far has been tried."""
    return write_behind(lambda: None)


async def written_or_late() -> None:
    """Waits for `written`, but not through an outage."""
    await asyncio.wait([asyncio.wrap_future(written())], timeout=WAIT_FOR_WRITER_S)


@cache
def _inbox(pid: int) -> Inbox:
    """Keyed by process, because a forked worker inherits no threads."""
    inbox: Inbox = queue.SimpleQueue()
    threading.Thread(target=_write_forever, args=[inbox], name="turn-writer", daemon=True).start()
    return inbox


def _write_forever(inbox: Inbox) -> None:
    while True:
        try:
            batch = [inbox.get(timeout=IDLE_CLOSE_S)]
        except queue.Empty:
            connection.close()
            batch = [inbox.get()]
        while len(batch) < BATCH and not inbox.empty():
            batch.append(inbox.get())
        newest_at = batch[-1][0]
        _write([item for _, item in batch], until=newest_at + HELD_THROUGH_OUTAGE_S)


def _write(items: list[Mark | Job], until: float) -> None:
    # Marks go first and share one transaction: a screen is waiting for them.
    marks = [item for item in items if isinstance(item, Mark)]
    if private := [mark for mark in marks if mark.scope.private]:
        _try(lambda: hub.announce([store.apply_private(mark) for mark in private]), until)
    if stored := [mark for mark in marks if not mark.scope.private]:
        _try(lambda: hub.announce(store.apply(stored)), until)
        _try(lambda: store.forget_old_finished(stored), until)
    for write, tried in (item for item in items if not isinstance(item, Mark)):
        _try(write, until)
        tried.set_result(None)


def _try(write: Callable[[], object], until: float) -> None:
    try:
        keep_trying(write, until)
    except Exception:
        logger.exception("A turn's stage or record could not be written.")
