"""The plug-in for LiveKit Agents."""

import asyncio
import json
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from livekit.agents import AgentSession, JobContext
from livekit.agents.voice.recorder_io import RecorderIO
from livekit.rtc.participant import PublishDataError

from voicelab_plugin.call import AgentCall, harmless
from voicelab_plugin.lab import Lab, logger
from voicelab_plugin.settings import AgentSetting, Later

TOPIC = "voicelab"
# A turn that ends this soon after its transcript was waiting for it.
AT_ONCE_S = 0.2
RECORDING_RATE_HZ = 24_000


@harmless
def attach(session: "AgentSession[Any]", job: JobContext, *, lab: Lab | None = None) -> None:
    """Call it before the session starts."""
    SessionWatch(session, job, lab or Lab())


class SessionWatch:
    def __init__(self, session: "AgentSession[Any]", job: JobContext, lab: Lab) -> None:
        self._session, self._job, self._began = session, job, time.time()
        self._call = AgentCall(lab, "livekit", settings=self._settings, send=self._send, now_s=self._now_s)
        self._opening = _object(job.job.room.metadata)
        self._recorder: RecorderIO | None = None
        self._ending: asyncio.Task[None] | None = None
        self._asked: Mapping[str, Any] = {}
        self._tool_s = 0.0
        # Whichever comes first: an agent may greet before its session has finished starting.
        session.on("speech_created", self._begin)
        session.on("agent_state_changed", self._begin)
        session.on("conversation_item_added", self._take_message)
        session.on("function_tools_executed", self._take_tools)
        session.on("close", self._close)
        job.add_shutdown_callback(self._shut_down)

    @harmless
    def _begin(self, event: Any) -> None:
        if self._call.has_begun or getattr(event, "new_state", None) == "initializing":
            return
        session, self._began = self._session, time.time()
        # Only the holder of the server's key can write a room's metadata.
        self._call.begin(self._opening, is_signed=True)
        is_test = "voicelab_call_id" in self._opening
        if self._call.wants_audio and not is_test and session.input.audio and session.output.audio:
            recorder = self._recorder = RecorderIO(agent_session=session, sample_rate=RECORDING_RATE_HZ)
            session.input.audio = recorder.record_input(session.input.audio)
            session.output.audio = recorder.record_output(session.output.audio)
            self._starting = asyncio.create_task(recorder.start(output_path=self._call.file("call.ogg")))

    @harmless
    def _take_message(self, event: Any) -> None:
        item = event.item
        if item.type != "message" or item.role not in ("user", "assistant"):
            return
        metrics = item.metrics
        at_s, end_s = self._moment(metrics.get("started_speaking_at")), self._moment(metrics.get("stopped_speaking_at"))
        text = item.text_content or ""
        if item.role == "user":
            self._asked, self._tool_s = metrics, 0.0
            self._call.note("caller_said", self._now_s() if at_s is None else at_s, end_s=end_s, text=text)
        elif at_s is not None:
            self._call.note("voice_said", at_s, end_s=end_s, text=text, cut_off=item.interrupted)
            if (asked_s := self._moment(self._asked.get("stopped_speaking_at"))) is not None and asked_s < at_s:
                window_s = self._session.options.endpointing["min_delay"]
                stages_ms = stages_of(at_s - asked_s, self._asked, metrics, window_s, self._tool_s)
                self._call.note("reply_timed", at_s, caller_end_s=asked_s, stages_ms=stages_ms)
                self._asked = {}

    @harmless
    def _take_tools(self, event: Any) -> None:
        for asked, output in event.zipped():
            at_s, end_s = asked.created_at - self._began, output.created_at - self._began if output else None
            outcome = {"result": output.output, "failed": output.is_error} if output else {}
            self._call.note("tool_called", at_s, end_s=end_s, name=asked.name, arguments=asked.arguments, **outcome)
        self._tool_s += event.created_at - min(asked.created_at for asked in event.function_calls)

    def _settings(self, later: Later) -> list[AgentSetting]:
        options, agent = self._session.options, self._session.current_agent

        def option(group: str, key: str, kind: type, control: str | None, scale: int = 1) -> AgentSetting:
            values = getattr(options, group)
            write = partial(self._set_delay if group == "endpointing" else values.__setitem__, key)
            name = f"turn_handling.{group}.{key}"
            return AgentSetting(name, kind, partial(values.get, key), write, control, scale)

        # An agent's own turn handling wins over its session's, so the session's would be set in vain.
        own = {
            "endpointing.min_delay": agent.min_endpointing_delay,
            "endpointing.max_delay": agent.max_endpointing_delay,
            "interruption.enabled": agent.allow_interruptions,
        }
        overridden = {f"turn_handling.{name}" for name, value in own.items() if isinstance(value, bool | int | float)}
        settings = [
            option("endpointing", "min_delay", float, "end_silence_ms", 1000),
            option("endpointing", "max_delay", float, None),
            option("interruption", "enabled", bool, "interruptions_enabled"),
            option("interruption", "min_duration", float, "interrupt_min_ms", 1000),
            option("interruption", "min_words", int, "interrupt_min_words"),
            option("preemptive_generation", "enabled", bool, "early_start"),
            AgentSetting("instructions", str, lambda: None, lambda text: later(agent.update_instructions(text))),
        ]
        return [setting for setting in settings if setting.name not in overridden]

    def _set_delay(self, key: str, delay_s: float) -> None:
        delays: Any = {key: delay_s}
        self._session.update_options(endpointing_opts=delays)

    async def _send(self, message: dict[str, Any]) -> None:
        # The caller may have gone, and the room with them, before the last words are reported.
        with suppress(RuntimeError, PublishDataError):
            await self._job.wait_for_participant()
            await self._job.room.local_participant.publish_data(json.dumps(message), topic=TOPIC)

    def _now_s(self) -> float:
        return time.time() - self._began

    def _moment(self, stamp: float | None) -> float | None:
        return None if stamp is None else stamp - self._began

    @harmless
    def _close(self, event: object = None) -> None:
        self._ending = self._ending or asyncio.create_task(self._end())

    async def _end(self) -> None:
        recordings = []
        try:
            if self._recorder and (path := self._recorder.output_path):
                await self._recorder.aclose()
                recordings = [path]
        except Exception:
            logger.exception("The call's recording could not be finished.")
        upload: Future[None] | None = self._call.end(recordings)
        if upload:
            await asyncio.wrap_future(upload)

    async def _shut_down(self) -> None:
        """The job's process ends after this, and would take the upload with it."""
        with suppress(Exception):
            await self._session.aclose()
            self._close()
            if self._ending:
                await asyncio.shield(self._ending)


def stages_of(
    wait_s: float, asked: Mapping[str, Any], reply: Mapping[str, Any], window_s: float, tool_s: float
) -> dict[str, float]:
    """LiveKit times each part by itself, and they overlap when a reply is begun early. The last parts count in full."""
    if (turn_s := asked.get("end_of_turn_delay")) is None:
        return {}
    turn_s = min(turn_s, wait_s)
    waited_for_words = asked.get("transcription_delay", 0) >= max(window_s, turn_s - AT_ONCE_S)
    stages_s = (
        {"end_silence": window_s, "transcription": turn_s - window_s} if waited_for_words else {"end_silence": turn_s}
    )
    first_token_s, first_clause_s = reply.get("llm_node_ttft"), reply.get("llm_node_ttfs")
    backwards = {
        "playback": reply.get("playback_latency"),
        "speech": reply.get("tts_node_ttfb"),
        "first_clause": None if first_clause_s is None or first_token_s is None else first_clause_s - first_token_s,
        "first_token": first_token_s,
        "tool": tool_s or None,
        "retrieval": asked.get("on_user_turn_completed_delay"),
    }
    left_s = wait_s - turn_s
    for stage, length_s in backwards.items():
        if length_s is not None:
            stages_s[stage] = max(0.0, min(length_s, left_s))
            left_s -= stages_s[stage]
    return {stage: 1000.0 * length_s for stage, length_s in stages_s.items()}


def _object(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(found := json.loads(text), dict):
            return found
    return {}
