"""OpenAI Realtime. A session cannot be resumed and ends after an hour, which is also the Lab's longest call."""

import asyncio
import re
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
from voicelab.audio.pcm import RATE_HZ, Audio, to_pcm16
from voicelab.audio.resampling import Resampler, resample
from voicelab.inference.trials import TRIAL_FACT

API_URL = "https://api.openai.com/v1"
PCM = {"type": "audio/pcm", "rate": VENDOR_RATE_HZ}
BUSY_ERROR = "conversation_already_has_active_response"
HARMLESS_ERROR = "response_cancel_not_active"
FATAL_ERRORS = ("invalid_api_key", "insufficient_quota", "session_expired", "model_not_found")
# Before each new try at a response that failed. One more failure in a row ends the call.
RETRY_PAUSES_S = (0.2, 1.0, 2.0)
RETRY_HINT = re.compile(r"try again in (\d+(?:\.\d+)?)s")
LONGEST_RETRY_PAUSE_S = 10.0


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


async def try_turn(account: VendorAccount, snapshot: Snapshot, tools: list[dict[str, Any]], question: Audio) -> None:
    """Returns once `question` has been transcribed, and a reply to it has brought audio."""
    async with open_session(account, account.model, session_for(snapshot, tools)) as (socket, _):
        audio = resample(question, RATE_HZ, VENDOR_RATE_HZ)
        for at in range(0, len(audio), VENDOR_RATE_HZ // 10):
            piece = to_pcm16(audio[at : at + VENDOR_RATE_HZ // 10])
            await socket.input_audio_buffer.append(audio=b64encode(piece).decode())
        awaited = {"response.output_audio.delta", "conversation.item.input_audio_transcription.completed"}
        while awaited:
            event = await socket.recv()
            awaited.discard(event.type)
            if event.type == "error" or event.type == "conversation.item.input_audio_transcription.failed":
                raise vendor_fault(account, event.error.message or event.type)
            if event.type == "response.done" and event.response.status == "failed":
                raise vendor_fault(account, _failure_of(event.response)[1])
            if event.type == "response.done" and (calls := _tool_calls(event.response)):
                for call_id, _name, _arguments in calls:
                    await socket.send(cast(Any, _tool_result(call_id, TRIAL_FACT)))
                await socket.response.create()


def _failure_of(done: RealtimeResponse) -> tuple[str | None, str]:
    """Its code, and the reason in words."""
    error = done.status_details.error if done.status_details else None
    if error is None:
        return None, "a response failed (no reason)."
    return error.code or error.type, f"a response failed ({error.code or error.type}). {error.message or ''}".strip()


def _tool_calls(done: RealtimeResponse) -> list[tuple[str | None, str, str]]:
    # A cancelled response still lists its calls, and those must not be run.
    items = (done.output or []) if done.status == "completed" else []
    return [(item.call_id, item.name, item.arguments) for item in items if item.type == "function_call"]


def _tool_result(call_id: str | None, output: str) -> dict[str, Any]:
    item = {"type": "function_call_output", "call_id": call_id, "output": output}
    return {"type": "conversation.item.create", "item": item}


class OpenAIRealtime(SpeechToSpeechEngine):
    async def connect(self) -> None:
        self._responses_by_id: dict[str, Response] = {}
        # A transcript comes at any time after its item, so each item's place in the call is kept.
        self._caller_spans_s: dict[str, tuple[float, float]] = {}
        # The response being generated, and whether another is owed once it is done.
        self._active_id: str | None = None
        self._owes_response = False
        self._failures_in_a_row = 0
        self._retry: asyncio.Task[None] | None = None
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
        if self._retry and event.type in ("input_audio_buffer.speech_started", "response.created"):
            # The turn that follows gets a response of its own.
            self._retry.cancel()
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
        elif event.type == "conversation.item.input_audio_transcription.failed":
            start_s, _ = self._caller_spans_s.pop(event.item_id, self.caller_span_s)
            self._notice(f"the caller's words at {start_s:.0f} s were not transcribed. {event.error.message or ''}")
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
            self._notice(event.error.message)

    def _notice(self, reason: str) -> None:
        self.link.note(Notice(at_s=self.link.now_s, text=str(vendor_fault(self.account, reason.strip()))))

    def _response(self, response_id: str) -> Response:
        if response_id not in self._responses_by_id:
            self._responses_by_id[response_id] = self.begin_response()
        return self._responses_by_id[response_id]

    def _response_done(self, done: RealtimeResponse) -> None:
        response = self._response(done.id or "")
        if usage := done.usage:
            into, out = usage.input_token_details, usage.output_token_details
            cached = into.cached_tokens_details if into else None
            response.tokens = usage.output_tokens
            self.used(
                input_text_tokens=into.text_tokens if into else usage.input_tokens,
                input_audio_tokens=into.audio_tokens if into else None,
                output_text_tokens=out.text_tokens if out else usage.output_tokens,
                output_audio_tokens=out.audio_tokens if out else None,
                cached_text_tokens=cached.text_tokens if cached else None,
                cached_audio_tokens=cached.audio_tokens if cached else None,
            )
        if done.status == "failed":
            self._recover(done, has_spoken=bool(response.pieces))
        else:
            self._failures_in_a_row = 0
        calls = _tool_calls(done)
        self.complete(response, calls_tools=bool(calls))
        if calls:
            self.link.spawn(self._answer_tools(calls))
        elif self._owes_response:
            self.link.spawn(self._send({"type": "response.create"}))
        self._active_id, self._owes_response = None, False

    def _recover(self, done: RealtimeResponse, *, has_spoken: bool) -> None:
        """The session outlives most failed responses, such as one over the limit of tokens a minute."""
        code, reason = _failure_of(done)
        if code in FATAL_ERRORS or self._failures_in_a_row == len(RETRY_PAUSES_S):
            raise vendor_fault(self.account, reason)
        self._notice(reason)
        asked_s = float(hint[1]) if (hint := RETRY_HINT.search(reason)) else 0
        pause_s = max(RETRY_PAUSES_S[self._failures_in_a_row], min(asked_s, LONGEST_RETRY_PAUSE_S))
        self._failures_in_a_row += 1
        if not has_spoken:
            self._retry = self.link.spawn(self._ask_again(pause_s))

    async def _ask_again(self, pause_s: float) -> None:
        await self.link.sleep(pause_s)
        await self._send({"type": "response.create"})

    async def _answer_tools(self, calls: list[tuple[str | None, str, str]]) -> None:
        for call_id, name, arguments in calls:
            await self._send(_tool_result(call_id, await self.use_tool(name, arguments)))
        await self._send({"type": "response.create"})
