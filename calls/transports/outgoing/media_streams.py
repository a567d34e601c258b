"""An agent that Twilio would stream to. The Lab plays Twilio's side."""

import base64
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from calls.audio.narrowband import PhoneDecoder, PhoneEncoder
from calls.engines.base import CallFault
from calls.record.events import Notice
from calls.transports.media_streams import TwilioMessages
from calls.transports.outgoing.base import Clear, Dial, PlaybackMark, Received
from calls.transports.outgoing.reports import REPORT_KINDS, as_object, opening, read_report
from calls.transports.outgoing.sockets import WebSocketTransport
from voicelab.audio.pcm import Audio

# So many that are no stream's messages, with none that is, mean another protocol.
MOST_FOREIGN_MESSAGES = 10


class MediaStreams(WebSocketTransport):
    def __init__(self, dial: Dial) -> None:
        super().__init__(dial)
        self._messages = TwilioMessages(uuid4().hex)
        self._encoder, self._decoder = PhoneEncoder(), PhoneDecoder()
        self._foreign_messages = 0
        self._speaks_the_protocol = False

    async def connect(self) -> None:
        secrets = self.dial.secrets
        await self.open(self.dial.address, secrets.headers, secrets.query)
        # A stream carries no numbers of its own. Pipecat's examples pass the caller's under this name.
        caller = {"from_number": secrets.caller_number} if secrets.caller_number else {}
        await self.send(self._messages.connected())
        await self.send(self._messages.start({**caller, **secrets.parameters, **opening(self.dial)}))

    async def send_audio(self, audio: Audio) -> None:
        await self.send(self._messages.media(self._encoder.encode(audio)))

    async def send_key(self, digit: str) -> None:
        await self.send(self._messages.dtmf(digit))

    async def send_mark(self, name: str) -> None:
        await self.send(self._messages.mark(name))

    def read(self, message: str | bytes) -> Iterator[Received]:
        """Twilio only warns of a message that it does not understand, and so does this."""
        body = as_object(message)
        if body is not None and isinstance(body.get("event"), str):
            self._speaks_the_protocol = True
            yield from self._understood(body)
            return
        self._foreign_messages += 1
        if not self._speaks_the_protocol and self._foreign_messages >= MOST_FOREIGN_MESSAGES:
            raise CallFault(
                "The agent sent something that is not Twilio Media Streams. "
                "If it is a Pipecat bot with the protobuf serializer, begin its address with pipecat+ws://."
            )
        yield self._passed_over("a message that is no JSON object with an event")

    def _understood(self, body: dict[str, Any]) -> Iterator[Received]:
        match body:
            case {"event": "media", "media": {"payload": str(payload)}}:
                try:
                    yield self._decoder.decode(base64.b64decode(payload))
                except ValueError:
                    yield self._passed_over("audio that is not base64")
            case {"event": "clear"}:
                yield Clear()
            case {"event": "mark", "mark": {"name": str(name) | int(name)}}:
                yield PlaybackMark(str(name))
            case {"event": "media" | "mark" as kind}:
                yield self._passed_over(f"a {kind} event without a whole {kind} object")
            case {"event": kind} if kind in REPORT_KINDS:
                yield from read_report(body, self.now_s())

    def _passed_over(self, what: str) -> Notice:
        return Notice(at_s=self.now_s(), text=f"The agent sent {what}. It was passed over, as Twilio would.")

    async def close(self) -> None:
        await self.send(self._messages.stop())
        await super().close()
