"""A Pipecat bot on the Lab's model server. It runs in Pipecat's own environment: python pipecat_bot.py CONFIG.json

Set up as Pipecat's docs advise for latency: its usual 0.2 s of detector silence, so that transcription starts early,
with the rest of the window as the turn's timeout; speech by sentence; and the line's own sample rate out.
"""

import json
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI, WebSocket
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADParams
from pipecat.frames.frames import TTSSpeakFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.runner.utils import parse_telephony_websocket
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import VALID_VOICES, OpenAITTSService
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

DETECTOR_SILENCE_S = 0.2

config = json.loads(Path(sys.argv[1]).read_text())
server = {"api_key": "none", "base_url": config["model_server"]}
VALID_VOICES[config["voice"]] = config["voice"]
logger.remove()
logger.add(sys.stderr, level="ERROR")
app = FastAPI()


@app.get("/health")
def health():
    return {}


@app.websocket("/ws")
async def answer(socket: WebSocket):
    await socket.accept()
    _, call = await parse_telephony_websocket(socket)
    # Left on, hanging up would post to Twilio itself.
    serializer = TwilioFrameSerializer(call["stream_id"], params=TwilioFrameSerializer.InputParams(auto_hang_up=False))
    transport = FastAPIWebsocketTransport(
        socket, FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=serializer)
    )
    models = config["models"]
    hearing = OpenAISTTService(settings=OpenAISTTService.Settings(model=models["transcription"]), **server)
    chat = OpenAILLMService(
        settings=OpenAILLMService.Settings(
            model=models["chat"], temperature=config["temperature"], max_completion_tokens=config["max_reply_tokens"]
        ),
        **server,
    )
    speech = OpenAITTSService(
        settings=OpenAITTSService.Settings(model=models["speech"], voice=config["voice"]), sample_rate=24_000, **server
    )
    end_of_turn = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=config["silence_s"] - DETECTOR_SILENCE_S)
    caller, voice = LLMContextAggregatorPair(
        LLMContext([{"role": "system", "content": config["instructions"]}]),
        user_params=LLMUserAggregatorParams(
            vad_analyzer=SileroVADAnalyzer(params=VADParams(stop_secs=DETECTOR_SILENCE_S)),
            user_turn_strategies=UserTurnStrategies(stop=[end_of_turn]),
        ),
    )
    worker = PipelineWorker(
        Pipeline([transport.input(), hearing, caller, chat, speech, transport.output(), voice]),
        params=PipelineParams(audio_in_sample_rate=16_000, audio_out_sample_rate=8000),
    )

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
    uvicorn.run(app, host="127.0.0.1", port=config["port"], log_level="error")
