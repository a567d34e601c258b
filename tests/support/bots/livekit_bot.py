"""A LiveKit worker, run in the plug-in's environment with its `BotConfig` as JSON in BOT_CONFIG."""

import asyncio
import json
import logging
import math
import os

from livekit.agents import Agent, AgentServer, AgentSession, JobContext
from livekit.plugins import openai, silero

from voicelab_plugin.livekit import attach

config = json.loads(os.environ["BOT_CONFIG"])
# Or it would ask for server-sent events, which the built-in speech model does not give.
openai.tts.AUDIO_STREAM_MODELS.add(config["models"]["speech"])
logging.getLogger("livekit").setLevel(logging.ERROR)


def load_detector(process):
    process.userdata["detector"] = silero.VAD.load(min_silence_duration=0.25)


worker = AgentServer(
    setup_fnc=load_detector,
    num_idle_processes=1,
    initialize_process_timeout=120,
    load_threshold=math.inf,
    host="127.0.0.1",
    port=0,
)


class FrontDesk(Agent):
    async def on_enter(self):
        self.session.say(config["greeting"])


@worker.rtc_session(agent_name="front-desk")
async def answer(job: JobContext):
    models, server = config["models"], {"api_key": "none", "base_url": config["model_server"]}
    limits = {"temperature": config["temperature"], "max_completion_tokens": config["max_reply_tokens"]}
    session = AgentSession(
        vad=job.proc.userdata["detector"],
        stt=openai.STT(model=models["transcription"], **server),
        llm=openai.LLM(model=models["chat"], **limits, **server),
        tts=openai.TTS(model=models["speech"], voice=config["voice"], response_format="pcm", **server),
        # The other modes, and recording, would use LiveKit's cloud.
        turn_handling={
            "turn_detection": "vad",
            "endpointing": {"min_delay": config["silence_s"]},
            "interruption": {"mode": "vad"},
        },
    )
    if config["has_plugin"]:
        attach(session, job)
    await session.start(FrontDesk(instructions=config["instructions"]), room=job.room, record=False)


if __name__ == "__main__":
    asyncio.run(worker.run())
