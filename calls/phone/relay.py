"""Twilio can reach only the web process, and a scripted call is held by a worker. This joins the two."""

import asyncio
import json
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from calls.phone.models import TwilioAccount
from calls.phone.streams import CONNECT_WITHIN, is_stream_signed
from voicelab.storage.secrets import seal, unseal

RELAY_PARAMETER = "relay"
_PREFIX = "relay "


def relay_pass(account_sid: str, worker_url: str) -> str:
    """Sealed, so that only the Lab can name where it connects to."""
    return seal(_PREFIX + json.dumps([account_sid, worker_url]))


def admit_relay(sealed: str, signature: str) -> str | None:
    """The worker's address, if the pass and the signature hold."""
    text = unseal(sealed, int(CONNECT_WITHIN.total_seconds())) if sealed.isascii() else None
    if text is None or not text.startswith(_PREFIX):
        return None
    account_sid, worker_url = json.loads(text.removeprefix(_PREFIX))
    accounts = TwilioAccount.objects.filter(account_sid=account_sid)
    return str(worker_url) if any(is_stream_signed(account, signature) for account in accounts) else None


async def relay(twilio: WebSocket, stream_sid: str, worker_url: str) -> None:
    """Until either side closes. Twilio then ends the call, since no verb follows the stream."""
    with suppress(OSError, WebSocketException):
        async with connect(worker_url, proxy=None, compression=None) as worker:
            await worker.send(stream_sid)
            sides = [asyncio.create_task(side(twilio, worker)) for side in (_to_worker, _to_twilio)]
            try:
                await asyncio.wait(sides, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for side in sides:
                    side.cancel()
                await asyncio.gather(*sides, return_exceptions=True)
    with suppress(RuntimeError, WebSocketDisconnect):
        await twilio.close()


async def _to_worker(twilio: WebSocket, worker: ClientConnection) -> None:
    async for text in twilio.iter_text():
        await worker.send(text)


async def _to_twilio(twilio: WebSocket, worker: ClientConnection) -> None:
    async for text in worker:
        await twilio.send_text(str(text))
