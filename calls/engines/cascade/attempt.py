"""One try at answering the caller. It starts in their pause, and is thrown away if they go on."""

import asyncio
import time
from dataclasses import dataclass, field

from calls.assistant.stages import Stage
from calls.assistant.turn.pipeline import Turn
from calls.engines.cascade.reply import SpokenReply
from calls.record.events import ReplyKind, ReplyTimed, WaitStage
from voicelab.profiles.briefs.language import LanguageFollower


@dataclass
class Attempt:
    start_s: float
    speech_end_s: float
    # The caller stopped while the agent was still speaking.
    under_voice: bool
    reply: SpokenReply
    # A copy, so that a discarded attempt never counts as a turn in another language.
    follower: LanguageFollower
    text: str | None = None
    # What the model was given as the caller's turn.
    asked: str = ""
    heard_language: str | None = None
    language: str | None = None
    turn: Turn | None = None
    task: asyncio.Task[None] | None = None
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    closed_s: float = 0.0
    # On the monotonic clock.
    closed_at: float = 0.0
    transcribed_at: float | None = None

    def transcribed(self, text: str, language: str | None) -> str:
        self.text, self.heard_language, self.transcribed_at = text, language, time.monotonic()
        return text

    def close(self, now_s: float) -> None:
        """The caller's turn is over, so whatever has been prepared may be heard."""
        self.closed_s, self.closed_at = now_s, time.monotonic()
        self.closed.set()
        self.reply.release()
        if self.turn:
            self.turn.release()

    def reopen(self) -> None:
        """The words came after the window had closed, and show that the caller has not finished."""
        self.closed.clear()
        self.reply.hold()

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()
        if self.turn:
            self.turn.cancel()
        self.reply.stop()

    def timing(self, turn: Turn, audible_s: float) -> ReplyTimed:
        entered = turn.marks.entered
        first_token_at = min(
            entered[stage] for stage in (Stage.THINKING, Stage.WRITING, Stage.TOOL) if stage in entered
        )
        ready_s = self.closed_s + (self.reply.first_audio_at or self.closed_at) - self.closed_at
        return ReplyTimed(
            at_s=round(audible_s, 3),
            caller_end_s=round(self.speech_end_s, 3),
            kind=ReplyKind.TOOL if turn.tools_used else ReplyKind.REPLY,
            # A reply that had to let the agent finish first has no wait of its own to divide.
            stages_ms={} if self.under_voice else self._stages_ms(turn, audible_s),
            model_first_token_ms=None if turn.declined else round((first_token_at - entered[Stage.MODEL]) * 1000, 1),
            ready_after_ms=None if self.under_voice else round(1000 * max(0, ready_s - self.speech_end_s), 1),
            cold=turn.output.cold,
            request_id=str(turn.request_id),
            reranker=turn.retrieval.reranker if turn.retrieval else None,
        )

    def _stages_ms(self, turn: Turn, audible_s: float) -> dict[WaitStage, float]:
        """Only the part of each stage that fell after the silence window, since the rest cost the caller nothing."""
        entered = turn.marks.entered
        writing_at = entered.get(Stage.WRITING)
        tool_first = writing_at is not None and entered.get(Stage.TOOL, writing_at) < writing_at
        ends_at = {
            WaitStage.TRANSCRIPTION: self.transcribed_at,
            WaitStage.RETRIEVAL: entered[Stage.MODEL],
            WaitStage.FIRST_TOKEN: entered[Stage.TOOL] if tool_first else writing_at,
            WaitStage.TOOL: writing_at if tool_first else None,
            WaitStage.FIRST_CLAUSE: self.reply.first_clause_at,
            WaitStage.SPEECH: self.reply.first_audio_at,
        }
        stages_s, reached_at = {WaitStage.END_SILENCE: self.closed_s - self.speech_end_s}, self.closed_at
        for stage, end_at in ends_at.items():
            if end_at is not None:
                stages_s[stage], reached_at = end_at - reached_at, max(reached_at, end_at)
        stages_s[WaitStage.PLAYBACK] = audible_s - self.closed_s - (reached_at - self.closed_at)
        return {stage: round(max(0, duration_s) * 1000, 1) for stage, duration_s in stages_s.items()}
