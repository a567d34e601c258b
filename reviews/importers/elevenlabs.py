"""An ElevenLabs conversation. Its times are whole seconds, and it reports stages but no whole wait."""

from typing import Any

from pydantic import Field

from calls.events import Event, ToolCalled, WaitStage
from reviews.importers.export import Export, Latency, Payload, Seconds, export_of, left_out, milliseconds, said


class _Metric(Payload):
    elapsed_time: Seconds | None = None


class _Metrics(Payload):
    convai_llm_service_ttfb: _Metric = Field(default_factory=_Metric)
    convai_tts_service_ttfb: _Metric = Field(default_factory=_Metric)


class _TurnMetrics(_Metrics):
    """Some exports nest the figures under `metrics`, and some do not."""

    metrics: _Metrics | None = None


class _Entry(Payload):
    role: str
    message: str = ""
    time_in_call_secs: Seconds
    interrupted: bool = False
    tool_calls: list[Any] = Field(default_factory=list)
    conversation_turn_metrics: _TurnMetrics = Field(default_factory=_TurnMetrics)


class _Error(Payload):
    reason: str = ""


class _Metadata(Payload):
    termination_reason: str = ""
    error: _Error | None = None


class _Conversation(Payload):
    conversation_id: str = ""
    status: str = ""
    metadata: _Metadata = Field(default_factory=_Metadata)
    transcript: list[_Entry]


def recognises(data: dict[str, Any]) -> bool:
    return isinstance(data.get("transcript"), list)


def read(data: dict[str, Any]) -> Export:
    conversation = _Conversation.model_validate(data)
    events: list[Event] = []
    caller_spoke_last = False
    for entry in conversation.transcript:
        role, at_s = entry.role.strip().lower(), max(0.0, entry.time_in_call_secs)
        if role not in ("user", "agent"):
            events.append(left_out(role))
            continue
        by_caller = role == "user"
        if entry.tool_calls:
            events.append(ToolCalled(at_s=at_s, name="tool"))
        if not entry.message:
            continue
        events.append(said(by_caller, at_s, None, entry.message, entry.interrupted))
        metrics = entry.conversation_turn_metrics.metrics or entry.conversation_turn_metrics
        stages_ms = {
            WaitStage.FIRST_TOKEN: milliseconds(metrics.convai_llm_service_ttfb.elapsed_time),
            WaitStage.SPEECH: milliseconds(metrics.convai_tts_service_ttfb.elapsed_time),
        }
        if caller_spoke_last and not by_caller and any(stages_ms.values()):
            events.append(Latency(None, stages_ms).timed("elevenlabs", at_s))
        caller_spoke_last = by_caller
    return export_of("elevenlabs", conversation.conversation_id, events, fault=_fault(conversation))


def _fault(conversation: _Conversation) -> str:
    """`termination_reason` is free text that every call has, so it only names a fault that is already known."""
    error = conversation.metadata.error
    if error is None and conversation.status.strip().lower() != "failed":
        return ""
    return (error.reason if error else "") or conversation.metadata.termination_reason or "failed"
