"""Someone else's agent, reached by playing Twilio's side of Media Streams."""

import asyncio
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Self
from uuid import uuid4

from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, WebSocketException

from calls.audio.narrowband import PhoneDecoder, PhoneEncoder
from calls.audio.playback import Piece
from calls.engines.base import CallFault, Engine, Link
from calls.models import Call
from calls.record.events import SettingsExchanged
from calls.record.snapshot import Snapshot
from calls.transports.media_streams import (
    LARGEST_MESSAGE_BYTES,
    BadMessage,
    StreamMessage,
    TwilioMessages,
    read_message,
)
from voicelab.audio.pcm import Audio, samples

MOST_BUFFERED_S = 600


class _ConnectDirectly(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Staff chose one address, so the Lab goes to no other."""
        return exc


class OutsideAgent(Engine):
    def __init__(
        self, url: str, *, headers: Mapping[str, str] | None = None, parameters: Mapping[str, str] | None = None
    ) -> None:
        self._url, self._headers, self._parameters = url, headers, parameters or {}
        self._messages = TwilioMessages(uuid4().hex)
        self._encoder, self._decoder = PhoneEncoder(), PhoneDecoder()
        self._socket: ClientConnection | None = None
        self._outbox: asyncio.Queue[str] = asyncio.Queue()
        # What is still to play, among the names of the marks to return once playback reaches them.
        self._buffer: deque[Piece | str] = deque()
        self._buffered_samples = 0
        self._agent_hung_up = False

    @classmethod
    def build(cls, call: Call, snapshot: Snapshot) -> Self:
        return cls(snapshot.agent_url or "")

    async def ring(self, link: Link) -> None:
        self._link = link
        try:
            self._socket = await _ConnectDirectly(
                self._url,
                additional_headers=self._headers,
                proxy=None,
                compression=None,
                max_size=LARGEST_MESSAGE_BYTES,
                close_timeout=2,
            )
        except (OSError, ValueError, WebSocketException) as error:
            raise CallFault(
                f"The agent at {self._url} could not be reached ({str(error) or 'timed out'}). "
                "Check that it is running, and that the address includes its WebSocket path."
            ) from error

    def answer(self) -> None:
        assert self._socket is not None
        self._outbox.put_nowait(self._messages.connected())
        self._outbox.put_nowait(self._messages.start(self._parameters))
        self._link.spawn(self._send_outbox(self._socket))
        self._link.spawn(self._receive(self._socket))

    def hear(self, audio: Audio) -> None:
        self._outbox.put_nowait(self._messages.media(self._encoder.encode(audio)))
        self._return_marks()
        if self._agent_hung_up and not self._buffer:
            self._link.hang_up("The agent closed the stream.")

    def press(self, digit: str) -> None:
        self._outbox.put_nowait(self._messages.dtmf(digit))

    @property
    def is_idle(self) -> bool:
        """Whether to hang up on silence is the agent's own affair."""
        return False

    async def close(self) -> None:
        if self._socket:
            with suppress(ConnectionClosed):
                await self._socket.send(self._messages.stop())
            await self._socket.close()

    async def _send_outbox(self, socket: ClientConnection) -> None:
        # A lost connection is reported by the receiving side.
        with suppress(ConnectionClosed):
            while True:
                await socket.send(await self._outbox.get())

    async def _receive(self, socket: ClientConnection) -> None:
        try:
            while True:
                self._obey(read_message(await socket.recv()))
        except ConnectionClosedOK:
            self._agent_hung_up = True
        except ConnectionClosed as error:
            raise CallFault(f"The connection to the agent was lost ({error}).") from error
        except (BadMessage, ValidationError) as error:
            raise CallFault(f"The agent sent something that is not Twilio Media Streams ({error}).") from error

    def _obey(self, message: StreamMessage) -> None:
        if message.event == "clear":
            self._link.clear()
        elif message.media and message.media.payload:
            audio = self._decoder.decode(message.media.payload)
            self._buffered_samples += len(audio)
            if self._buffered_samples > samples(MOST_BUFFERED_S):
                raise CallFault(f"The agent sent more than {MOST_BUFFERED_S} s of audio ahead of playback.")
            self._buffer.append(self._link.play(audio))
        elif message.mark:
            self._buffer.append(message.mark.name)
        elif message.settings is not None:
            self._link.note(SettingsExchanged(at_s=self._link.now_s, side="confirmed", settings=message.settings))
        self._return_marks()

    def _return_marks(self) -> None:
        while self._buffer and (isinstance(first := self._buffer[0], str) or first.done):
            self._buffer.popleft()
            if isinstance(first, str):
                self._outbox.put_nowait(self._messages.mark(first))
            else:
                self._buffered_samples -= len(first.audio)
