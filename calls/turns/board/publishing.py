"""Marks and records leave the event loop here. One thread in each process writes them, in order."""

import logging
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial

from django.db import InterfaceError, OperationalError, connection

from calls.turns.board import hub, store
from calls.turns.stages import Mark

logger = logging.getLogger(__name__)

IDLE_CLOSE_S = 2.0
BATCH = 500

Job = tuple[Callable[[], object], Future[None]]


def publish(mark: Mark) -> None:
    _inbox(os.getpid()).put(mark)


def write_behind(write: Callable[[], object]) -> Future[None]:
    """The future resolves once `write` has been tried. A failure is logged and never reaches the turn."""
    tried: Future[None] = Future()
    # A waiter that gives up must not cancel the write.
    tried.set_running_or_notify_cancel()
    _inbox(os.getpid()).put((write, tried))
    return tried


def written() -> Future[None]:
    """Resolves once everything queued so far has been tried."""
    return write_behind(lambda: None)


@cache
def _inbox(pid: int) -> queue.SimpleQueue[Mark | Job]:
    """Keyed by process, because a forked worker inherits no threads."""
    inbox: queue.SimpleQueue[Mark | Job] = queue.SimpleQueue()
    threading.Thread(target=_write_forever, args=[inbox], name="turn-writer", daemon=True).start()
    return inbox


def _write_forever(inbox: queue.SimpleQueue[Mark | Job]) -> None:
    while True:
        try:
            batch = [inbox.get(timeout=IDLE_CLOSE_S)]
        except queue.Empty:
            connection.close()
            batch = [inbox.get()]
        while len(batch) < BATCH and not inbox.empty():
            batch.append(inbox.get())
        # Marks go first and share one transaction: a screen is waiting for them.
        if marks := [item for item in batch if isinstance(item, Mark)]:
            _try(partial(_post, marks))
            _try(partial(store.forget_old_finished, marks))
        for write, tried in (item for item in batch if not isinstance(item, Mark)):
            _try(write)
            tried.set_result(None)


def _post(marks: list[Mark]) -> None:
    if private := [mark for mark in marks if mark.scope.private]:
        hub.announce([store.apply_private(mark) for mark in private])
    if stored := [mark for mark in marks if not mark.scope.private]:
        hub.announce(store.apply(stored))


def _try(write: Callable[[], object]) -> None:
    try:
        try:
            write()
        except (OperationalError, InterfaceError):
            # The database may have restarted since this connection was opened.
            connection.close()
            write()
    except Exception:
        logger.exception("A turn's stage or record could not be written.")
