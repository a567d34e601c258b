"""Vapi's call object and its end-of-call report."""

import re
from typing import Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from calls.events import Event, ToolCalled, WaitStage
from reviews.importers.export import (
    Export,
    Latency,
    Milliseconds,
    Payload,
    Seconds,
    export_of,
    left_out,
    milliseconds,
    said,
    timed_in_order,
)

# Of several hundred reasons, nearly all that are faults say "error" or "failed". The others are listed.
FAULT = re.compile(
    "error|failed|worker-shutdown|closed-websocket"
    "|assistant-(not-found|not-valid|join-timed-out|request-returned-(no|invalid))"
)


class _Camel(Payload):
    model_config = ConfigDict(alias_generator=to_camel)


class _Message(_Camel):
    role: str
    message: str = ""
    # Epoch milliseconds. `duration` is not read: the schema gives it in seconds, and real payloads in milliseconds.
    time: float | None = None
    end_time: float | None = None
    seconds_from_start: Seconds


class _TurnLatency(_Camel):
    """The schema gives no unit; these are read as milliseconds."""

    turn_latency: Milliseconds | None = None
    endpointing_latency: Milliseconds | None = None
    transcriber_latency: Milliseconds | None = None
    model_latency: Milliseconds | None = None
    voice_latency: Milliseconds | None = None


class _Metrics(_Camel):
    turn_latencies: list[_TurnLatency] = Field(default_factory=list)


class _Artifact(_Camel):
    messages: list[_Message] = Field(default_factory=list)
    performance_metrics: _Metrics = Field(default_factory=_Metrics)


class _Plan(_Camel):
    wait_seconds: Seconds | None = None
    voice_seconds: Seconds | None = None
    num_words: int | None = None


class _Assistant(_Camel):
    start_speaking_plan: _Plan = Field(default_factory=_Plan)
    stop_speaking_plan: _Plan = Field(default_factory=_Plan)


class _Identified(_Camel):
    id: str = ""


class _Call(_Artifact, _Identified):
    call: _Identified = Field(default_factory=_Identified)
    artifact: _Artifact = Field(default_factory=_Artifact)
    assistant: _Assistant = Field(default_factory=_Assistant)
    ended_reason: str = ""


def recognises(data: dict[str, Any]) -> bool:
    return "artifact" in data or "messages" in data or bool(_fault(str(data.get("endedReason"))))


def read(data: dict[str, Any]) -> Export:
    call = _Call.model_validate(data)
    messages = call.artifact.messages or call.messages
    events: list[Event] = []
    for message in messages:
        role, at_s = message.role.strip().lower(), message.seconds_from_start
        if role in ("user", "bot", "assistant"):
            end_s = at_s + (message.end_time - message.time) / 1000 if message.time and message.end_time else None
            events.append(said(role == "user", at_s, end_s, message.message))
        elif role == "tool_calls":
            events.append(ToolCalled(at_s=max(0.0, at_s), name="tool"))
        elif not role.startswith(("system", "tool", "function")):
            events.append(left_out(role))
    turns = call.artifact.performance_metrics.turn_latencies or call.performance_metrics.turn_latencies
    events += timed_in_order("vapi", events, [_latency(turn) for turn in turns])
    stop = call.assistant.stop_speaking_plan
    settings = {
        "end_silence_ms": milliseconds(call.assistant.start_speaking_plan.wait_seconds),
        "interrupt_min_words": stop.num_words,
        # Vapi uses it only while numWords is 0.
        "interrupt_min_ms": None if stop.num_words else milliseconds(stop.voice_seconds),
    }
    prompt_chars = sum(len(message.message) for message in messages if message.role.lower() == "system")
    call_id, fault = call.call.id or call.id, _fault(call.ended_reason)
    return export_of("vapi", call_id, events, settings, fault=fault, instructions_chars=prompt_chars or None)


def _fault(ended_reason: str) -> str:
    return ended_reason if FAULT.search(ended_reason.lower()) else ""


def _latency(turn: _TurnLatency) -> Latency:
    stages_ms = {
        WaitStage.END_SILENCE: turn.endpointing_latency,
        WaitStage.TRANSCRIPTION: turn.transcriber_latency,
        WaitStage.FIRST_TOKEN: turn.model_latency,
        WaitStage.SPEECH: turn.voice_latency,
    }
    return Latency(turn.turn_latency, stages_ms)
