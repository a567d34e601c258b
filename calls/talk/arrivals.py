"""Counts an upload's bytes as they arrive. A browser knows only how many it has handed to the operating system."""

import asyncio
from contextlib import suppress
from uuid import UUID

from django.core.cache import cache
from django.utils.module_loading import import_string
from redis import RedisError
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

NOTE_EVERY_S = 0.25
KEPT_S = 120


async def count_arrivals(scope: Scope, receive: Receive, send: Send) -> None:
    """Stands in front of Django, which reads a whole body before any view sees it."""
    django = import_string("voicelab.asgi.django_application")
    try:
        upload_id = UUID(Headers(scope=scope).get("x-upload-id", ""))
    except ValueError:
        await django(scope, receive, send)
        return
    count, has_grown = 0, asyncio.Event()

    async def receive_and_count() -> Message:
        nonlocal count
        message = await receive()
        if message["type"] == "http.request":
            count += len(message.get("body", b""))
            has_grown.set()
        return message

    async def keep_noting() -> None:
        while True:
            await has_grown.wait()
            has_grown.clear()
            # The upload matters more than its count.
            with suppress(RedisError):
                await asyncio.to_thread(cache.set, _key(upload_id), count, KEPT_S)
            await asyncio.sleep(NOTE_EVERY_S)

    noting = asyncio.create_task(keep_noting())
    try:
        await django(scope, receive_and_count, send)
    finally:
        noting.cancel()


def arrived_bytes(upload_id: UUID) -> int | None:
    count: int | None = cache.get(_key(upload_id))
    return count


def _key(upload_id: UUID) -> str:
    return f"talk:arrived:{upload_id}"
