"""What the speech-to-speech engines share: the playback clock, timing, tools, usage and the cap.

A subclass speaks one vendor's protocol, and reports what it learns through the methods under "From the vendor".
"""

import asyncio
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import Any, Self

from django.core.exceptions import ValidationError

from calls.assistant.assistant import Assistant
from calls.assistant.stages import Outcome, Stage
from calls.assistant.turn.marks import Marks
from calls.assistant.turn.tools import HANG_UP
from calls.engines.base import CallFault, Engine, Link
from calls.engines.keypad import Keypad
from calls.engines.listener import TurnListener
from calls.engines.speech_to_speech.response import Response
from calls.engines.turn_taking import Move, TurnRules
from calls.models import Call
from calls.record.events import USAGE_KINDS, CallerSaid, ReplyKind, ToolCalled, Usage
from calls.record.snapshot import Snapshot
from calls.vendors.accounts import account_for
from calls.vendors.models import VendorAccount
from voicelab.audio.pcm import Audio, from_pcm16

# How long a hang-up waits for the goodbye to begin.
GOODBYE_WITHIN_S = 3.0


class SpeechToSpeechEngine(Engine):
    def __init__(self, account: VendorAccount, assistant: Assistant, snapshot: Snapshot) -> None:
        self.account, self.snapshot, self.toolbox = account, snapshot, assistant.toolbox
        self.connection = AsyncExitStack()
        # The caller's audio, and text to say on their behalf, on the way to the vendor.
        self.outbox: asyncio.Queue[Audio | str] = asyncio.Queue()
        self._assistant = assistant
        self._window_ms = float(snapshot.settings["end_silence_ms"].value)
        self._listener = TurnListener(TurnRules(self._window_ms, 0, interruptions_enabled=False))
        self._keypad = Keypad()
        self._turn_start_s = self._quiet_since_s = 0.0
        self._turn_ended_s: float | None = None
        self._responses: list[Response] = []
        # The response whose tool calls the next one follows.
        self.after_tool: Response | None = None
        self._marks: Marks | None = None
        self._hang_up_at_s: float | None = None

    @classmethod
    def build(cls, call: Call, snapshot: Snapshot) -> Self:
        try:
            account = account_for(call.workspace_id, call.engine)
        except ValidationError as error:
            raise CallFault(error.message) from error
        assistant = Assistant(call.workspace_id, snapshot, conversation_id=call.pk, contact_id=call.contact_id)
        return cls(account, assistant, snapshot)

    @abstractmethod
    async def connect(self) -> None:
        """Open and set up the session, and spawn what sends the outbox and receives."""

    @abstractmethod
    def ask_for_greeting(self) -> None: ...

    def stopped_after(self, response: Response) -> None:
        """An interrupted response has fallen silent, so how much of it was heard is now known."""

    async def ring(self, link: Link) -> None:
        self.link = link
        await self.connect()

    def answer(self) -> None:
        if self.snapshot.value("greeting"):
            self.ask_for_greeting()

    def hear(self, audio: Audio) -> None:
        self._follow_playback()
        self._follow_caller(audio)
        if len(cleaned := self._listener.pass_on()):
            self.outbox.put_nowait(cleaned)
        now_s = self.link.now_s
        if keys := self._keypad.finished(now_s):
            self.outbox.put_nowait(keys)
        if self._hang_up_at_s is not None and now_s >= self._hang_up_at_s and self.is_idle:
            self.link.hang_up()

    def press(self, digit: str) -> None:
        self._keypad.press(digit, self.link.now_s)

    @property
    def is_idle(self) -> bool:
        return not (self._listener.turns.in_turn or self._responses)

    async def close(self) -> None:
        for response in self._responses:
            self._retire(response)
        self._finish_marks(Outcome.CANCELLED)
        try:
            await self.connection.aclose()
        finally:
            await self._assistant.aclose()

    # From the vendor

    def turn_ended(self) -> None:
        self._turn_ended_s = self.link.now_s
        self._mark().enter(Stage.MODEL)

    def caller_said(self, text: str, span_s: tuple[float, float] | None = None) -> None:
        start_s, end_s = span_s or self.caller_span_s
        if text.strip():
            self.link.note(CallerSaid(at_s=round(start_s, 3), end_s=round(end_s, 3), text=text.strip()))

    @property
    def caller_span_s(self) -> tuple[float, float]:
        return self._turn_start_s, max(self._turn_start_s, self._quiet_since_s)

    def begin_response(self) -> Response:
        """At a response's first output. One that follows a silent tool call is timed from the caller's turn."""
        after_tool, self.after_tool = self.after_tool, None
        now_s, has_spoken = self.link.now_s, self._quiet_since_s > 0
        turn_ended_s = self._turn_ended_s or self._quiet_since_s + self._window_ms / 1000
        kind = ReplyKind.TOOL if after_tool else ReplyKind.REPLY if has_spoken else ReplyKind.GREETING
        response = Response(kind, self._quiet_since_s if has_spoken else None, turn_ended_s, now_s)
        if after_tool and after_tool.pieces:
            response.caller_end_s = None
        elif after_tool:
            response.turn_ended_s, response.first_output_s = after_tool.turn_ended_s, after_tool.first_output_s
        self._turn_ended_s = None
        self._responses.append(response)
        return response

    def take_audio(self, response: Response, pcm: bytes) -> None:
        """What was on its way when the response was interrupted is dropped."""
        if not response.is_stopped and len(audio := response.resampler.convert(from_pcm16(pcm))):
            response.first_audio_s = response.first_audio_s or self.link.now_s
            response.pieces.append(self.link.play(audio))

    def take_words(self, response: Response, text: str) -> None:
        response.transcript += text
        if not response.is_stopped:
            self._mark().count(Stage.WRITING, len(text))

    def complete(self, response: Response, *, calls_tools: bool = False) -> None:
        response.is_complete = True
        if calls_tools:
            self.after_tool = response
        elif not response.is_stopped:
            self._finish_marks(Outcome.ANSWERED)

    def interrupt(self) -> None:
        playing = [r for r in self._responses if not r.is_stopped and not (r.is_complete and r.has_played)]
        for response in playing:
            response.overlaps.give_way(self.link.now_s, response.started_s or self.link.now_s)
        # Whoever speaks up during a goodbye has more to say.
        self._hang_up_at_s = None
        if playing:
            self.link.clear()
            self._finish_marks(Outcome.CANCELLED)

    async def use_tool(self, name: str, arguments: str | Mapping[str, Any] | None) -> str:
        if name in self.toolbox.tools:
            self._mark().enter(Stage.TOOL, name)
            self.link.note(ToolCalled(at_s=self.link.now_s, name=name))
        if name == HANG_UP.name:
            self._hang_up_at_s = self.link.now_s + GOODBYE_WITHIN_S
        return await self.toolbox.run(name, arguments)

    def used(self, **tokens: int | None) -> None:
        counts = {kind: tokens.get(kind) or 0 for kind in USAGE_KINDS}
        self.link.note(Usage.model_validate({"at_s": self.link.now_s, **counts}))

    # Our own account

    def _follow_playback(self) -> None:
        for response in list(self._responses):
            if not response.is_timed and (started_s := response.started_s) is not None:
                response.is_timed = True
                self.link.note(response.timing(started_s))
            if (response.is_complete or response.is_stopped) and response.has_played:
                self._responses.remove(response)
                self._retire(response)
                if response.is_stopped and response.pieces:
                    self.stopped_after(response)

    def _retire(self, response: Response) -> None:
        if (started_s := response.started_s) is not None:
            for event in response.account(started_s):
                self.link.note(event)

    def _follow_caller(self, audio: Audio) -> None:
        audible = next((r for r in self._responses if r.started_s is not None and not r.is_stopped), None)
        for decision in self._listener.hear(audio, self.link.played, voice_speaking=False):
            if decision.move is Move.PAUSED:
                self._quiet_since_s = decision.speech_end_s
            elif decision.move in (Move.BEGAN, Move.RESUMED):
                self._turn_start_s = decision.turn_start_s
                if audible:
                    audible.overlaps.caller_spoke(decision.at_s, self._quiet_since_s)

    def _mark(self) -> Marks:
        self._marks = self._marks or self._assistant.mark_turn()
        return self._marks

    def _finish_marks(self, outcome: Outcome) -> None:
        if self._marks:
            self._marks.finish(outcome)
            self._marks = None
