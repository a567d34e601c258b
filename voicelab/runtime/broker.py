"""The embedded Celery broker: a folder for each queue and a file for each message.

kombu's own filesystem transport shows a message before it is written, and forgets one whose worker is killed.
Here a message appears by an atomic rename, and stays until it is acknowledged. A worker claims it with a file
lock, which the kernel releases when the worker dies, so the next worker is given it again.

A worker lists a folder once and works through that list before it looks again, so a backlog takes linear time.
As on Redis, a message with a priority above 0 waits behind those with none. It lies in a second folder.
"""

import fcntl
import os
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import IO, Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads

POLL_S = 0.03


class Channel(virtual.Channel):
    do_restore = False  # An unacknowledged message never left its folder.

    def __init__(self, connection: Any, timeout: float | None = None, **options: Any) -> None:
        super().__init__(connection, **options)
        self._root = Path(connection.client.transport_options["folder"])
        self._claims: dict[str, IO[bytes]] = {}
        self._listed: dict[Path, deque[str]] = defaultdict(deque)

    def _folders(self, queue: str) -> tuple[Path, Path]:
        return self._root / queue, self._root / f"{queue}.later"

    def _waiting_in(self, folder: Path) -> list[str]:
        # Closing any handle on a file drops this process's lock on it, so a claimed file is never opened again.
        claimed = {Path(claim.name).name for claim in list(self._claims.values())}
        try:
            with os.scandir(folder) as entries:
                return [entry.name for entry in entries if entry.name.endswith(".json") and entry.name not in claimed]
        except FileNotFoundError:
            return []

    def _candidates(self, queue: str) -> Iterator[Path]:
        for folder in self._folders(queue):
            listed = self._listed[folder]
            while listed:
                yield folder / listed.popleft()
            listed.extend(sorted(self._waiting_in(folder)))
            while listed:
                yield folder / listed.popleft()

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        first, later = self._folders(queue)
        folder = later if self._get_message_priority(message) else first
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{time.time_ns()}-{uuid.uuid4().hex}.partial"
        try:
            partial.write_text(dumps(message))
            partial.rename(partial.with_suffix(".json"))
        finally:
            partial.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        for path in self._candidates(queue):
            if (claim := _claim(path)) is None:
                continue
            try:
                message: dict[str, Any] = loads(claim.read())
            except ValueError:  # Cut short by a power failure. The sweepers queue its work again.
                path.unlink()
                claim.close()
                continue
            self._claims[message["properties"]["delivery_tag"]] = claim
            return message
        raise Empty

    def _size(self, queue: str) -> int:
        return sum(len(self._waiting_in(folder)) for folder in self._folders(queue))

    def _purge(self, queue: str) -> int:
        waiting = [folder / name for folder in self._folders(queue) for name in self._waiting_in(folder)]
        for path in waiting:
            path.unlink(missing_ok=True)
        return len(waiting)

    def _settle(self, delivery_tag: str, *, keep: bool) -> None:
        if claim := self._claims.pop(delivery_tag, None):
            if not keep:
                Path(claim.name).unlink(missing_ok=True)
            claim.close()

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        self._settle(delivery_tag, keep=False)
        super().basic_ack(delivery_tag)

    def basic_reject(self, delivery_tag: str, requeue: bool = False) -> None:
        self._settle(delivery_tag, keep=requeue)
        super().basic_reject(delivery_tag, requeue=False)

    def close(self) -> None:
        for delivery_tag in list(self._claims):
            self._settle(delivery_tag, keep=True)
        super().close()


def _claim(path: Path) -> IO[bytes] | None:
    """Open and lock a message, unless another worker holds it or has just finished it."""
    try:
        claim = path.open("r+b")
    except FileNotFoundError:
        return None
    # Unlike flock, lockf is not inherited by a pool's forked children, which could outlive their worker.
    with suppress(BlockingIOError, PermissionError):
        fcntl.lockf(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(claim.fileno()).st_nlink:
            return claim
    claim.close()
    return None


class FolderTransport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    polling_interval = POLL_S
    implements = virtual.Transport.implements.extend(exchange_type=frozenset(["direct"]))

    def drain_events(self, connection: Any, timeout: float | None = None, **options: Any) -> None:
        # Celery sends acknowledgements only between waits, and would wait 2 s while its prefetch window is full.
        super().drain_events(connection, timeout=POLL_S)
