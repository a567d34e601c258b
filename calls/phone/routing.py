"""The Media Stream's socket: plain ASGI, because a Channels consumer shares a thread that can stall the audio."""

import asyncio
from typing import Any

from channels.db import database_sync_to_async
from django.urls import path
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from calls.phone.relay import RELAY_PARAMETER, admit_relay, relay
from calls.phone.streams import STREAM_PATH, admit_stream
from calls.session.holding import hold_call
from calls.transports.media_streams import BadMessage, Start, read_message
from calls.transports.twilio import TwilioTransport

START_WITHIN_S = 5


async def media_stream(scope: Scope, receive: Receive, send: Send) -> None:
    socket = WebSocket(scope, receive, send)
    signature = socket.headers.get("x-twilio-signature")
    if not signature:
        await socket.close(WS_1008_POLICY_VIOLATION)
        return
    await socket.accept()
    try:
        start = await _start(socket)
    except WebSocketDisconnect:
        return
    sealed = start and start.parameters.get(RELAY_PARAMETER)
    worker_url = sealed and await database_sync_to_async(admit_relay, thread_sensitive=False)(sealed, signature)
    if start and worker_url:
        await relay(socket, start.stream_sid, worker_url)
        return
    admit = database_sync_to_async(admit_stream, thread_sensitive=False)
    call = start and await admit(start.parameters.get("token", ""), signature)
    if not (start and call):
        await socket.close(WS_1008_POLICY_VIOLATION)
        return
    await hold_call(call, TwilioTransport(socket, start.stream_sid))


async def _start(socket: WebSocket) -> Start | None:
    """Twilio opens with `connected`, then `start`."""
    try:
        async with asyncio.timeout(START_WITHIN_S):
            first = read_message(await socket.receive_text())
            return first.start or read_message(await socket.receive_text()).start
    except (BadMessage, KeyError, TimeoutError):
        return None


websocket_urlpatterns: list[Any] = [path(STREAM_PATH.removeprefix("/"), media_stream)]  # type: ignore[arg-type]
