"""Vapi's call object and its end-of-call report."""

import re
from typing import Annotated, Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from calls.record.events import Event, WaitStage
from reviews.ingest.importers.export import Account, Answerer, Export, export_of, left_out, said
from reviews.ingest.importers.latencies import Latency, by_stage, matched_by_time
from reviews.ingest.importers.payload import IF_READABLE, Milliseconds, Moment, Notes, Payload, Seconds, Words, at
from reviews.ingest.importers.tools import ToolLog

NO_RESULT = "No result returned"
UNANSWERED = ("customer-did-not-answer", "customer-busy", "voicemail", "vonage-rejected")
# Of several hundred reasons, nearly all that are faults say "error" or "failed". The others are listed.
FAULT = re.compile(
    "error|failed|worker-shutdown|closed-websocket"
    "|assistant-(not-found|not-valid|join-timed-out|request-returned-(no|invalid))"
)


class _Camel(Payload):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class _ToolCall(Payload):
    id: str = ""
    name: Words = at("function.name", "")
    arguments: Any = at("function.arguments")


class _Message(_Camel):
    role: str
    message: str = ""
    # Epoch milliseconds. `duration` is not read: the schema gives it in seconds, and real payloads in milliseconds.
    time: float | None = None
    end_time: float | None = None
    seconds_from_start: Seconds
    tool_calls: Annotated[list[_ToolCall], IF_READABLE] = []
    tool_call_id: str = ""
    result: Any = None
    error: Any = None


class _TurnLatency(_Camel):
    """The schema gives no unit; these are read as milliseconds."""

    turn_latency: Milliseconds | None = None
    endpointing_latency: Milliseconds | None = None
    transcriber_latency: Milliseconds | None = None
    model_latency: Milliseconds | None = None
    voice_latency: Milliseconds | None = None


class _Metrics(_Camel):
    turn_latencies: list[_TurnLatency] = []


class _Artifact(_Camel):
    messages: list[_Message] = []
    performance_metrics: _Metrics = Field(default_factory=_Metrics)


class _Identified(_Camel):
    id: str = ""
    assistant_id: Words = ""
    assistant_version: Words = ""
    metadata: Notes = {}
    assistant: dict[str, Any] = {}
    assistant_overrides: dict[str, Any] = {}
    started_at: Moment = None
    created_at: Moment = None


class _Analysis(_Camel):
    summary: str = ""
    # Text in the schema, and a boolean or a number under some rubrics.
    success_evaluation: str | bool = ""


class _Call(_Artifact, _Identified):
    call: _Identified = Field(default_factory=_Identified)
    artifact: _Artifact = Field(default_factory=_Artifact)
    ended_reason: str = ""
    analysis: Annotated[_Analysis | None, IF_READABLE] = None


def recognises(data: dict[str, Any]) -> bool:
    return "artifact" in data or "messages" in data or "endedReason" in data


def read(data: dict[str, Any]) -> Export:
    call = _Call.model_validate(data)
    messages = call.artifact.messages or call.messages
    events: list[Event] = []
    tools = ToolLog()
    for message in messages:
        role, at_s = message.role.strip().lower(), message.seconds_from_start
        if role in ("user", "bot", "assistant"):
            end_s = at_s + (message.end_time - message.time) / 1000 if message.time and message.end_time else None
            events.append(said(role == "user", at_s, end_s, message.message))
        elif role == "tool_calls":
            for used in message.tool_calls or [_ToolCall()]:
                tools.called(used.id, at_s, used.name, used.arguments)
        elif role == "tool_call_result":
            tools.returned(message.tool_call_id, message.error or message.result, failed=_failed(message), at_s=at_s)
        elif not role.startswith(("system", "tool", "function")):
            events.append(left_out(role))
    turns = call.artifact.performance_metrics.turn_latencies or call.performance_metrics.turn_latencies
    latencies = [_latency(turn) for turn in turns]
    timed = matched_by_time("vapi", events, latencies)
    events += [*timed, *tools]
    assistants = (call.assistant_overrides, call.call.assistant_overrides, call.assistant, call.call.assistant)
    prompt_chars = sum(len(message.message) for message in messages if message.role.lower() == "system")
    call_id, account = call.call.id or call.id, _account(call, [] if timed else latencies)
    known: dict[str, Any] = {"answerer": _answerer(call), "instructions_chars": prompt_chars or None}
    return export_of("vapi", call_id, events, *assistants, account=account, **known)


def _answerer(call: _Call) -> Answerer:
    name = call.assistant.get("name")
    noted = (call.call.assistant_overrides or call.assistant_overrides).get("metadata")
    return Answerer(
        call.assistant_id or call.call.assistant_id,
        name if isinstance(name, str) else "",
        call.assistant_version or call.call.assistant_version,
        (call.call.metadata or call.metadata) | (noted if isinstance(noted, dict) else {}),
    )


def _account(call: _Call, unmatched: list[Latency]) -> Account:
    reason, analysis = call.ended_reason.strip().lower(), call.analysis or _Analysis()
    verdict = str(analysis.success_evaluation)
    return Account(
        started_at=call.started_at or call.call.started_at or call.created_at or call.call.created_at,
        ended_reason=call.ended_reason,
        fault=call.ended_reason if FAULT.search(reason) else "",
        unanswered=reason if reason in UNANSWERED else "",
        evaluation={"true": "successful", "false": "unsuccessful"}.get(verdict.lower(), verdict),
        summary=analysis.summary,
        waits_ms=[latency.wait_ms for latency in unmatched],
        stages_ms=by_stage(unmatched),
    )


def _failed(message: _Message) -> bool:
    """Vapi has no flag for it. It passes on the tool's `error`, or writes a result of its own."""
    return bool(message.error) or str(message.result).startswith(NO_RESULT)


def _latency(turn: _TurnLatency) -> Latency:
    stages_ms = {
        WaitStage.END_SILENCE: turn.endpointing_latency,
        WaitStage.TRANSCRIPTION: turn.transcriber_latency,
        WaitStage.FIRST_TOKEN: turn.model_latency,
        WaitStage.SPEECH: turn.voice_latency,
    }
    return Latency(turn.turn_latency, stages_ms)
