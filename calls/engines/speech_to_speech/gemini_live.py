"""Gemini Live. It confirms no settings and cannot be told how much was heard; a connection lasts about ten minutes."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

from google import genai
from google.genai import errors, types
from google.genai.live import AsyncSession
from websockets.exceptions import ConnectionClosed

from calls.engines.speech_to_speech.engine import SpeechToSpeechEngine
from calls.engines.speech_to_speech.faults import as_call_faults
from calls.engines.speech_to_speech.response import Response
from calls.record.events import Notice, SettingsExchanged
from calls.record.snapshot import Snapshot
from calls.vendors.models import VendorAccount
from voicelab.audio.pcm import RATE_HZ, Audio, to_pcm16
from voicelab.inference.adapting import CALL_CONNECTED
from voicelab.inference.trials import TRIAL_FACT

API_URL = "https://generativelanguage.googleapis.com/"


def config_for(snapshot: Snapshot, tools: list[dict[str, Any]]) -> dict[str, Any]:
    value = {key: setting.value for key, setting in snapshot.settings.items()}
    sensitivity = "HIGH" if float(value["interrupt_sensitivity"]) >= 0.5 else "LOW"
    # A reply waits for its tool's result, which from 3.8 on must be asked for. One model has no such mode.
    waiting = {} if "extended-thinking" in snapshot.models["chat"] else {"behavior": "BLOCKING"}
    functions = [
        {"name": tool["name"], "description": tool["description"], "parameters_json_schema": tool["parameters"]}
        | waiting
        for tool in tools
    ]
    return {
        "response_modalities": ["AUDIO"],
        "system_instruction": {"parts": [{"text": snapshot.instructions}]},
        "temperature": value["temperature"],
        "max_output_tokens": value["max_reply_tokens"],
        "speech_config": {"voice_config": {"prebuilt_voice_config": {"voice_name": snapshot.models["voice"]}}},
        "tools": [{"function_declarations": functions}],
        "realtime_input_config": {
            "automatic_activity_detection": {
                "start_of_speech_sensitivity": f"START_SENSITIVITY_{sensitivity}",
                "silence_duration_ms": value["end_silence_ms"],
            },
            "activity_handling": "START_OF_ACTIVITY_INTERRUPTS"
            if value["interruptions_enabled"]
            else "NO_INTERRUPTION",
        },
        "input_audio_transcription": {},
        "output_audio_transcription": {},
        "session_resumption": {},
        # Without it a session ends after 15 minutes.
        "context_window_compression": {"sliding_window": {}},
    }


def _close_reason(error: errors.APIError) -> str:
    return f"{error.code}: {error.details}"


@asynccontextmanager
async def open_session(account: VendorAccount, model: str, config: dict[str, Any]) -> AsyncIterator[AsyncSession]:
    """Faults are raised as CallFault."""

    def make_client() -> genai.Client:
        options = types.HttpOptions(
            base_url=account.address or API_URL,
            api_version="v1beta",
            async_client_args={"ssl": ssl.create_default_context()},
        )
        return genai.Client(api_key=account.api_key, vertexai=False, http_options=options)

    # Loading certificates is slow enough to stall the audio.
    client = await asyncio.to_thread(make_client)
    with as_call_faults(account, errors.APIError, _close_reason):
        settings = types.LiveConnectConfig.model_validate(config)
        async with aclosing(client.aio), client.aio.live.connect(model=model, config=settings) as session:
            yield session


async def try_turn(account: VendorAccount, snapshot: Snapshot, tools: list[dict[str, Any]], question: Audio) -> None:
    """Returns at the first audio of a reply to `question`."""
    async with open_session(account, account.model, config_for(snapshot, tools)) as session:
        for at in range(0, len(question), RATE_HZ // 10):
            await session.send_realtime_input(audio=_blob(question[at : at + RATE_HZ // 10]))
        while True:
            async for message in session.receive():
                for call in (message.tool_call.function_calls or []) if message.tool_call else []:
                    answer = types.FunctionResponse(id=call.id, name=call.name, response={"output": TRIAL_FACT})
                    await session.send_tool_response(function_responses=[answer])
                turn = message.server_content.model_turn if message.server_content else None
                if turn and any(part.inline_data for part in turn.parts or []):
                    return


def _blob(audio: Audio) -> types.Blob:
    return types.Blob(data=to_pcm16(audio), mime_type=f"audio/pcm;rate={RATE_HZ}")


class GeminiLive(SpeechToSpeechEngine):
    # Transcripts come in fragments, in no order against the audio.
    _caller_words = ""

    async def connect(self) -> None:
        self._config = config_for(self.snapshot, self.toolbox.declarations)
        self._response: Response | None = None
        self._previous: Response | None = None
        self._early_words = ""
        self._tools: dict[str, asyncio.Task[None]] = {}
        # Set while the conversation could be picked up on a new connection with nothing lost.
        self._handle: str | None = None
        self._must_move = False
        self.link.note(SettingsExchanged(at_s=0, side="sent", settings=self._config))
        await self._open(self._config)
        self.link.spawn(self._receive())

    def ask_for_greeting(self) -> None:
        self.outbox.put_nowait(CALL_CONNECTED)

    async def close(self) -> None:
        self._note_caller()
        await super().close()

    async def _open(self, config: dict[str, Any]) -> None:
        opening = open_session(self.account, self.snapshot.models["chat"], config)
        self._session = await self.connection.enter_async_context(opening)
        self._sending = self.link.spawn(self._send_outbox(self._session))

    async def _send_outbox(self, session: AsyncSession) -> None:
        # A lost connection is reported by the receiving side, which gets the vendor's reason.
        with suppress(ConnectionClosed):
            while True:
                item = await self.outbox.get()
                if isinstance(item, str):
                    await session.send_realtime_input(text=item)
                else:
                    await session.send_realtime_input(audio=_blob(item))

    async def _receive(self) -> None:
        with as_call_faults(self.account, errors.APIError, _close_reason):
            while True:
                # The SDK's iterator ends with each turn.
                async for message in self._session.receive():
                    self._take(message)
                    if self._must_move and self._handle and self._is_between_turns:
                        await self._move(self._handle)
                        break
                    # Audio arrives in bursts, and the line's frames must not wait behind one.
                    await asyncio.sleep(0)

    @property
    def _is_between_turns(self) -> bool:
        return (self._response is None or self._response.is_complete) and self.after_tool is None

    async def _move(self, handle: str) -> None:
        """The caller's audio waits in the outbox meanwhile."""
        self._sending.cancel()
        await self.connection.aclose()
        await self._open({**self._config, "session_resumption": {"handle": handle}})
        self._must_move, self._response = False, None
        self.link.note(Notice(at_s=self.link.now_s, text="Gemini Live moved the session to a new connection."))

    def _take(self, message: types.LiveServerMessage) -> None:
        if content := message.server_content:
            self._take_content(content)
        if message.tool_call:
            self._call_tools(message.tool_call.function_calls or [])
        if message.tool_call_cancellation:
            for call_id in self._tools.keys() & (message.tool_call_cancellation.ids or []):
                self._tools.pop(call_id).cancel()
        if usage := message.usage_metadata:
            self._take_usage(usage)
        if update := message.session_resumption_update:
            self._handle = update.new_handle if update.resumable else None
        self._must_move = self._must_move or message.go_away is not None

    def _take_content(self, content: types.LiveServerContent) -> None:
        if content.input_transcription:
            self._caller_words += content.input_transcription.text or ""
            self._early_words = ""
        for part in (content.model_turn.parts or []) if content.model_turn else []:
            if part.inline_data and part.inline_data.data:
                self.take_audio(self._current(), part.inline_data.data)
        if content.output_transcription and content.output_transcription.text:
            self._take_voice_words(content.output_transcription.text)
        if content.interrupted:
            self.after_tool = None
            self.interrupt()
        if content.generation_complete and self._response:
            self.complete(self._response)
        if content.turn_complete:
            if self._response:
                self.complete(self._response)
            # After an interruption, the words so far open the next turn.
            if not (self._response and self._response.is_stopped):
                self._note_caller()
            self._previous, self._response = self._response or self._previous, None

    def _take_voice_words(self, text: str) -> None:
        """Words may come before their audio or after their turn, so they never open a response."""
        if self._response:
            self.take_words(self._response, text)
        elif self._previous and not self._previous.has_played:
            self._previous.transcript += text
        else:
            self._early_words += text

    def _current(self) -> Response:
        if self._response is None:
            self._response = self.begin_response()
            self._response.transcript, self._early_words = self._early_words, ""
            self._note_caller()
        return self._response

    def _note_caller(self) -> None:
        self.caller_said(self._caller_words)
        self._caller_words = ""

    def _call_tools(self, calls: list[types.FunctionCall]) -> None:
        self.complete(self._current(), calls_tools=True)
        self._response = None
        for call in calls:
            self._tools[call.id or ""] = self.link.spawn(self._answer_tool(call))

    async def _answer_tool(self, call: types.FunctionCall) -> None:
        result = await self.use_tool(call.name or "", call.args)
        answer = types.FunctionResponse(id=call.id, name=call.name, response={"output": result})
        with suppress(ConnectionClosed):
            await self._session.send_tool_response(function_responses=[answer])

    def _take_usage(self, usage: types.UsageMetadata) -> None:
        audio_in, audio_out = map(_audio_tokens, (usage.prompt_tokens_details, usage.response_tokens_details))
        self.used(
            input_text_tokens=max(0, (usage.prompt_token_count or 0) - audio_in),
            input_audio_tokens=audio_in,
            output_text_tokens=max(0, (usage.response_token_count or 0) - audio_out)
            + (usage.thoughts_token_count or 0),
            output_audio_tokens=audio_out,
        )


def _audio_tokens(details: list[types.ModalityTokenCount] | None) -> int:
    return sum(part.token_count or 0 for part in details or [] if part.modality == types.MediaModality.AUDIO)
