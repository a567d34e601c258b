"""Reads a browser profiler's `voice-latency.json`, ours or Pithagoras's, and divides each wait into its stages."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import IO, Annotated, Any

import pydantic
from django.core.exceptions import ValidationError
from pydantic import BaseModel, Field, TypeAdapter

from voicelab.files.text import decode

MAX_FILE_BYTES = 10_000_000
MOST_TRACES = 1000
MOST_MARKS = 2000
# For a trace that does not say itself that it was cold.
COLD_BELOW_CACHED_SHARE = 0.5

Moment = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-1e15, le=1e15)]


@dataclass(frozen=True)
class WaitPart:
    label: str
    # It ends at the first mark of this name, or at the `last`.
    mark: str
    last: bool = False


STAGES = (
    WaitPart("Turn detection", "endpoint", last=True),
    WaitPart("Remaining transcription", "transcript_ready", last=True),
    WaitPart("Dispatch", "send"),
    WaitPart("Set-up and prefill", "first_model_token"),
    WaitPart("Thinking and tools", "first_text"),
    WaitPart("Sentence accumulation", "reply_chunk"),
    WaitPart("Speech queue", "reply_tts_request"),
    WaitPart("Speech request to first bytes", "reply_first_bytes"),
    WaitPart("Buffering", "reply_audio_ready"),
    WaitPart("Playback queue", "reply_playback_estimate"),
)


class UnreadableTraces(ValueError):
    """The message names the file and the cause."""


class Warmth(StrEnum):
    WARM = "warm"
    COLD = "cold"
    UNKNOWN = "unknown"


class TraceMark(BaseModel, defer_build=True):
    name: str
    at: Moment
    detail: dict[str, Any] | None = None


class Trace(BaseModel, defer_build=True):
    """A file's own `summary` is ignored, so that every file is divided by the same rule."""

    id: int | str
    status: str = Field(max_length=40)
    marks: list[TraceMark] = Field(max_length=MOST_MARKS)
    cold: bool = False

    def stages_ms(self) -> list[float] | None:
        """One figure for each of STAGES, which add up to the wait. None if no reply was played."""
        firsts = {mark.name: mark.at for mark in reversed(self.marks)}
        lasts = {mark.name: mark.at for mark in self.marks}
        reached, end = lasts.get("last_speech"), firsts.get(STAGES[-1].mark)
        if reached is None or end is None or end <= reached:
            return None
        stages_ms = []
        for stage in STAGES:
            # A missing mark leaves its time to the next stage, and one out of order is clamped.
            ends_at = min(end, max(reached, (lasts if stage.last else firsts).get(stage.mark, reached)))
            stages_ms.append(ends_at - reached)
            reached = ends_at
        return stages_ms

    @property
    def warmth(self) -> Warmth:
        """By the turn's first prompt: one that follows a tool call is always warm."""
        if self.cold:
            return Warmth.COLD
        for mark in self.marks:
            match mark.name, mark.detail:
                case "prefill_progress", {"cache": int() | float() as cached, "total": int() | float() as total}:
                    if 0 < total < 1e9:
                        return Warmth.COLD if cached < COLD_BELOW_CACHED_SHARE * total else Warmth.WARM
        return Warmth.UNKNOWN


_TRACES: TypeAdapter[list[Trace]] = TypeAdapter(
    Annotated[list[Trace], Field(max_length=MOST_TRACES, fail_fast=True)], config={"defer_build": True}
)


def read_traces(name: str, file: IO[bytes]) -> list[Trace]:
    content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise UnreadableTraces(f"{name} is over the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
    try:
        found = json.loads(decode(content))
    except ValidationError as error:
        raise UnreadableTraces(f"{name}: {error.message}") from None
    except RecursionError:
        raise UnreadableTraces(f"{name} is nested too deeply to be a profiler's download.") from None
    except ValueError as error:
        raise UnreadableTraces(f"{name} is not JSON: {error}.") from None
    if isinstance(found, dict) and "marks" in found:
        found = [found]
    if not isinstance(found, list) or not found:
        raise UnreadableTraces(f"{name} holds no list of traces. Choose a profiler's voice-latency.json.")
    try:
        return _TRACES.validate_python(found)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise UnreadableTraces(f"{_place(name, fault['loc'])}: {fault['msg']}.") from None


def _place(name: str, path: tuple[int | str, ...]) -> str:
    match path:
        case (int() as trace, "marks", int() as mark, *rest):
            words = [f"trace {trace + 1}", f"mark {mark + 1}", *rest[:1]]
        case (int() as trace, *rest):
            words = [f"trace {trace + 1}", *rest[:1]]
        case _:
            words = []
    return ", ".join(map(str, [name, *words]))
