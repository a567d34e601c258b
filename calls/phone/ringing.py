"""Calls a phone number through the workspace's Twilio account."""

import asyncio
import logging
import secrets
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np
from django.conf import settings
from django.core.exceptions import ValidationError
from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from calls.audio.narrowband import PhoneDecoder, PhoneEncoder
from calls.engines.base import CallFault
from calls.phone.models import TwilioAccount
from calls.phone.relay import RELAY_PARAMETER, relay_pass
from calls.phone.streams import stream_twiml
from calls.phone.twilio_api import NO_STREAM, UNANSWERED, end_call, ring, status_of
from calls.session.runner import LONGEST_CALL_S
from calls.transports.media_streams import AppMessages, BadMessage, read_message
from calls.transports.outgoing.base import Dial, OutgoingTransport, Received
from voicelab.audio.pcm import RATE_HZ, Audio, samples, silence
from voicelab.web.network import LOOPBACK

logger = logging.getLogger(__name__)

T = TypeVar("T")

RING_FOR_S = 45
# Twilio may queue a call before it rings it.
CONNECT_WITHIN_S = 100
ASK_EVERY_S = 2.0
KEYS = "123A456B789C*0#D"
ROWS_HZ, COLUMNS_HZ = (697, 770, 852, 941), (1209, 1336, 1477, 1633)
KEY_S = 0.12


class PhoneCall(OutgoingTransport):
    """The dial's `username`, `password` and `caller_number` are the Twilio account's."""

    is_continuous = True

    def __init__(self, dial: Dial) -> None:
        super().__init__(dial)
        own = dial.secrets
        self._account = TwilioAccount(account_sid=own.username, auth_token=own.password, from_number=own.caller_number)
        self._path = f"/{secrets.token_urlsafe(24)}"
        self._joined = asyncio.Event()
        self._encoder, self._decoder = PhoneEncoder(), PhoneDecoder()
        self._tones = silence(0)
        self._server: Server | None = None
        self._stream: ServerConnection | None = None
        self._ringing: asyncio.Task[str] | None = None

    async def connect(self) -> None:
        # On several hosts the web process reaches this one by its name.
        host = await asyncio.to_thread(socket.gethostbyname, socket.gethostname()) if settings.REDIS_URL else LOOPBACK
        self._server = await serve(self._join, host, 0, compression=None, close_timeout=1)
        url = f"ws://{host}:{next(iter(self._server.sockets)).getsockname()[1]}{self._path}"
        self._ringing = asyncio.create_task(_ask(lambda: self._ring(url)))
        # Shielded, so that a call which Twilio starts while this is cancelled can still be ended.
        watching = asyncio.create_task(self._why_unanswered(await asyncio.shield(self._ringing)))
        joining = asyncio.create_task(self._joined.wait())
        try:
            await asyncio.wait([watching, joining], return_when=asyncio.FIRST_COMPLETED)
        finally:
            watching.cancel()
            joining.cancel()
        if not self._joined.is_set():
            raise CallFault(watching.result())

    async def _why_unanswered(self, call_sid: str) -> str:
        deadline = time.monotonic() + CONNECT_WITHIN_S
        while time.monotonic() < deadline:
            await asyncio.sleep(ASK_EVERY_S)
            if ending := UNANSWERED.get(await _ask(lambda: status_of(self._account, call_sid))):
                return ending
        return NO_STREAM

    def _ring(self, worker_url: str) -> str:
        twiml = stream_twiml(RELAY_PARAMETER, relay_pass(self._account.account_sid, worker_url))
        number = self.dial.address.removeprefix("tel:")
        return ring(self._account, number, twiml, timeout=RING_FOR_S, time_limit=LONGEST_CALL_S)

    async def _join(self, stream: ServerConnection) -> None:
        path = stream.request.path if stream.request else ""
        if self._stream or not secrets.compare_digest(path.encode(), self._path.encode()):
            return
        self._stream = stream
        self._messages = AppMessages(str(await stream.recv()))
        self._joined.set()
        await stream.wait_closed()

    async def send_audio(self, audio: Audio) -> None:
        assert self._stream is not None
        if len(self._tones):
            audio, self._tones = self._tones[: len(audio)], self._tones[len(audio) :]
        with suppress(ConnectionClosed):
            await self._stream.send(self._messages.media(self._encoder.encode(audio)))

    async def send_key(self, digit: str) -> None:
        """As tones, since an application cannot send Twilio a key."""
        if (index := KEYS.find(digit)) >= 0:
            turns = 2 * np.pi * np.arange(samples(KEY_S)) / RATE_HZ
            tone = 0.25 * (np.sin(ROWS_HZ[index // 4] * turns) + np.sin(COLUMNS_HZ[index % 4] * turns))
            self._tones = np.concatenate([self._tones, tone.astype(np.float32)])

    async def receive(self) -> AsyncIterator[Received]:
        assert self._stream is not None
        try:
            while (message := read_message(await self._stream.recv())).event != "stop":
                if message.media:
                    yield self._decoder.decode(message.media.payload)
        except ConnectionClosed as error:
            raise CallFault("The connection to the phone line was lost.") from error
        except BadMessage as error:
            raise CallFault(f"The phone line sent a message that could not be read ({error}).") from error

    async def close(self) -> None:
        """Closing the stream ends a call that was answered. One that still rings must be ended at Twilio."""
        if self._server:
            self._server.close()
            await self._server.wait_closed()
        if self._ringing and not self._joined.is_set():
            try:
                call_sid = await self._ringing
                await _ask(lambda: end_call(self._account, call_sid))
            except CallFault as fault:
                logger.info("No call was ended at Twilio: %s", fault)


async def _ask(request: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(request)
    except ValidationError as error:
        raise CallFault(" ".join(error.messages)) from error
