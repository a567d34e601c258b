"""Loopback stand-ins for the vendors. Every frame, in either direction, is validated against the SDK's own types."""

import json
import ssl
from base64 import b64decode, b64encode
from contextlib import asynccontextmanager
from http import HTTPStatus
from itertools import count

import soxr
import trustme
from google.genai import types
from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent
from pydantic import TypeAdapter
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from voicelab.audio.pcm import from_pcm16, level_db, to_pcm16
from voicelab.web.network import LOOPBACK

API_KEY = "sk-right"
AUTHORITY = trustme.CA()


class StandInVendor:
    """Hears the caller by loudness, and answers each turn with the next of `replies`.

    A reply is (words, audio), the name of a tool with its arguments, or a function of the socket for anything else.
    """

    scheme, tls = "http", None

    def __init__(self, *replies):
        self.replies = list(replies)
        self.received, self.violations = [], []
        self.silence_ms, self.interrupts = None, True
        self._quiet_ms = None
        self.numbers = count(1)

    @asynccontextmanager
    async def serving(self):
        async with serve(self._converse, LOOPBACK, 0, ssl=self.tls, process_request=self.admit) as server:
            yield f"{self.scheme}://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        assert self.violations == []

    def admit(self, socket, request):
        return None

    async def _converse(self, socket):
        self.socket = socket
        try:
            await self.opened()
            async for text in socket:
                self.received.append(json.loads(text))
                await self.take(self.received[-1])
        except ConnectionClosed:
            pass
        except Exception as violation:
            self.violations.append(violation)
            raise

    async def opened(self):
        pass

    async def hear(self, pcm, rate_hz):
        if level_db(from_pcm16(pcm)) > -45:
            if self._quiet_ms is None:
                await self.speech_started()
            self._quiet_ms = 0
        elif self._quiet_ms is not None:
            self._quiet_ms += len(pcm) * 500 / rate_hz
            if self._quiet_ms >= self.silence_ms:
                self._quiet_ms = None
                await self.speech_stopped()

    async def respond(self):
        reply = self.replies.pop(0)
        if callable(reply):
            await reply(self)
        elif isinstance(reply[1], dict):
            await self.call_tool(*reply)
        else:
            pcm = to_pcm16(soxr.resample(reply[1], 16_000, 24_000))
            await self.speak(reply[0], [pcm[at : at + 48_000] for at in range(0, len(pcm), 48_000)])


class StandInOpenAI(StandInVendor):
    client_events, server_events = TypeAdapter(RealtimeClientEvent), TypeAdapter(RealtimeServerEvent)
    late_events = ()
    cached = None
    transcribes = True

    def admit(self, socket, request):
        self.path, self.generated_ms = request.path, {}
        if request.headers["Authorization"] != f"Bearer {API_KEY}":
            return socket.respond(HTTPStatus.UNAUTHORIZED, "")
        return None

    async def send(self, kind, **fields):
        event = {"type": kind, "event_id": f"event_{next(self.numbers)}", **fields}
        self.server_events.validate_python(event, extra="forbid")
        await self.socket.send(json.dumps(event))

    async def error(self, code, message):
        await self.send("error", error={"type": "invalid_request_error", "code": code, "message": message})

    async def opened(self):
        await self.send("session.created", session={"type": "realtime"})

    async def take(self, event):
        self.client_events.validate_python(event, extra="forbid")
        if event["type"] == "session.update":
            await self._configure(event["session"])
        elif event["type"] == "input_audio_buffer.append":
            await self.hear(b64decode(event["audio"], validate=True), 24_000)
        elif event["type"] == "response.create":
            await self.respond()
        elif event["type"] == "conversation.item.truncate":
            assert 0 <= event["audio_end_ms"] <= self.generated_ms[event["item_id"]]

    async def _configure(self, session):
        if session["audio"]["output"]["voice"] not in ("marin", "cedar"):
            await self.error("invalid_value", "Invalid value for voice.")
            return
        if detection := session["audio"].get("input", {}).get("turn_detection"):
            assert 0 <= detection["threshold"] <= 1
            assert 0.25 <= session["audio"]["output"]["speed"] <= 1.5
            assert 1 <= session["max_output_tokens"] <= 4096
            self.silence_ms, self.interrupts = detection["silence_duration_ms"], detection["interrupt_response"]
            detection["prefix_padding_ms"] = 300
        await self.send("session.updated", session=session)

    async def speech_started(self):
        await self.send("input_audio_buffer.speech_started", audio_start_ms=0, item_id="caller")
        for kind, fields in self.late_events:
            await self.send(kind, **fields)

    async def speech_stopped(self):
        await self.send("input_audio_buffer.speech_stopped", audio_end_ms=0, item_id="caller")
        await self.respond()
        if not self.transcribes:
            failure = {"item_id": "caller", "content_index": 0, "error": {"message": "Rate limit reached."}}
            await self.send("conversation.item.input_audio_transcription.failed", **failure)
            return
        # A transcript can arrive after the response that it caused.
        await self.send(
            "conversation.item.input_audio_transcription.completed",
            item_id="caller",
            content_index=0,
            transcript="Where is it?",
            usage={"type": "duration", "seconds": 1},
        )

    async def speak(self, words, chunks):
        number = next(self.numbers)
        part = {"response_id": f"resp_{number}", "item_id": f"item_{number}", "output_index": 0, "content_index": 0}
        self.generated_ms[part["item_id"]] = sum(map(len, chunks)) / 48
        await self.send("response.output_audio_transcript.delta", delta=words, **part)
        for chunk in chunks:
            await self.send("response.output_audio.delta", delta=b64encode(chunk).decode(), **part)
        await self.done(part["response_id"])
        self.last_part = part

    async def call_tool(self, name, arguments, status="completed"):
        call = {"call_id": "call_1", "name": name, "arguments": json.dumps(arguments)}
        where = {"response_id": f"resp_{next(self.numbers)}", "item_id": "tool", "output_index": 0}
        await self.send("response.function_call_arguments.done", **where, **call)
        await self.done(where["response_id"], status, output=[{"type": "function_call", **call}])

    async def done(self, response_id, status="completed", **fields):
        usage = {
            "input_token_details": {"text_tokens": 100, "audio_tokens": 20, "cached_tokens_details": self.cached},
            "output_token_details": {"text_tokens": 10, "audio_tokens": 40},
        }
        await self.send("response.done", response={"id": response_id, "status": status, "usage": usage, **fields})

    def tool_results(self):
        return [event["item"]["output"] for event in self.received if "output" in event.get("item", {})]

    def texts(self):
        return [event["item"]["content"][0]["text"] for event in self.received if "content" in event.get("item", {})]


class StandInGemini(StandInVendor):
    """The SDK refuses plain ws://, so this serves TLS under `AUTHORITY`."""

    scheme = "https"

    def __init__(self, *replies):
        super().__init__(*replies)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        AUTHORITY.issue_cert(LOOPBACK).configure_cert(self.tls)
        self.setups, self._messages = [], []

    async def send(self, **message):
        text = json.dumps(message)
        types.LiveServerMessage.model_validate_json(text)
        await self.socket.send(text.encode())

    async def take(self, raw):
        # LiveClientMessage wrongly lacks this field, so it is validated apart.
        input_config = raw.get("setup", {}).pop("realtimeInputConfig", {})
        message = types.LiveClientMessage.model_validate_json(json.dumps(raw))
        self._messages.append(message)
        if message.setup:
            await self._configure(message.setup, types.RealtimeInputConfig.model_validate(input_config))
        elif message.realtime_input and message.realtime_input.audio:
            assert message.realtime_input.audio.mime_type == "audio/pcm;rate=16000"
            await self.hear(message.realtime_input.audio.data, 16_000)
        else:
            await self.respond()

    async def _configure(self, setup, input_config):
        if self.socket.request.headers["x-goog-api-key"] != API_KEY:
            await self.socket.close(1007, "API key not valid. Please pass a valid API key.")
            return
        assert 0 <= (setup.generation_config.temperature or 0) <= 2
        if setup.model == "models/gemini-live-1":
            await self.socket.close(1008, f"{setup.model} is not found.")
            return
        # Or it would talk on without the result.
        assert all(function.behavior == "BLOCKING" for tool in setup.tools for function in tool.function_declarations)
        self.setups.append(setup)
        if input_config.automatic_activity_detection:
            self.silence_ms = input_config.automatic_activity_detection.silence_duration_ms
            self.interrupts = input_config.activity_handling != "NO_INTERRUPTION"
        await self.send(setupComplete={})

    async def speech_started(self):
        if self.interrupts:
            await self.send(serverContent={"interrupted": True})
        await self.send(serverContent={"turnComplete": True})

    async def speech_stopped(self):
        for fragment in ("Where is", " it?"):
            await self.send(serverContent={"inputTranscription": {"text": fragment}})
        await self.respond()

    async def speak(self, words, chunks):
        for chunk in chunks:
            blob = {"mimeType": "audio/pcm;rate=24000", "data": b64encode(chunk).decode()}
            await self.send(serverContent={"modelTurn": {"parts": [{"inlineData": blob}]}})
        # Transcripts are unordered against the audio.
        await self.send(serverContent={"outputTranscription": {"text": words}})
        usage = {
            "promptTokenCount": 120,
            "responseTokenCount": 50,
            "promptTokensDetails": [{"modality": "AUDIO", "tokenCount": 20}],
            "responseTokensDetails": [{"modality": "AUDIO", "tokenCount": 40}],
        }
        await self.send(serverContent={"generationComplete": True}, usageMetadata=usage)

    async def call_tool(self, name, arguments):
        await self.send(toolCall={"functionCalls": [{"id": "call_1", "name": name, "args": arguments}]})

    def tool_results(self):
        return [m.tool_response.function_responses[0].response["output"] for m in self._messages if m.tool_response]

    def texts(self):
        return [m.realtime_input.text for m in self._messages if m.realtime_input and m.realtime_input.text]


STAND_INS = {"openai_realtime": StandInOpenAI, "gemini_live": StandInGemini}


def trust_stand_ins(monkeypatch, folder):
    AUTHORITY.cert_pem.write_to_path(folder / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "authority.pem"))
    monkeypatch.setenv("NO_PROXY", LOOPBACK)
