"""OpenAI Realtime. A session cannot be resumed and ends after an hour, which is also the Lab's longest call."""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import openai
from openai.resources.realtime.realtime import AsyncRealtimeConnection
from openai.types.realtime import RealtimeResponse, RealtimeServerEvent
from websockets.exceptions import ConnectionClosed

from calls.engines.speech_to_speech.engine import SpeechToSpeechEngine
from calls.engines.speech_to_speech.faults import as_call_faults, vendor_fault
from calls.engines.speech_to_speech.response import VENDOR_RATE_HZ, Response
from calls.record.events import Notice, SettingsExchanged
from calls.record.snapshot import Snapshot
from calls.vendors.models import VendorAccount
from voicelab.audio.pcm import RATE_HZ, to_pcm16
from voicelab.audio.resampling import Resampler

API_URL = "https://api.openai.com/v1"
PCM = {"type": "audio/pcm", "rate": VENDOR_RATE_HZ}
BUSY_ERROR = "conversation_already_has_active_response"
HARMLESS_ERROR = "response_cancel_not_active"
FATAL_ERRORS = ("invalid_api_key", "insufficient_quota", "rate_limit_exceeded", "session_expired", "model_not_found")


def session_for(snapshot: Snapshot, tools: list[dict[str, Any]]) -> dict[str, Any]:
    value = {key: setting.value for key, setting in snapshot.settings.items()}
    return {
        "type": "realtime",
        "instructions": snapshot.instructions,
        "output_modalities": ["audio"],
        "max_output_tokens": value["max_reply_tokens"],
        "tools": [{"type": "function", **tool} for tool in tools],
        "audio": {
            "input": {
                "format": PCM,
                "noise_reduction": {"type": "near_field"} if value["noise_cancellation"] else None,
                "transcription": {"model": snapshot.models["transcription"]},
                "turn_detection": {
                    "type": "server_vad",
                    "threshold": round(0.9 - 0.8 * float(value["interrupt_sensitivity"]), 3),
                    "silence_duration_ms": value["end_silence_ms"],
                    "create_response": True,
                    "interrupt_response": value["interruptions_enabled"],
                },
            },
            "output": {"format": PCM, "voice": snapshot.models["voice"], "speed": value["speed"]},
        },
    }


@asynccontextmanager
async def open_session(
    account: VendorAccount, model: str, session: dict[str, Any]
) -> AsyncIterator[tuple[AsyncRealtimeConnection, dict[str, Any]]]:
    """Gives the socket, and the settings that the vendor confirmed. Faults are raised as CallFault."""
    client = openai.AsyncOpenAI(api_key=account.api_key, base_url=account.address or API_URL)
    with as_call_faults(account, openai.OpenAIError):
        async with client, client.realtime.connect(model=model, max_retries=0) as socket:
            await socket.session.update(session=cast(Any, session))
            while (event := await socket.recv()).type != "session.updated":
                if event.type == "error":
                    raise vendor_fault(account, event.error.message)
            yield socket, event.session.to_dict(mode="json", warnings=False)


async def check(account: VendorAccount) -> None:
    async with open_session(
        account, account.model, {"type": "realtime", "audio": {"output": {"voice": account.voice}}}
    ):
        pass


class OpenAIRealtime(SpeechToSpeechEngine):
    async def connect(self) -> None:
        self._responses_by_id: dict[str, Response] = {}
        # A transcript comes at any time after its item, so each item's place in the call is kept.
        self._caller_spans_s: dict[str, tuple[float, float]] = {}
        self._after_tool: Response | None = None
        # The response being generated, and whether another is owed once it is done.
        self._active_id: str | None = None
        self._owes_response = False
        session = session_for(self.snapshot, self.toolbox.declarations)
        self.link.note(SettingsExchanged(at_s=0, side="sent", settings=session))
        opening = open_session(self.account, self.snapshot.models["chat"], session)
        self._socket, confirmed = await self.connection.enter_async_context(opening)
        self.link.note(SettingsExchanged(at_s=0, side="confirmed", settings=confirmed))
        self.link.spawn(self._send_outbox())
        self.link.spawn(self._receive())

    def ask_for_greeting(self) -> None:
        self.link.spawn(self._send({"type": "response.create"}))

    def stopped_after(self, response: Response) -> None:
        heard_ms = response.played_samples * 1000 // RATE_HZ
        item = {"item_id": response.item_id, "content_index": 0}
        self.link.spawn(self._send({"type": "conversation.item.truncate", **item, "audio_end_ms": heard_ms}))

    async def _send(self, *events: dict[str, Any]) -> None:
        # A lost connection is reported by the receiving side, which may first read the vendor's reason.
        with suppress(ConnectionClosed):
            for event in events:
                await self._socket.send(cast(Any, event))

    async def _send_outbox(self) -> None:
        resampler = Resampler(RATE_HZ, VENDOR_RATE_HZ)
        while True:
            item = await self.outbox.get()
            if isinstance(item, str):
                message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": item}]}
                await self._send({"type": "conversation.item.create", "item": message}, {"type": "response.create"})
            else:
                audio = b64encode(to_pcm16(resampler.convert(item))).decode()
                await self._send({"type": "input_audio_buffer.append", "audio": audio})

    async def _receive(self) -> None:
        with as_call_faults(self.account, openai.OpenAIError):
            while True:
                self._take(await self._socket.recv())
                # Audio arrives in bursts, and the line's frames must not wait behind one.
                await asyncio.sleep(0)

    def _take(self, event: RealtimeServerEvent) -> None:
        if event.type == "input_audio_buffer.speech_started" and self.snapshot.value("interruptions_enabled"):
            # Its audio may be on its way, though none has arrived yet.
            if self._active_id:
                self._response(self._active_id)
            self.interrupt()
        elif event.type == "response.created":
            self._active_id, self._owes_response = event.response.id, False
        elif event.type == "input_audio_buffer.speech_stopped":
            self._owes_response = self._active_id is not None and not self.snapshot.value("interruptions_enabled")
            self._caller_spans_s[event.item_id] = self.caller_span_s
            self.turn_ended()
        elif event.type == "conversation.item.input_audio_transcription.completed":
            self.caller_said(event.transcript, self._caller_spans_s.pop(event.item_id, None))
        elif event.type == "response.output_audio.delta":
            response = self._response(event.response_id)
            response.item_id = event.item_id
            self.take_audio(response, b64decode(event.delta))
        elif event.type == "response.output_audio_transcript.delta":
            self.take_words(self._response(event.response_id), event.delta)
        elif event.type == "response.function_call_arguments.delta":
            self._response(event.response_id)
        elif event.type == "response.done":
            self._response_done(event.response)
        elif event.type == "error" and event.error.code in FATAL_ERRORS:
            raise vendor_fault(self.account, event.error.message)
        elif event.type == "error" and event.error.code == BUSY_ERROR:
            self._owes_response = True
        elif event.type == "error" and event.error.code != HARMLESS_ERROR:
            self.link.note(Notice(at_s=self.link.now_s, text=str(vendor_fault(self.account, event.error.message))))

    def _response(self, response_id: str) -> Response:
        if response_id not in self._responses_by_id:
            self._responses_by_id[response_id], self._after_tool = self.begin_response(self._after_tool), None
        return self._responses_by_id[response_id]

    def _response_done(self, done: RealtimeResponse) -> None:
        response = self._response(done.id or "")
        if usage := done.usage:
            into, out = usage.input_token_details, usage.output_token_details
            response.tokens = usage.output_tokens
            self.used(
                input_text_tokens=into.text_tokens if into else usage.input_tokens,
                input_audio_tokens=into.audio_tokens if into else None,
                output_text_tokens=out.text_tokens if out else usage.output_tokens,
                output_audio_tokens=out.audio_tokens if out else None,
            )
        if done.status == "failed":
            error = done.status_details.error if done.status_details else None
            raise vendor_fault(
                self.account, f"a response failed ({error.code or error.type if error else 'no reason'})."
            )
        # A cancelled response still lists its calls, and those must not be run.
        items = (done.output or []) if done.status == "completed" else []
        calls = [item for item in items if item.type == "function_call"]
        self.complete(response, calls_tools=bool(calls))
        if calls:
            self._after_tool = response
            self.link.spawn(self._answer_tools([(call.call_id, call.name, call.arguments) for call in calls]))
        elif self._owes_response:
            self.link.spawn(self._send({"type": "response.create"}))
        self._active_id, self._owes_response = None, False

    async def _answer_tools(self, calls: list[tuple[str | None, str, str]]) -> None:
        for call_id, name, arguments in calls:
            output = {
                "type": "function_call_output",
                "call_id": call_id,
                "output": await self.use_tool(name, arguments),
            }
            await self._send({"type": "conversation.item.create", "item": output})
        await self._send({"type": "response.create"})
