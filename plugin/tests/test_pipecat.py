"""On a real pipeline, with frames in the place of services."""

import asyncio
import json

import pytest
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from voicelab_plugin import Lab
from voicelab_plugin.pipecat import attach
from voicelab_plugin.pipecat.turns import TurnWatch


class Output(BaseOutputTransport):
    def __init__(self):
        super().__init__(TransportParams())
        self.sent = asyncio.Queue()

    async def send_message(self, frame):
        if "event" in frame.message:
            self.sent.put_nowait(frame.message)


def first_report(lab, settings, stop):
    async def hold():
        params = LLMUserAggregatorParams(user_turn_strategies=UserTurnStrategies(stop=stop))
        output, runner = Output(), WorkerRunner(handle_sigint=False)
        worker = PipelineWorker(Pipeline([LLMContextAggregatorPair(LLMContext(), user_params=params).user(), output]))
        attach(worker, {"voicelab_call_id": "1", "voicelab_settings": json.dumps(settings)}, lab=lab)
        await runner.add_workers(worker)
        running = asyncio.create_task(runner.run())
        report = await asyncio.wait_for(output.sent.get(), 60)
        await worker.cancel()
        await running
        return report

    return asyncio.run(hold())


@pytest.mark.parametrize(("is_trusted", "timeout_s"), [(True, 0.4), (False, 3)])
def test_only_the_lab_can_change_a_setting(is_trusted, timeout_s):
    strategy = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=3)

    report = first_report(Lab(url="", trust_callers=is_trusted), {"end_silence_ms": 400}, [strategy])

    assert strategy._user_speech_timeout == timeout_s
    assert report.get("settings", {}).get("end_silence_ms") == (400 if is_trusted else None)


def test_smart_turns_longest_pause_is_set_only_by_its_own_name():
    report = first_report(
        Lab(url="", trust_callers=True), {"SmartTurnParams.stop_secs": 1.5, "end_silence_ms": 9}, None
    )

    assert report["settings"]["SmartTurnParams.stop_secs"] == 1.5
    assert "end_silence_ms" not in report["settings"]


def test_a_bot_with_the_usual_strategies_can_be_made_to_count_words():
    stop = [SpeechTimeoutUserTurnStopStrategy()]

    report = first_report(Lab(url="", trust_callers=True), {"interrupt_min_words": 2}, stop)

    assert report["settings"]["MinWordsUserTurnStartStrategy.min_words"] == 2


def test_a_worker_that_it_cannot_watch_is_left_alone(caplog):
    attach(PipelineWorker(Pipeline([])), lab=Lab(url=""))

    assert "The call goes on" in caplog.text


def test_a_wait_with_a_tool_is_split_into_consecutive_stages():
    events = {}
    watch = TurnWatch(lambda kind, at_s, **fields: events.update({kind: {"at_s": at_s, **fields}}), lambda: 0.3)
    tool = {"function_name": "hours", "tool_call_id": "1", "arguments": {"day": "Monday"}}

    for now_s, frame in [
        (1.2, frames.VADUserStartedSpeakingFrame(start_secs=0.2)),
        (1.2, frames.UserStartedSpeakingFrame()),
        (2.2, frames.VADUserStoppedSpeakingFrame(stop_secs=0.2)),
        (2.9, frames.TranscriptionFrame("When do you open?", "", "")),
        (2.9, frames.UserStoppedSpeakingFrame()),
        (3.0, frames.FunctionCallInProgressFrame(**tool)),
        (4.0, frames.FunctionCallResultFrame(**tool, result={"opens": 9})),
        (4.2, frames.TTSStartedFrame()),
        (4.5, frames.TTSAudioRawFrame(b"\0\0", 16_000, 1)),
        (4.5, frames.BotStartedSpeakingFrame()),
    ]:
        watch.take(frame, now_s)
    watch.played("At nine")
    watch.take(frames.InterruptionFrame(), 5)

    stages_ms = {"end_silence": 500, "transcription": 400, "first_token": 100, "tool": 1000, "first_clause": 200}
    assert events["reply_timed"]["stages_ms"] == pytest.approx({**stages_ms, "speech": 300, "playback": 0})
    assert events["caller_said"] == {"at_s": 1, "end_s": 2, "text": "When do you open?"}
    assert events["voice_said"] == {"at_s": 4.5, "end_s": 5, "text": "At nine", "cut_off": True}
    assert (events["tool_called"]["arguments"], events["tool_called"]["result"]) == (
        '{"day": "Monday"}',
        '{"opens": 9}',
    )
