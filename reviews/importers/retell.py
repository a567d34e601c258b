"""Retell's call object."""

from typing import Any

from pydantic import Field

from calls.events import Event, WaitStage
from reviews.importers.export import (
    Export,
    Latency,
    Milliseconds,
    Payload,
    Seconds,
    export_of,
    left_out,
    said,
    timed_in_order,
)

# The reasons that are faults although they do not say "error".
OTHER_FAULTS = (
    "budget_reached",
    "concurrency_limit_reached",
    "credit_exhausted",
    "dial_failed",
    "no_concurrency_fallback",
    "no_valid_payment",
    "telephony_provider_permission_denied",
    "telephony_provider_unavailable",
)


class _Word(Payload):
    start: Seconds | None = None
    end: Seconds | None = None


class _Utterance(Payload):
    role: str
    content: str
    words: list[_Word] = Field(default_factory=list)


class _Series(Payload):
    values: list[Milliseconds] = Field(default_factory=list)


class _Latencies(Payload):
    e2e: _Series = Field(default_factory=_Series)
    asr: _Series = Field(default_factory=_Series)
    knowledge_base: _Series = Field(default_factory=_Series)
    llm: _Series = Field(default_factory=_Series)
    s2s: _Series = Field(default_factory=_Series)
    tts: _Series = Field(default_factory=_Series)


class _Call(Payload):
    call_id: str = ""
    call_status: str = ""
    disconnection_reason: str = ""
    transcript_object: list[_Utterance] = Field(default_factory=list)
    latency: _Latencies = Field(default_factory=_Latencies)


def recognises(data: dict[str, Any]) -> bool:
    return "transcript_object" in data or "disconnection_reason" in data or "call_status" in data


def read(data: dict[str, Any]) -> Export:
    call = _Call.model_validate(data)
    events: list[Event] = []
    reached_s = 0.0
    for utterance in call.transcript_object:
        role = utterance.role.strip().lower()
        at_s = min((word.start for word in utterance.words if word.start is not None), default=reached_s)
        end_s = max((word.end for word in utterance.words if word.end is not None), default=None)
        reached_s = end_s or at_s
        if role in ("user", "agent"):
            events.append(said(role == "user", at_s, end_s, utterance.content))
        else:
            events.append(left_out(role))
    events += timed_in_order("retell", events, _latencies(call.latency))
    return export_of("retell", call.call_id, events, fault=_fault(call))


def _fault(call: _Call) -> str:
    reason = call.disconnection_reason.strip().lower()
    if "error" in reason or reason in OTHER_FAULTS or call.call_status.strip().lower() == "error":
        return reason or "error"
    return ""


def _latencies(latency: _Latencies) -> list[Latency]:
    series = {
        WaitStage.TRANSCRIPTION: latency.asr.values,
        WaitStage.RETRIEVAL: latency.knowledge_base.values,
        WaitStage.FIRST_TOKEN: latency.llm.values or latency.s2s.values,
        WaitStage.SPEECH: latency.tts.values,
    }
    # A series of another length counts something other than replies, so its values belong to no one wait.
    aligned = {stage: values for stage, values in series.items() if len(values) == len(latency.e2e.values)}
    # Retell times the model to its first speakable chunk, which is a little after its first token.
    return [
        Latency(wait_ms, {stage: values[index] for stage, values in aligned.items()}, first_token_estimated=True)
        for index, wait_ms in enumerate(latency.e2e.values)
    ]
