"""The settings of a running pipeline. Pipecat has no setter for some of them, so those are private attributes."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any

from pipecat.audio.turn.smart_turn.base_smart_turn import BaseSmartTurn
from pipecat.audio.vad.vad_analyzer import VADAnalyzer
from pipecat.frames.frames import LLMUpdateSettingsFrame
from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregator
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings
from pipecat.turns.user_start import (
    MinWordsUserTurnStartStrategy,
    TranscriptionUserTurnStartStrategy,
    VADUserTurnStartStrategy,
)
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies

from voicelab_plugin.settings import AgentSetting, Later

SPEECH_TIMEOUT = "SpeechTimeoutUserTurnStopStrategy.user_speech_timeout"
MIN_WORDS = "MinWordsUserTurnStartStrategy.min_words"
# Only these are replaced to count words. Any other choice is the bot's own design.
USUAL_STARTS = {VADUserTurnStartStrategy, TranscriptionUserTurnStartStrategy}


def processors_in(processor: FrameProcessor) -> Iterator[FrameProcessor]:
    for inner in processor.processors:
        yield inner
        yield from processors_in(inner)


def settings_of(pipeline: FrameProcessor, later: Later) -> Iterator[AgentSetting]:
    processors = list(processors_in(pipeline))
    for aggregator in (processor for processor in processors if isinstance(processor, LLMUserAggregator)):
        yield from _turn_taking(aggregator, later)
        if detector := aggregator._params.vad_analyzer:
            yield AgentSetting("VADParams.start_secs", float, *_param(detector, "start_secs"), "interrupt_min_ms", 1000)
            yield AgentSetting("VADParams.confidence", float, *_param(detector, "confidence"))
        models = [processor for processor in processors if isinstance(processor, LLMService)]
        yield from _instructions(aggregator, models, later)


def _turn_taking(aggregator: LLMUserAggregator, later: Later) -> Iterator[AgentSetting]:
    strategies = aggregator._user_turn_controller.user_turn_strategies
    for stop in strategies.stop or []:
        if isinstance(stop, SpeechTimeoutUserTurnStopStrategy):
            yield AgentSetting(SPEECH_TIMEOUT, float, *_attribute(stop, "_user_speech_timeout"), "end_silence_ms", 1000)
        elif isinstance(analyzer := getattr(stop, "_turn_analyzer", None), BaseSmartTurn):
            read, write = partial(attrgetter("params.stop_secs"), analyzer), partial(_set_longest_pause, analyzer)
            yield AgentSetting("SmartTurnParams.stop_secs", float, read, write)
    starts = strategies.start or []
    counting = [start for start in starts if isinstance(start, MinWordsUserTurnStartStrategy)]
    for start in counting:
        yield AgentSetting(MIN_WORDS, int, *_attribute(start, "_min_words"), "interrupt_min_words")
    if {type(start) for start in starts} == USUAL_STARTS:

        def count_words(least: int) -> None:
            if least:
                counted = UserTurnStrategies([MinWordsUserTurnStartStrategy(min_words=least)], strategies.stop)
                later(aggregator._user_turn_controller.update_strategies(counted))

        yield AgentSetting(MIN_WORDS, int, lambda: 0, count_words, "interrupt_min_words")


def _instructions(aggregator: LLMUserAggregator, models: list[Any], later: Later) -> Iterator[AgentSetting]:
    """They are the context's first message if that is a system message, and otherwise the model's own setting."""
    first: Any = next(iter(aggregator.context.messages), None)

    def write(text: str) -> None:
        if isinstance(first, dict) and first.get("role") == "system":
            aggregator.context.set_messages([{**first, "content": text}, *aggregator.context.messages[1:]])
        else:
            for model in models:
                delta = LLMSettings(system_instruction=text)
                later(model.queue_frame(LLMUpdateSettingsFrame(delta=delta, service=model)))

    if models:
        yield AgentSetting("system_instruction", str, lambda: None, write, "instructions")


def _attribute(owner: object, name: str) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    def write(value: Any) -> None:
        if not hasattr(owner, name):
            raise ValueError(f"this version of Pipecat has no {name}")
        setattr(owner, name, value)

    return partial(getattr, owner, name, None), write


def _param(detector: VADAnalyzer, name: str) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    return (
        lambda: getattr(detector.params, name),
        lambda value: detector.set_params(detector.params.model_copy(update={name: value})),
    )


def _set_longest_pause(analyzer: BaseSmartTurn, stop_s: float) -> None:
    _attribute(analyzer, "_stop_ms")[1](stop_s * 1000)
    # A copy, since the bot may share its parameters between calls.
    analyzer._params = analyzer.params.model_copy(update={"stop_secs": stop_s})
