"""Wakes the watchers on one event loop, whichever process a mark came from.

A mark made in this process arrives directly. Another's arrives through Redis or, embedded, by following the rows.
One subscription or one query serves every watcher, and a slow check of the rows recovers whatever Redis lost.
"""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from functools import cache, cached_property, partial
from typing import Any
from uuid import UUID

import redis
from channels.db import database_sync_to_async
from django.conf import settings
from django.db import Error, connections
from django.utils import timezone

from calls.assistant.board import store
from calls.assistant.board.reading import describe
from calls.assistant.board.store import Posted
from calls.assistant.models import StageBoard
from calls.assistant.stages import Board
from voicelab.runtime.database_thread import DatabaseThread

logger = logging.getLogger(__name__)

REDIS_CHANNEL = "voicelab.stages"
REDIS_TIMEOUT_S = 1.0
FOLLOW_EVERY_S = 0.03
RECOVER_EVERY_S = 2.0
WAKE_AT_ONCE = 16


class View:
    """A board, worded once however many sockets send it."""

    def __init__(self, board: Board) -> None:
        self.board, self.revision = board, board.revision

    @cached_property
    def message(self) -> Any:
        """In ASGI's form."""
        reading = describe(self.board, self.board.showing(timezone.now()))
        return {"type": "websocket.send", "text": reading.model_dump_json()}


class Watcher:
    def __init__(self, workspace_ids: Collection[int]) -> None:
        self.workspace_ids = workspace_ids
        self.view = View(Board())
        self._woken: asyncio.Future[None] | None = None

    def offer(self, view: View) -> bool:
        """True if it is newer, and so was taken."""
        if is_newer := view.revision > self.view.revision:
            self.view = view
        return is_newer

    def wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)

    def refresh(self) -> None:
        """Shows the same board as of now, when an entry may have left it or lost its lease."""
        self.view = View(self.view.board)
        self.wake()

    async def after(self, seen: View | None) -> View:
        """The latest view, once it is not `seen`. Entries are cumulative, so a slow reader just skips some."""
        while self.view is seen:
            self._woken = asyncio.get_running_loop().create_future()
            await self._woken
        return self.view


class _Hub:
    def __init__(self) -> None:
        self.watchers: dict[UUID, set[Watcher]] = {}
        self._listener = asyncio.create_task(self._listen()) if settings.REDIS_URL else None
        self._follower: asyncio.Task[None] | None = None
        # In the order in which they fell behind.
        self._behind: OrderedDict[Watcher, None] = OrderedDict()

    def deliver(self, news: Sequence[Posted]) -> None:
        was_waking = bool(self._behind)
        for posted in news:
            view = View(posted.board)
            for watcher in self.watchers.get(posted.conversation_id, ()):
                if posted.workspace_id in watcher.workspace_ids and watcher.offer(view):
                    self._behind[watcher] = None
        if not was_waking:
            self._wake_some()

    def _wake_some(self) -> None:
        """A few for each pass of the loop. A mark that arrives meanwhile then overtakes the one being sent, instead of
        waiting for every socket to get that, and a call's audio on this loop waits for no crowd.
        """
        for _ in range(min(WAKE_AT_ONCE, len(self._behind))):
            watcher, _ = self._behind.popitem(last=False)
            watcher.wake()
        if self._behind:
            asyncio.get_running_loop().call_soon(self._wake_some)

    def add(self, conversation_id: UUID, watcher: Watcher) -> None:
        self.watchers.setdefault(conversation_id, set()).add(watcher)
        if self._follower is None or self._follower.done():
            self._follower = asyncio.create_task(self._follow_rows())

    def remove(self, conversation_id: UUID, watcher: Watcher) -> None:
        self.watchers[conversation_id].remove(watcher)
        if not self.watchers[conversation_id]:
            del self.watchers[conversation_id]

    async def _follow_rows(self) -> None:
        database = DatabaseThread("stage-follower")
        recovered_at = time.monotonic()
        try:
            while self.watchers:
                await asyncio.sleep(RECOVER_EVERY_S if self._listener else FOLLOW_EVERY_S)
                if recover := time.monotonic() - recovered_at >= RECOVER_EVERY_S:
                    recovered_at = time.monotonic()
                seen = {pk: min(each.view.revision for each in watchers) for pk, watchers in self.watchers.items()}
                self.deliver(await database.run(partial(_boards_past, seen, recover)))
        finally:
            database.close()

    async def _listen(self) -> None:
        while True:
            client = redis.asyncio.Redis.from_url(settings.REDIS_URL, socket_keepalive=True, health_check_interval=15)
            with suppress(redis.RedisError, OSError):
                async with client, client.pubsub(ignore_subscribe_messages=True) as subscription:
                    await subscription.subscribe(REDIS_CHANNEL)
                    while True:
                        if message := await subscription.get_message(timeout=RECOVER_EVERY_S):
                            self._hear(Posted.model_validate_json(message["data"]))
            await asyncio.sleep(REDIS_TIMEOUT_S)

    def _hear(self, posted: Posted) -> None:
        if posted.private:
            store.keep_private(posted, posted.board.turn)
        self.deliver([posted])


def _boards_past(seen: dict[UUID, int], recover: bool) -> list[Posted]:
    recently = timezone.now() - timedelta(seconds=RECOVER_EVERY_S)
    rows = StageBoard.objects.filter(pk__in=seen) if recover else StageBoard.objects.filter(changed_at__gte=recently)
    try:
        return store.stored_boards([pk for pk, seq in rows.values_list("pk", "seq") if seq > seen.get(pk, seq)])
    except Error:
        # The database is restarting; the next pass connects afresh.
        connections.close_all()
        return []


_hubs: dict[asyncio.AbstractEventLoop, _Hub] = {}


@asynccontextmanager
async def watching(conversation_id: UUID, workspace_ids: Collection[int]) -> AsyncIterator[Watcher]:
    loop = asyncio.get_running_loop()
    hub = _hubs.get(loop) or _hubs.setdefault(loop, _Hub())
    watcher = Watcher(workspace_ids)
    # Added before the read, so that a mark made in between is not missed.
    hub.add(conversation_id, watcher)
    try:
        read = database_sync_to_async(store.board_of, thread_sensitive=False)
        watcher.offer(View(await read(conversation_id, workspace_ids)))
        yield watcher
    finally:
        hub.remove(conversation_id, watcher)


def announce(news: Sequence[Posted]) -> None:
    """Call it from the writer's thread: it waits for Redis."""
    for loop, hub in list(_hubs.items()):
        try:
            loop.call_soon_threadsafe(hub.deliver, news)
        except RuntimeError:
            del _hubs[loop]  # The loop has closed.
    if settings.REDIS_URL:
        pipeline = _redis(settings.REDIS_URL).pipeline(transaction=False)
        for posted in news:
            pipeline.publish(REDIS_CHANNEL, posted.model_dump_json())
        try:
            pipeline.execute()
        except redis.RedisError as error:
            logger.warning("Stages reach other processes late, because Redis failed: %s", error)


@cache
def _redis(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=REDIS_TIMEOUT_S, socket_connect_timeout=REDIS_TIMEOUT_S)
