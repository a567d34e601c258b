"""Twilio buffers the agent's audio, so its marks are the only account of when anything was heard.

A mark comes back among the caller's frames at the moment that Twilio reached it. That places the agent on the caller's
own clock, whatever the network's delay, and no two hosts' clocks are ever compared.
"""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from itertools import count

from starlette.websockets import WebSocket, WebSocketDisconnect

from calls.audio.narrowband import PhoneDecoder, PhoneEncoder
from calls.audio.playback import Piece, Playback
from calls.engines.base import CallFault
from calls.record.events import Event, KeyPressed
from calls.transports.base import Frame, Transport
from calls.transports.lag import NOTABLE_REMOTE_LAG_S, LagWatch
from calls.transports.media_streams import AppMessages, BadMessage, Media, read_message
from voicelab.audio.pcm import FRAME_S, FRAME_SAMPLES, RATE_HZ, Audio, samples, silence

SILENT_SOCKET_S = 15
# Timestamps wobble by less than this; a longer gap is lost audio, and is recorded as silence.
LOST_AUDIO_S = 0.06
MESSAGE_BYTES = 8000


class TwilioTransport(Transport):
    caller_is_waiting = True

    def __init__(self, socket: WebSocket, stream_sid: str) -> None:
        self._socket, self._messages = socket, AppMessages(stream_sid)
        self._encoder, self._decoder = PhoneEncoder(), PhoneDecoder()
        self._playback = Playback()
        self._outbox: asyncio.Queue[str] = asyncio.Queue()
        self._mark_numbers = count()
        self._starting: dict[str, Piece] = {}
        self._clearing: dict[str, list[Piece]] = {}
        self._samples = 0
        self._frame_arrived_at = time.monotonic()

    def play(self, audio: Audio) -> Piece:
        piece = self._starting[self._send_mark()] = self._playback.push(audio, ready_s=math.inf)
        mulaw = self._encoder.encode(audio)
        for at in range(0, len(mulaw), MESSAGE_BYTES):
            self._outbox.put_nowait(self._messages.media(mulaw[at : at + MESSAGE_BYTES]))
        return piece

    def clear(self) -> None:
        self._outbox.put_nowait(self._messages.clear())
        # Twilio also returns the marks of what it clears, and those must not read as playback.
        self._starting.clear()
        self._clearing[self._send_mark()] = self._playback.queued

    async def traffic(self) -> AsyncGenerator[Frame | Event]:
        sending = asyncio.create_task(self._send_outbox())
        answered_at, lag = time.monotonic(), LagWatch(NOTABLE_REMOTE_LAG_S)
        try:
            while (text := await self._receive()) is not None:
                message = read_message(text)
                if message.event == "stop":
                    return
                if message.media:
                    for frame in self._frames(message.media):
                        yield frame
                    for slip in lag.fell_behind(self._now_s, self._frame_arrived_at - answered_at):
                        yield slip
                elif message.mark:
                    self._mark_reached(message.mark.name)
                elif message.dtmf:
                    yield KeyPressed(at_s=self._now_s, digit=message.dtmf.digit)
        except BadMessage as error:
            raise CallFault(f"The phone line sent a message that could not be read ({error}).") from error
        finally:
            sending.cancel()

    async def close(self) -> None:
        """No verb follows the stream, so Twilio ends the call when the socket closes."""
        with suppress(RuntimeError, WebSocketDisconnect):
            await self._socket.close()

    @property
    def _now_s(self) -> float:
        return self._samples / RATE_HZ

    def _send_mark(self) -> str:
        name = str(next(self._mark_numbers))
        self._outbox.put_nowait(self._messages.mark(name))
        return name

    def _mark_reached(self, name: str) -> None:
        if piece := self._starting.pop(name, None):
            piece.ready_s = self._now_s + min(FRAME_S, time.monotonic() - self._frame_arrived_at)
        self._playback.drop(self._clearing.pop(name, []))

    def _frames(self, media: Media) -> Iterator[Frame]:
        self._frame_arrived_at = time.monotonic()
        lost_s = 0 if media.timestamp is None else media.timestamp / 1000 - self._now_s
        if lost_s > LOST_AUDIO_S:
            for _ in range(samples(min(lost_s, SILENT_SOCKET_S)) // FRAME_SAMPLES):
                yield self._frame(silence(FRAME_SAMPLES))
        yield self._frame(self._decoder.decode(media.payload))

    def _frame(self, caller: Audio) -> Frame:
        frame = Frame(caller, self._playback.pull(len(caller), self._now_s))
        self._samples += len(caller)
        return frame

    async def _receive(self) -> str | None:
        try:
            async with asyncio.timeout(SILENT_SOCKET_S):
                message = await self._socket.receive()
        except TimeoutError as error:
            raise CallFault(f"The phone line sent nothing for {SILENT_SOCKET_S} s.") from error
        if message["type"] == "websocket.receive":
            return message.get("text") or ""
        if message.get("code") not in (1000, 1001, 1005):
            raise CallFault("The connection to the phone line was lost.")
        return None

    async def _send_outbox(self) -> None:
        # A lost connection is reported by the receiving side.
        with suppress(RuntimeError, WebSocketDisconnect):
            while True:
                await self._socket.send_text(await self._outbox.get())
