"""Watches a pipeline from beside it: Pipecat gives an observer its own queue, so no frame waits for this."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pipecat.frames import frames
from pipecat.observers.base_observer import BaseObserver, FramePushed
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.transports.base_output import BaseOutputTransport

from voicelab_plugin.call import AgentCall, harmless
from voicelab_plugin.lab import Lab
from voicelab_plugin.pipecat.settings import SPEECH_TIMEOUT, processors_in, settings_of
from voicelab_plugin.pipecat.turns import TurnWatch
from voicelab_plugin.tracks import Tracks

# The Lab speaks up before its first audio, so a caller who has not by now is a real one.
PRODUCTION_AFTER_S = 0.5


class LabObserver(BaseObserver):
    def __init__(self, worker: PipelineWorker, lab: Lab, opening: Mapping[str, Any]) -> None:
        super().__init__(observe_every_push=False)
        self._pipeline, self._opening = worker.pipeline, opening
        self._output = next(part for part in processors_in(self._pipeline) if isinstance(part, BaseOutputTransport))
        settings = partial(settings_of, self._pipeline)
        self._call = AgentCall(lab, "pipecat", settings=settings, send=self._send, now_s=self._now_s)
        self._tracks = Tracks(self._call.file)
        self._turns = TurnWatch(self._call.note, lambda: self._call.in_force().get(SPEECH_TIMEOUT, 0.0))
        self._first_audio_s: float | None = None
        self._has_failed = False
        self._output.add_event_handler("on_after_push_frame", self._take_played)

    async def on_pipeline_started(self) -> None:
        if "voicelab_call_id" in self._opening:
            self._call.begin(self._opening)

    async def on_push_frame(self, data: FramePushed) -> None:
        if not self._has_failed:
            # Cleared only on success, so that a fault is logged once and not for every frame.
            self._has_failed = True
            self._take(data)

    async def cleanup(self) -> None:
        await super().cleanup()
        self._end()

    @harmless
    def _take(self, data: FramePushed) -> None:
        frame, keep = data.frame, self._call.wants_audio
        if data.source is self._output and isinstance(frame, frames.OutputAudioRawFrame):
            self._tracks.add_agent(frame.audio, frame.sample_rate, frame.num_channels, keep=keep)
        # What is sent both ways comes twice.
        elif frame.broadcast_sibling_id is None or data.direction == FrameDirection.DOWNSTREAM:
            self._take_new(frame, keep)
        self._has_failed = False

    def _take_played(self, output: FrameProcessor, frame: frames.Frame) -> None:
        """Text leaves the transport as it is spoken, so an interrupted reply has only the words that were heard."""
        if isinstance(frame, frames.TTSTextFrame):
            self._turns.played(frame.text)

    def _take_new(self, frame: frames.Frame, keep: bool) -> None:
        if isinstance(frame, frames.InputAudioRawFrame):
            self._tracks.add_caller(frame.audio, frame.sample_rate, frame.num_channels, keep=keep)
            self._first_audio_s = self._first_audio_s or self._tracks.caller.end_s
            if not self._call.has_begun and self._tracks.caller.end_s - self._first_audio_s >= PRODUCTION_AFTER_S:
                self._call.begin(self._opening)
        elif isinstance(frame, frames.InputTransportMessageFrame):
            match frame.message:
                case {"type": "client-message", "data": {"t": "voicelab", "d": dict(opening)}}:
                    self._call.begin(opening)
        else:
            self._turns.take(frame, self._now_s())

    @harmless
    def _end(self) -> None:
        self._turns.end_reply(self._now_s(), cut_off=True)
        recordings = []
        try:
            recordings = self._tracks.close(keep=self._call.wants_audio and not self._has_failed)
        finally:
            self._call.end(recordings)

    def _now_s(self) -> float:
        return self._tracks.now_s()

    async def _send(self, message: dict[str, Any]) -> None:
        await self._output.send_message(frames.OutputTransportMessageUrgentFrame(message))
