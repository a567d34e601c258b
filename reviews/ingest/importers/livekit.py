"""A LiveKit Agents session report. Its times are epoch seconds, and its delays are seconds."""

from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from calls.record.events import Event, WaitStage
from reviews.ingest.importers.export import Account, Export, export_of, left_out, milliseconds, said
from reviews.ingest.importers.latencies import Latency
from reviews.ingest.importers.payload import EpochSeconds, Payload, Seconds, at
from reviews.ingest.importers.tools import ToolLog

# Both delays run from the end of speech. A transcript this close to the decision is what held the decision up.
TRANSCRIPT_BOUND_SHARE = 0.9


class _Metrics(Payload):
    started_speaking_at: EpochSeconds | None = None
    stopped_speaking_at: EpochSeconds | None = None
    e2e_latency: Seconds | None = None
    end_of_turn_delay: Seconds | None = None
    transcription_delay: Seconds | None = None
    llm_node_ttft: Seconds | None = None
    tts_node_ttfb: Seconds | None = None
    playback_latency: Seconds | None = None


class _Item(Payload):
    type: str = "message"
    role: str = ""
    content: list[Any] = []
    interrupted: bool = False
    created_at: EpochSeconds
    metrics: _Metrics = Field(default_factory=_Metrics)
    # Those of a function's call and its output.
    call_id: str = ""
    name: str = ""
    arguments: Any = None
    output: Any = None
    is_error: bool = False

    @property
    def text(self) -> str:
        return " ".join(part for part in self.content if isinstance(part, str))

    @property
    def began_at(self) -> float:
        return self.metrics.started_speaking_at or self.created_at


class _SessionEvent(Payload):
    type: str = ""
    # Only a closing event's are read; other kinds of event give these names other shapes.
    reason: Any = None
    error: Any = None


class _Report(Payload):
    job_id: str = ""
    close_reason: str = ""
    events: list[_SessionEvent] = []
    options: dict[str, Any] = {}
    items: list[_Item] = at("chat_history.items", ...)
    audio_recording_started_at: EpochSeconds | None = None


def recognises(data: dict[str, Any]) -> bool:
    return "chat_history" in data


def read(data: dict[str, Any]) -> Export:
    report = _Report.model_validate(data)
    origin = report.audio_recording_started_at or min((item.began_at for item in report.items), default=0.0)
    events: list[Event] = []
    tools = ToolLog()
    asked: _Metrics | None = None
    for item in report.items:
        at_s, role = max(0.0, item.began_at - origin), item.role.strip().lower()
        if item.type == "function_call":
            tools.called(item.call_id, at_s, item.name, item.arguments)
        elif item.type == "function_call_output":
            tools.returned(item.call_id, item.output, failed=item.is_error, at_s=at_s)
        elif role in ("user", "assistant"):
            end_s = item.metrics.stopped_speaking_at and item.metrics.stopped_speaking_at - origin
            line = said(role == "user", at_s, end_s or None, item.text, item.interrupted)
            events.append(line)
            if role == "assistant" and asked is not None:
                events.append(_latency(asked, item.metrics).timed("livekit", line.at_s))
            asked = item.metrics if role == "user" else None
        elif role not in ("", "system", "developer"):
            events.append(left_out(role))
    account = Account(datetime.fromtimestamp(origin, UTC), _close_reason(report), _fault(report))
    return export_of("livekit", report.job_id, [*events, *tools], report.options, account=account)


def _close_reason(report: _Report) -> str:
    return next((str(e.reason) for e in report.events if e.type == "close" and e.reason), report.close_reason)


def _fault(report: _Report) -> str:
    """An `error` event alone is no ending: the session retries, and closes only on one that it cannot get past."""
    for event in report.events:
        if event.type == "close" and event.reason == "error":
            return str(event.error.get("type") or "error") if isinstance(event.error, dict) else "error"
    return "error" if report.close_reason == "CR_ERROR" else ""


def _latency(asked: _Metrics, answered: _Metrics) -> Latency:
    decided_s, transcribed_s = asked.end_of_turn_delay, asked.transcription_delay
    bound = transcribed_s and transcribed_s >= TRANSCRIPT_BOUND_SHARE * (decided_s or 0)
    stages_s = {
        WaitStage.TRANSCRIPTION if bound else WaitStage.END_SILENCE: decided_s or transcribed_s,
        WaitStage.FIRST_TOKEN: answered.llm_node_ttft,
        WaitStage.SPEECH: answered.tts_node_ttfb,
        WaitStage.PLAYBACK: answered.playback_latency,
    }
    return Latency(milliseconds(answered.e2e_latency), {stage: milliseconds(s) for stage, s in stages_s.items()})
