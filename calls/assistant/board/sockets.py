"""The two ways to wait for a stage: a socket and a long poll."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import QueryDict
from django.utils.module_loading import import_string
from starlette.types import Message, Receive, Scope, Send

from calls.assistant.board import store
from calls.assistant.board.hub import Watcher, watching
from voicelab.workspaces.access import workspace_ids_for_scope

LONG_POLL_S = 25.0
# An unchanged board is sent again this often: it shows a screen that the server still answers.
HEARTBEAT_S = 10.0


class StageConsumer(AsyncWebsocketConsumer):
    """Sends the board at once unless `?seq=` is already current, and then whenever it changes."""

    # The hub wakes it. A channel layer would cost a Redis queue for each watcher, and stores what it carries.
    _pusher: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        if workspace_ids := await workspace_ids_for_scope(self.scope):
            await self.accept()
            self._pusher = asyncio.create_task(self._push(workspace_ids))
        else:
            await self.close()

    async def disconnect(self, code: int) -> None:
        if self._pusher:
            self._pusher.cancel()

    async def _push(self, workspace_ids: Collection[int]) -> None:
        scope: Any = self.scope
        resumed_at = QueryDict(scope["query_string"]).get("seq")
        try:
            async with watching(scope["url_route"]["kwargs"]["conversation_id"], workspace_ids) as watcher:
                heartbeat = asyncio.create_task(_beat(watcher))
                view = watcher.view if resumed_at == str(watcher.view.board.seq) else None
                try:
                    while True:
                        view = await watcher.after(view)
                        await self.base_send(view.message)
                finally:
                    heartbeat.cancel()
        except Exception:
            # Closed, the screen reconnects; left open, it would freeze.
            with suppress(RuntimeError, OSError):
                await self.close(1011)
                raise


async def _beat(watcher: Watcher) -> None:
    while True:
        await asyncio.sleep(HEARTBEAT_S)
        watcher.refresh()


async def long_poll(scope: Scope, receive: Receive, send: Send) -> None:
    """Waits, then lets the API view answer or refuse. Inside Django a request keeps a thread even while it awaits."""
    django = import_string("voicelab.asgi.django_application")
    wanted = _wanted(scope)
    if wanted is None or not (workspace_ids := await workspace_ids_for_scope(scope)):
        await django(scope, receive, send)
        return
    left = asyncio.create_task(_until_disconnect(receive))
    passed = asyncio.create_task(_until_passed(scope["url_route"]["kwargs"]["conversation_id"], workspace_ids, *wanted))
    try:
        done, _ = await asyncio.wait([left, passed], timeout=LONG_POLL_S, return_when=asyncio.FIRST_COMPLETED)
    finally:
        left.cancel()
        passed.cancel()
    if left in done:
        return
    unread: list[Message] = [{"type": "http.request"}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    await django(scope, receive_again, send)


def _wanted(scope: Scope) -> tuple[UUID | None, int] | None:
    """The request and sequence number to wait for, or None if there is nothing to wait for."""
    query = QueryDict(scope["query_string"])
    try:
        request_id, seq = query.get("request_id"), int(query.get("seq", ""))
        return (UUID(request_id) if request_id else None, seq) if scope["method"] == "GET" and seq >= 0 else None
    except ValueError:
        return None


async def _until_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _until_passed(
    conversation_id: UUID, workspace_ids: Collection[int], request_id: UUID | None, seq: int
) -> None:
    find = database_sync_to_async(store.entry_of, thread_sensitive=False)
    async with watching(conversation_id, workspace_ids) as watcher:
        view = None
        while True:
            view = await watcher.after(view)
            board = view.board
            if board.seq > seq and (not request_id or await find(board, conversation_id, request_id, workspace_ids)):
                return
