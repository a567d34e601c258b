"""Agents behind a WebSocket: Twilio's Media Streams, and Pipecat's own."""

import json
from base64 import b64decode
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from calls.audio.narrowband import PhoneDecoder, PhoneEncoder
from calls.transports.media_streams import AppMessages
from calls.transports.outgoing.pipecat.frames import PipecatFrame
from tests.support.far_ends.base import FarEnd
from voicelab.audio.pcm import RATE_HZ, from_pcm16, to_pcm16
from voicelab.audio.resampling import Resampler


class SocketEnd(FarEnd):
    scheme = "ws"

    @asynccontextmanager
    async def serving(self, tls=None):
        async with self.http_server([web.get("/ws", self._converse)], tls) as server:
            yield f"{self.scheme}{server}/ws"

    async def _converse(self, request):
        self.require_secret(request)
        self._request, self._socket = request, web.WebSocketResponse()
        await self._socket.prepare(request)
        self.open_calls += 1
        try:
            with suppress(ConnectionError):
                async for message in self._socket:
                    for answer in self.answers_to(message.data):
                        await (self._socket.send_str if isinstance(answer, str) else self._socket.send_bytes)(answer)
        finally:
            self.open_calls -= 1
        return self._socket

    async def hang_up(self):
        await self._socket.close()

    async def drop(self):
        self._request.transport.abort()


class MediaStreamsEnd(SocketEnd):
    def answers_to(self, text):
        match json.loads(text):
            case {"event": "start", "start": start}:
                self._app, self._encoder, self._decoder = (
                    AppMessages(start["streamSid"]),
                    PhoneEncoder(),
                    PhoneDecoder(),
                )
                yield from self.reports_for(start["customParameters"])
            case {"event": "dtmf", "dtmf": {"digit": digit}}:
                self.keys += digit
            case {"event": "media", "media": {"payload": payload}}:
                if (reply := self.reply_to(self._decoder.decode(b64decode(payload)))).any():
                    yield self._app.media(self._encoder.encode(reply))


def rtvi_answers(end, text):
    message = json.loads(text)
    assert (message["label"], type(message["id"])) == ("rtvi-ai", str)
    if message["type"] == "dtmf":
        end.keys += "".join(message["data"]["buttons"])
    return end.reports_for(message["data"]["d"]) if message["type"] == "client-message" else []


class PipecatSocketEnd(SocketEnd):
    scheme = "pipecat+ws"
    rate_hz = 24_000

    def answers_to(self, data):
        frame = PipecatFrame.FromString(data)
        if frame.HasField("message"):
            self._resampler = Resampler(RATE_HZ, self.rate_hz)
            for answer in rtvi_answers(self, frame.message.data):
                yield PipecatFrame(message={"data": answer}).SerializeToString()
        elif (reply := self.reply_to(from_pcm16(frame.audio.audio))).any():
            audio = {"audio": to_pcm16(self._resampler.convert(reply)), "sample_rate": self.rate_hz, "num_channels": 1}
            yield PipecatFrame(audio=audio).SerializeToString()
