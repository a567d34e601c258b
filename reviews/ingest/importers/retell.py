"""Retell's call object."""

from typing import Annotated, Any

from calls.record.events import Event, WaitStage
from reviews.ingest.importers.export import Account, Answerer, Export, export_of, left_out, said
from reviews.ingest.importers.latencies import Latency, matched_by_time
from reviews.ingest.importers.payload import IF_READABLE, Milliseconds, Moment, Notes, Payload, Seconds, Words, at
from reviews.ingest.importers.tools import ToolLog

# Where a tool call with no time of its own is put: inside the silence that follows, although word times are rough.
AFTER_LAST_WORD_S = 0.3
UNANSWERED = ("dial_no_answer", "dial_busy", "user_declined", "voicemail_reached")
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
    words: list[_Word] = []


class _Step(Payload):
    """An utterance, a tool's call or its result."""

    role: str = ""
    words: list[_Word] = []
    tool_call_id: str = ""
    name: str = ""
    arguments: Any = None
    content: Any = None
    successful: bool = True
    # In real exports, although not in the SDK's types.
    time_sec: Seconds | None = None


class _Call(Payload):
    call_id: str = ""
    agent_id: Words = ""
    agent_name: Words = ""
    agent_version: Words = ""
    agent_tag: Annotated[str | None, IF_READABLE] = None
    metadata: Notes = {}
    custom_attributes: Notes = {}
    call_status: str = ""
    disconnection_reason: str = ""
    transcript_object: list[_Utterance] = []
    transcript_with_tool_calls: Annotated[list[_Step], IF_READABLE] = []
    start_timestamp: Moment = None
    successful: Annotated[bool | None, IF_READABLE] = at("call_analysis.call_successful")
    summary: Words = at("call_analysis.call_summary", "")
    e2e: list[Milliseconds] | None = at("latency.e2e.values")
    asr: list[Milliseconds] | None = at("latency.asr.values")
    knowledge_base: list[Milliseconds] | None = at("latency.knowledge_base.values")
    llm: list[Milliseconds] | None = at("latency.llm.values")
    s2s: list[Milliseconds] | None = at("latency.s2s.values")
    tts: list[Milliseconds] | None = at("latency.tts.values")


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
    waits_ms = call.e2e or []
    series = {
        WaitStage.TRANSCRIPTION: call.asr or [],
        WaitStage.RETRIEVAL: call.knowledge_base or [],
        WaitStage.FIRST_TOKEN: call.llm or call.s2s or [],
        WaitStage.SPEECH: call.tts or [],
    }
    # A series of another length counts something other than replies, so its values belong to no one wait.
    aligned = {stage: values for stage, values in series.items() if len(values) == len(waits_ms)}
    # Retell times the model to its first speakable chunk, which is a little after its first token.
    latencies = [
        Latency(wait_ms, {stage: values[index] for stage, values in aligned.items()}, first_token_estimated=True)
        for index, wait_ms in enumerate(waits_ms)
    ]
    if timed := matched_by_time("retell", events, latencies):
        waits_ms, series = [], {stage: values for stage, values in series.items() if stage not in aligned}
    events += [*timed, *_tools(call.transcript_with_tool_calls)]
    noted = call.metadata | call.custom_attributes | {"agent_tag": call.agent_tag}
    answerer = Answerer(call.agent_id, call.agent_name, call.agent_version, noted)
    return export_of("retell", call.call_id, events, account=_account(call, waits_ms, series), answerer=answerer)


def _account(call: _Call, waits_ms: list[float], stages_ms: dict[WaitStage, list[float]]) -> Account:
    reason = call.disconnection_reason.strip().lower()
    failed = "error" in reason or reason in OTHER_FAULTS or call.call_status.strip().lower() == "error"
    return Account(
        started_at=call.start_timestamp,
        ended_reason=reason,
        fault=(reason or "error") if failed else "",
        unanswered=reason if reason in UNANSWERED else "",
        evaluation={True: "successful", False: "unsuccessful", None: ""}[call.successful],
        summary=call.summary,
        waits_ms=waits_ms,
        stages_ms=stages_ms,
    )


def _tools(steps: list[_Step]) -> ToolLog:
    tools, reached_s = ToolLog(), 0.0
    for step in steps:
        reached_s = max((word.end for word in step.words if word.end is not None), default=reached_s)
        if step.role == "tool_call_invocation":
            at_s = reached_s + AFTER_LAST_WORD_S if step.time_sec is None else step.time_sec
            tools.called(step.tool_call_id, at_s, step.name, step.arguments)
        elif step.role == "tool_call_result":
            tools.returned(step.tool_call_id, step.content, failed=not step.successful, at_s=step.time_sec)
    return tools
