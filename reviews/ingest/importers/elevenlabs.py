"""An ElevenLabs conversation. Its times are whole seconds, and its delays are seconds."""

from typing import Annotated, Any

from pydantic import Field

from calls.record.events import Event, WaitStage
from reviews.ingest.importers.export import (
    IF_READABLE,
    Account,
    Answerer,
    Export,
    Moment,
    Payload,
    Seconds,
    Words,
    export_of,
    left_out,
    milliseconds,
    said,
)
from reviews.ingest.importers.latencies import Latency
from reviews.ingest.importers.tools import ToolLog

UNANSWERED = ("no_answer", "busy", "voicemail")
# Written as the caller's line when they stayed silent until the agent spoke again.
SILENCE = "..."


class _Metric(Payload):
    elapsed_time: Seconds | None = None


class _Metrics(Payload):
    # The whole wait, and the part of it before the agent took the turn to have ended.
    convai_ttf_audio_since_silence: _Metric = Field(default_factory=_Metric)
    convai_turn_silence_before_initiation: _Metric = Field(default_factory=_Metric)
    convai_llm_service_ttfb: _Metric = Field(default_factory=_Metric)
    convai_tts_service_ttfb: _Metric = Field(default_factory=_Metric)


class _TurnMetrics(_Metrics):
    """Some exports nest the figures under `metrics`, and some do not."""

    metrics: _Metrics | None = None


class _ToolUse(Payload):
    """A call or its result."""

    request_id: str = ""
    tool_name: str = ""
    params_as_json: Any = None
    result_value: Any = None
    is_error: bool = False
    raw_error_message: Any = None
    tool_latency_secs: Seconds | None = None


class _Entry(Payload):
    role: str
    message: str = ""
    time_in_call_secs: Seconds
    interrupted: bool = False
    tool_calls: Annotated[list[_ToolUse] | None, IF_READABLE] = None
    tool_results: Annotated[list[_ToolUse] | None, IF_READABLE] = None
    conversation_turn_metrics: _TurnMetrics = Field(default_factory=_TurnMetrics)


class _Error(Payload):
    reason: str = ""


class _PhoneCall(Payload):
    call_result: str = ""


class _Analysis(Payload):
    call_successful: str = ""
    transcript_summary: str = ""


class _Metadata(Payload):
    start_time_unix_secs: Moment = None
    phone_call: Annotated[_PhoneCall | None, IF_READABLE] = None
    termination_reason: str = ""
    error: _Error | None = None


class _Conversation(Payload):
    conversation_id: str = ""
    agent_id: Words = None
    agent_name: Words = None
    version_id: Words = None
    branch_id: Words = None
    environment: Words = None
    tag_ids: Annotated[list[str] | None, IF_READABLE] = None
    status: str = ""
    metadata: _Metadata = Field(default_factory=_Metadata)
    transcript: list[_Entry]
    analysis: Annotated[_Analysis | None, IF_READABLE] = None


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
        if by_caller and entry.message.strip() == SILENCE:
            caller_spoke_last = False
        elif entry.message:
            events.append(said(by_caller, at_s, None, entry.message, entry.interrupted))
            latency = _latency(entry.conversation_turn_metrics.metrics or entry.conversation_turn_metrics)
            if caller_spoke_last and not by_caller and (latency.known_wait_ms or latency.known_stages_ms):
                events.append(latency.timed("elevenlabs", at_s))
            caller_spoke_last = by_caller
    events += _tools(conversation.transcript)
    account, answerer = _account(conversation), _answerer(conversation)
    return export_of("elevenlabs", conversation.conversation_id, events, account=account, answerer=answerer)


def _answerer(conversation: _Conversation) -> Answerer:
    noted = {"branch": conversation.branch_id, "environment": conversation.environment}
    name, labels = conversation.agent_name, conversation.tag_ids or ()
    return Answerer(conversation.agent_id, name, conversation.version_id, noted, labels)


def _latency(metrics: _Metrics) -> Latency:
    stages = {
        WaitStage.END_SILENCE: metrics.convai_turn_silence_before_initiation,
        WaitStage.FIRST_TOKEN: metrics.convai_llm_service_ttfb,
        WaitStage.SPEECH: metrics.convai_tts_service_ttfb,
    }
    return Latency(
        milliseconds(metrics.convai_ttf_audio_since_silence.elapsed_time),
        {stage: milliseconds(metric.elapsed_time) for stage, metric in stages.items()},
    )


def _tools(transcript: list[_Entry]) -> ToolLog:
    tools, called_s = ToolLog(), {}
    for entry in transcript:
        for used in entry.tool_calls or ():
            called_s[used.request_id] = entry.time_in_call_secs
            tools.called(used.request_id, entry.time_in_call_secs, used.tool_name, used.params_as_json)
        for used in entry.tool_results or ():
            took_s = used.tool_latency_secs
            tools.returned(
                used.request_id,
                used.result_value or used.raw_error_message,
                failed=used.is_error,
                at_s=called_s.get(used.request_id, 0) + took_s if took_s else None,
            )
    return tools


def _account(conversation: _Conversation) -> Account:
    metadata, analysis = conversation.metadata, conversation.analysis or _Analysis()
    result = metadata.phone_call.call_result if metadata.phone_call else ""
    return Account(
        started_at=metadata.start_time_unix_secs,
        ended_reason=metadata.termination_reason,
        fault=_fault(conversation),
        unanswered=result if result in UNANSWERED else "",
        evaluation="" if analysis.call_successful == "unknown" else analysis.call_successful,
        summary=analysis.transcript_summary,
    )


def _fault(conversation: _Conversation) -> str:
    """`termination_reason` is free text that every call has, so it only names a fault that is already known."""
    error = conversation.metadata.error
    if error is None and conversation.status.strip().lower() != "failed":
        return ""
    return (error.reason if error else "") or conversation.metadata.termination_reason or "failed"
