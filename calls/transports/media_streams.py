"""The messages of Twilio Media Streams, for either side. No I/O."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from pydantic import Base64Bytes, BaseModel, Field, ValidationError

LARGEST_MESSAGE_BYTES = 1_000_000


class BadMessage(ValueError):
    pass


class Start(BaseModel):
    stream_sid: str = Field(alias="streamSid")
    call_sid: str = Field(alias="callSid")
    parameters: dict[str, str] = Field(default_factory=dict, alias="customParameters")


class Media(BaseModel):
    payload: Base64Bytes
    # From Twilio only: milliseconds since the stream began.
    timestamp: int | None = None


class StreamMark(BaseModel):
    name: str


class Dtmf(BaseModel):
    digit: str = Field(pattern=r"^[0-9*#A-Dw]$")


class StreamMessage(BaseModel):
    """Holds the body that its `event` names. Fields and events that we do not know are passed over."""

    event: str
    start: Start | None = None
    media: Media | None = None
    mark: StreamMark | None = None
    dtmf: Dtmf | None = None


def read_message(text: str | bytes) -> StreamMessage:
    if len(text) > LARGEST_MESSAGE_BYTES:
        raise BadMessage(f"it is over {LARGEST_MESSAGE_BYTES:,} bytes")
    try:
        message = StreamMessage.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadMessage(f"{'.'.join(map(str, first['loc'])) or 'message'}: {first['msg']}") from error
    if message.event in StreamMessage.model_fields and getattr(message, message.event) is None:
        raise BadMessage(f"a {message.event} event needs a {message.event} object")
    return message


def _payload(mulaw: bytes) -> str:
    return base64.b64encode(mulaw).decode()


class AppMessages:
    """What an application sends to Twilio."""

    def __init__(self, stream_sid: str) -> None:
        self._stream_sid = stream_sid

    def media(self, mulaw: bytes) -> str:
        return self._text("media", media={"payload": _payload(mulaw)})

    def mark(self, name: str) -> str:
        return self._text("mark", mark={"name": name})

    def clear(self) -> str:
        return self._text("clear")

    def _text(self, event: str, **body: Any) -> str:
        return json.dumps({"event": event, "streamSid": self._stream_sid, **body})


class TwilioMessages:
    """What Twilio sends to an application. Its counters and timestamps are strings."""

    def __init__(self, sid_hex: str) -> None:
        self._stream_sid = f"MZ{sid_hex}"
        self._call = {"accountSid": f"AC{sid_hex}", "callSid": f"CA{sid_hex}"}
        self._sequence = self._chunks = self._sent_bytes = 0

    def connected(self) -> str:
        return json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"})

    def start(self, parameters: Mapping[str, str]) -> str:
        media_format = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
        stream = {"streamSid": self._stream_sid, "tracks": ["inbound"], "mediaFormat": media_format}
        return self._text("start", {**self._call, **stream, "customParameters": dict(parameters)})

    def media(self, mulaw: bytes) -> str:
        at_ms = self._sent_bytes // 8
        self._chunks, self._sent_bytes = self._chunks + 1, self._sent_bytes + len(mulaw)
        body = {"track": "inbound", "chunk": str(self._chunks), "timestamp": str(at_ms), "payload": _payload(mulaw)}
        return self._text("media", body)

    def dtmf(self, digit: str) -> str:
        return self._text("dtmf", {"track": "inbound_track", "digit": digit})

    def mark(self, name: str) -> str:
        return self._text("mark", {"name": name})

    def stop(self) -> str:
        return self._text("stop", self._call)

    def _text(self, event: str, body: Mapping[str, Any]) -> str:
        self._sequence += 1
        envelope = {"event": event, "sequenceNumber": str(self._sequence), "streamSid": self._stream_sid}
        return json.dumps({**envelope, event: body})
