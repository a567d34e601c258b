"""Turns a pipeline's frames into the Lab's events."""

import json
from collections.abc import Callable
from typing import Any

from pipecat.frames import frames

# A turn that ends this soon after its transcript was waiting for it.
AT_ONCE_S = 0.03


class TurnWatch:
    def __init__(self, note: Callable[..., None], silence_window_s: Callable[[], float]) -> None:
        """`silence_window_s` is the quiet that ends a turn, beyond the detector's own."""
        self._note, self._silence_window_s = note, silence_window_s
        self._heard: list[str] = []
        self._said: list[str] = []
        self._turn_s: float | None = None
        self._caller_end_s: float | None = None
        self._speaking_since_s: float | None = None
        self._sound_s = self._detected_s = self._transcribed_s = 0.0
        # Where each stage of the present wait ended.
        self._ends_s: dict[str, float] = {}
        self._tools: dict[str, tuple[float, str, Any]] = {}
        self._is_reply_owed = False

    def take(self, frame: frames.Frame, now_s: float) -> None:
        """Each frame once."""
        match frame:
            case frames.VADUserStartedSpeakingFrame():
                self._sound_s, self._caller_end_s = now_s - frame.start_secs, None
                self._turn_s = self._sound_s if self._turn_s is None else self._turn_s
            case frames.VADUserStoppedSpeakingFrame():
                self._caller_end_s, self._detected_s = now_s - frame.stop_secs, now_s
            case frames.UserStartedSpeakingFrame():
                self._ends_s, self._is_reply_owed = {}, False
                self._turn_s = self._sound_s if now_s - self._sound_s < 3 else now_s
            case frames.TranscriptionFrame():
                self._heard.append(frame.text.strip())
                self._transcribed_s = now_s
            case frames.UserStoppedSpeakingFrame():
                self._end_turn(now_s)
            case frames.LLMTextFrame():
                self._reach("first_token", now_s)
            case frames.TTSStartedFrame():
                self._reach("first_clause", now_s)
            case frames.TTSAudioRawFrame():
                self._reach("speech", now_s)
            case frames.BotStartedSpeakingFrame():
                self._start_reply(now_s)
            case frames.InterruptionFrame() if self._speaking_since_s is not None:
                self._note("interruption", self._sound_s, stop_s=now_s)
                self.end_reply(now_s, cut_off=True)
            case frames.BotStoppedSpeakingFrame():
                self.end_reply(now_s, cut_off=False)
            case frames.FunctionCallInProgressFrame():
                self._reach("first_token", now_s)
                self._tools[frame.tool_call_id] = (now_s, frame.function_name, frame.arguments)
            case frames.FunctionCallResultFrame():
                error = getattr(frame, "error", None)
                self._end_tool(frame.tool_call_id, now_s, error or frame.result, failed=bool(error))
            case frames.FunctionCallCancelFrame():
                self._end_tool(frame.tool_call_id, now_s, "Cancelled", failed=True)

    def played(self, text: str) -> None:
        self._said.append(text.strip())

    def end_reply(self, now_s: float, *, cut_off: bool) -> None:
        if self._speaking_since_s is not None and (text := " ".join(self._said).strip()):
            self._note("voice_said", self._speaking_since_s, end_s=now_s, text=text, cut_off=cut_off)
        self._speaking_since_s, self._said = None, []

    def _end_turn(self, now_s: float) -> None:
        if text := " ".join(self._heard).strip():
            self._note(
                "caller_said", now_s if self._turn_s is None else self._turn_s, end_s=self._caller_end_s, text=text
            )
        self._heard, self._turn_s, self._is_reply_owed = [], None, True
        self._ends_s = {"end_silence": now_s}
        if now_s - self._transcribed_s <= AT_ONCE_S:
            self._ends_s = {
                "end_silence": min(now_s, self._detected_s + self._silence_window_s()),
                "transcription": now_s,
            }

    def _reach(self, stage: str, now_s: float) -> None:
        if self._is_reply_owed:
            self._ends_s.setdefault(stage, now_s)

    def _start_reply(self, now_s: float) -> None:
        self._speaking_since_s = now_s
        if self._is_reply_owed and (from_s := self._caller_end_s) is not None:
            stages_ms = {}
            for stage, end_s in (*self._ends_s.items(), ("playback", now_s)):
                stages_ms[stage], from_s = 1000.0 * max(0, end_s - from_s), max(from_s, end_s)
            self._note("reply_timed", now_s, caller_end_s=self._caller_end_s, stages_ms=stages_ms)
        self._is_reply_owed = False

    def _end_tool(self, tool_id: str, now_s: float, result: Any, *, failed: bool) -> None:
        if began := self._tools.pop(tool_id, None):
            at_s, name, arguments = began
            if self._is_reply_owed:
                self._ends_s["tool"] = now_s
            arguments, result = (
                item if isinstance(item, str) else json.dumps(item, default=str) for item in (arguments, result)
            )
            self._note("tool_called", at_s, end_s=now_s, name=name, arguments=arguments, result=result, failed=failed)
