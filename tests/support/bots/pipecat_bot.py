"""A Pipecat bot, run in the plug-in's environment with its `BotConfig` as JSON in BOT_CONFIG.

Set up as Pipecat's docs advise for latency: its usual 0.2 s of detector silence, so that transcription starts early,
with the rest of the window as the turn's timeout; speech by sentence; and the line's own sample rate out.
"""

import json
import os
import sys
import time

import uvicorn
from fastapi import BackgroundTasks, FastAPI, WebSocket
from loguru import logger
from pipecat.audio.utils import pcm_to_wav
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADParams
from pipecat.frames.frames import InterimTranscriptionFrame, LLMTextFrame, TTSSpeakFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.runner.utils import parse_telephony_websocket
from pipecat.serializers.protobuf import ProtobufFrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import VALID_VOICES, OpenAITTSService
from pipecat.transports.base_transport import TransportParams
from pipecat.transports.smallwebrtc.request_handler import SmallWebRTCRequest, SmallWebRTCRequestHandler
from pipecat.transports.smallwebrtc.transport import SmallWebRTCTransport
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from voicelab_plugin.pipecat import attach

DETECTOR_SILENCE_S = 0.2
# From the end of speech to its transcript. Left out, Pipecat allows for OpenAI's servers.
TRANSCRIBED_WITHIN_S = 0.5
INTERIM_EVERY_S = 0.5
BOTH_WAYS = {"audio_in_enabled": True, "audio_out_enabled": True}

config = json.loads(os.environ["BOT_CONFIG"])
server = {"api_key": "none", "base_url": config["model_server"]}
VALID_VOICES[config["voice"]] = config["voice"]
logger.remove()
logger.add(sys.stderr, level="ERROR")
app, offers = FastAPI(), SmallWebRTCRequestHandler()


class InterimHearing(OpenAISTTService):
    """Gives interim transcripts, as a streaming service does, by transcribing the speech so far again and again."""

    _due = 0.0

    async def process_audio_frame(self, frame, direction):
        await super().process_audio_frame(frame, direction)
        if not self._user_speaking:
            self._due = time.monotonic() + INTERIM_EVERY_S
        elif time.monotonic() >= self._due:
            self._due = float("inf")
            self.create_task(self._tell_so_far(self._segment_count))

    async def _tell_so_far(self, segment):
        heard = await self._transcribe(pcm_to_wav(bytes(self._audio_buffer), self.sample_rate))
        if self._user_speaking and segment == self._segment_count:
            self._due = time.monotonic() + INTERIM_EVERY_S
            await self.push_frame(InterimTranscriptionFrame(heard.text, "", ""))


class ScriptedChat(OpenAILLMService):
    _said = 0

    async def _process_context(self, context):
        self._said += 1
        await self.push_frame(LLMTextFrame(config["replies"][(self._said - 1) % len(config["replies"])]))


@app.get("/health")
def health():
    return {}


@app.websocket("/ws")
async def media_streams(socket: WebSocket):
    await socket.accept()
    _, call = await parse_telephony_websocket(socket)
    # Left on, hanging up would post to Twilio itself.
    serializer = TwilioFrameSerializer(call["stream_id"], params=TwilioFrameSerializer.InputParams(auto_hang_up=False))
    await answer(
        FastAPIWebsocketTransport(socket, FastAPIWebsocketParams(**BOTH_WAYS, serializer=serializer)), 8000, call
    )


@app.websocket("/ws-client")
async def protobuf(socket: WebSocket):
    await socket.accept()
    params = FastAPIWebsocketParams(**BOTH_WAYS, serializer=ProtobufFrameSerializer())
    await answer(FastAPIWebsocketTransport(socket, params))


@app.post("/api/offer")
async def offer(request: SmallWebRTCRequest, later: BackgroundTasks):
    async def connected(connection):
        later.add_task(answer, SmallWebRTCTransport(connection, TransportParams(**BOTH_WAYS)))

    return await offers.handle_web_request(request, connected)


async def answer(transport, rate_hz=24_000, call=None):
    models = config["models"]
    hearing = (InterimHearing if config["has_interims"] else OpenAISTTService)(
        settings=OpenAISTTService.Settings(model=models["transcription"]),
        ttfs_p99_latency=TRANSCRIBED_WITHIN_S,
        **server,
    )
    chat = (ScriptedChat if config["is_scripted"] else OpenAILLMService)(
        settings=OpenAILLMService.Settings(
            model=models["chat"],
            system_instruction=config["instructions"],
            temperature=config["temperature"],
            max_completion_tokens=config["max_reply_tokens"],
        ),
        **server,
    )
    speech = OpenAITTSService(
        settings=OpenAITTSService.Settings(model=models["speech"], voice=config["voice"]), sample_rate=24_000, **server
    )
    end_of_turn = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=config["silence_s"] - DETECTOR_SILENCE_S)
    caller, voice = LLMContextAggregatorPair(
        LLMContext(),
        user_params=LLMUserAggregatorParams(
            vad_analyzer=SileroVADAnalyzer(params=VADParams(stop_secs=DETECTOR_SILENCE_S)),
            user_turn_strategies=UserTurnStrategies(stop=None if config["smart_turn"] else [end_of_turn]),
        ),
    )
    worker = PipelineWorker(
        Pipeline([transport.input(), hearing, caller, chat, speech, transport.output(), voice]),
        params=PipelineParams(audio_in_sample_rate=16_000, audio_out_sample_rate=rate_hz),
    )
    if config["has_plugin"]:
        attach(worker, call)

    @transport.event_handler("on_client_connected")
    async def greet(*_):
        await worker.queue_frame(TTSSpeakFrame(config["greeting"]))

    @transport.event_handler("on_client_disconnected")
    async def stop(*_):
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
