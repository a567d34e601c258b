"""An agent that speaks Media Streams and answers a fixed time after the caller's last sound."""

import json
from base64 import b64decode
from contextlib import asynccontextmanager

from websockets.asyncio.server import serve

from calls.agents.secrets import AgentSecrets
from calls.audio.mulaw import from_mulaw
from calls.audio.narrowband import PhoneEncoder
from calls.engines.outside import OutsideAgent
from calls.transports.media_streams import AppMessages
from calls.transports.outgoing.base import Dial, transport_for
from voicelab.web.network import LOOPBACK

AUDIBLE = 0.01
SILENT_CODE = b"\xff"


def agent_at(address, settings=None, call_id="", **secrets):
    return OutsideAgent(transport_for(Dial(address, AgentSecrets(**secrets), call_id, settings or {})))


class FixedDelayAgent:
    """Its delay is counted in the caller's samples. It sends each reply at once, and clears it when cut into."""

    def __init__(self, speech, delay_ms, *, greets=False, reply=None):
        self.received = []
        self.sent = 0
        self._delay_ms, self._greets = delay_ms, greets
        self._first, self._reply = (
            PhoneEncoder().encode(audio) for audio in (speech, speech if reply is None else reply)
        )

    @asynccontextmanager
    async def serving(self):
        async with serve(self._converse, LOOPBACK, 0) as server:
            yield f"ws://{LOOPBACK}:{server.sockets[0].getsockname()[1]}/ws"

    def settings_for(self, parameters):
        """The one setting that it reports, which is its delay on that call."""
        return {"delay_ms": self._delay_ms}

    async def _converse(self, socket):
        quiet_ms, speaking, lead_in, coming = None, False, b"", self._first
        async for text in socket:
            message, answers = json.loads(text), []
            if message["event"] == "start":
                app = AppMessages(message["start"]["streamSid"])
                settings = self.settings_for(message["start"].get("customParameters", {}))
                (delay_ms,) = settings.values()
                answers.append(json.dumps({"event": "settings", "settings": settings}))
                quiet_ms = delay_ms - 20 if self._greets else None
            elif message["event"] == "mark":
                speaking = False
            elif message["event"] == "media":
                (audible,) = (abs(from_mulaw(b64decode(message["media"]["payload"]))) > AUDIBLE).nonzero()
                if len(audible):
                    answers += [app.clear()] * speaking
                    # The reply is sent a frame early, behind as much silence as the last frame had sound.
                    quiet_ms, speaking, lead_in = 20, False, SILENT_CODE * (audible[-1] + 1)
                elif quiet_ms is not None and (quiet_ms := quiet_ms + 20) == delay_ms:
                    answers, speaking = [app.media(lead_in + coming), app.mark("end")], True
                    coming = self._reply
            self.sent += len(answers)
            self.received.append(message)
            for answer in answers:
                await socket.send(answer)
