"""An ElevenLabs conversation. Its times are whole seconds, and its delays are seconds."""

from typing import Annotated, Any

from calls.record.events import Event, WaitStage
from reviews.ingest.importers.export import Account, Answerer, Export, export_of, left_out, milliseconds, said
from reviews.ingest.importers.latencies import Latency
from reviews.ingest.importers.payload import IF_READABLE, Moment, Payload, Seconds, Words, at
from reviews.ingest.importers.tools import ToolLog

UNANSWERED = ("no_answer", "busy", "voicemail")
# Written as the caller's line when they stayed silent until the agent spoke again.
SILENCE = "..."


class _Metrics(Payload):
    # The whole wait, and the part of it before the agent took the turn to have ended.
    wait_s: Seconds | None = at("convai_ttf_audio_since_silence.elapsed_time")
    silence_s: Seconds | None = at("convai_turn_silence_before_initiation.elapsed_time")
    first_token_s: Seconds | None = at("convai_llm_service_ttfb.elapsed_time")
    speech_s: Seconds | None = at("convai_tts_service_ttfb.elapsed_time")

    @property
    def latency(self) -> Latency:
        stages_ms = {
            WaitStage.END_SILENCE: milliseconds(self.silence_s),
            WaitStage.FIRST_TOKEN: milliseconds(self.first_token_s),
            WaitStage.SPEECH: milliseconds(self.speech_s),
        }
        return Latency(milliseconds(self.wait_s), stages_ms)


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
    tool_calls: Annotated[list[_ToolUse], IF_READABLE] = []
    tool_results: Annotated[list[_ToolUse], IF_READABLE] = []
    # Some exports nest the figures under `metrics`, and some do not.
    nested_metrics: _Metrics | None = at("conversation_turn_metrics.metrics")
    conversation_turn_metrics: _Metrics | None = None


class _Conversation(Payload):
    conversation_id: str = ""
    agent_id: Words = ""
    agent_name: Words = ""
    version_id: Words = ""
    branch_id: Annotated[str | None, IF_READABLE] = None
    environment: Annotated[str | None, IF_READABLE] = None
    tag_ids: Annotated[list[str], IF_READABLE] = []
    status: str = ""
    transcript: list[_Entry]
    started_at: Moment = at("metadata.start_time_unix_secs")
    call_result: Words = at("metadata.phone_call.call_result", "")
    termination_reason: Words = at("metadata.termination_reason", "")
    error: Any = at("metadata.error")
    error_reason: Words = at("metadata.error.reason", "")
    call_successful: Words = at("analysis.call_successful", "")
    summary: Words = at("analysis.transcript_summary", "")


def recognises(data: dict[str, Any]) -> bool:
    return isinstance(data.get("transcript"), list)


def read(data: dict[str, Any]) -> Export:
    call = _Conversation.model_validate(data)
    events: list[Event] = []
    caller_spoke_last = False
    for entry in call.transcript:
        role, at_s = entry.role.strip().lower(), max(0.0, entry.time_in_call_secs)
        if role not in ("user", "agent"):
            events.append(left_out(role))
            continue
        by_caller = role == "user"
        if by_caller and entry.message.strip() == SILENCE:
            caller_spoke_last = False
        elif entry.message:
            events.append(said(by_caller, at_s, None, entry.message, entry.interrupted))
            latency = (entry.nested_metrics or entry.conversation_turn_metrics or _Metrics()).latency
            if caller_spoke_last and not by_caller and (latency.known_wait_ms or latency.known_stages_ms):
                events.append(latency.timed("elevenlabs", at_s))
            caller_spoke_last = by_caller
    events += _tools(call.transcript)
    noted = {"branch": call.branch_id, "environment": call.environment}
    answerer = Answerer(call.agent_id, call.agent_name, call.version_id, noted, call.tag_ids)
    return export_of("elevenlabs", call.conversation_id, events, account=_account(call), answerer=answerer)


def _tools(transcript: list[_Entry]) -> ToolLog:
    tools, called_s = ToolLog(), {}
    for entry in transcript:
        for used in entry.tool_calls:
            called_s[used.request_id] = entry.time_in_call_secs
            tools.called(used.request_id, entry.time_in_call_secs, used.tool_name, used.params_as_json)
        for used in entry.tool_results:
            took_s = used.tool_latency_secs
            tools.returned(
                used.request_id,
                used.result_value or used.raw_error_message,
                failed=used.is_error,
                at_s=called_s.get(used.request_id, 0) + took_s if took_s else None,
            )
    return tools


def _account(call: _Conversation) -> Account:
    # Every call has a `termination_reason`, in free text, so it only names a fault that is already known.
    failed = call.error is not None or call.status.strip().lower() == "failed"
    return Account(
        started_at=call.started_at,
        ended_reason=call.termination_reason,
        fault=(call.error_reason or call.termination_reason or "failed") if failed else "",
        unanswered=call.call_result if call.call_result in UNANSWERED else "",
        evaluation="" if call.call_successful == "unknown" else call.call_successful,
        summary=call.summary,
    )
