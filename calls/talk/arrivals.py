"""Counts an upload's bytes as they arrive. A browser knows only how many it has handed to the operating system."""

import asyncio
import hashlib
from collections.abc import Mapping
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.core.cache import cache
from django.utils.module_loading import import_string
from redis import RedisError
from starlette.requests import HTTPConnection
from starlette.types import Message, Receive, Scope, Send

NOTE_EVERY_S = 0.25
KEPT_S = 120


async def count_arrivals(scope: Scope, receive: Receive, send: Send) -> None:
    """Stands in front of Django, which reads a whole body before any view sees it."""
    django = import_string("voicelab.asgi.django_application")
    request = HTTPConnection(scope)
    try:
        key = arrival_key(request.cookies, UUID(request.headers.get("x-upload-id", "")))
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
                await asyncio.to_thread(cache.set, key, count, KEPT_S)
            await asyncio.sleep(NOTE_EVERY_S)

    noting = asyncio.create_task(keep_noting())
    try:
        await django(scope, receive_and_count, send)
    finally:
        noting.cancel()


def arrived_bytes(cookies: Mapping[str, str], upload_id: UUID) -> int | None:
    count: int | None = None
    with suppress(RedisError):
        count = cache.get(arrival_key(cookies, upload_id))
    return count


def arrival_key(cookies: Mapping[str, str], upload_id: UUID) -> str:
    """Only the session that sends an upload can read its count."""
    session = hashlib.sha256(cookies.get(settings.SESSION_COOKIE_NAME, "").encode()).hexdigest()
    return f"talk:arrived:{session}:{upload_id}"
