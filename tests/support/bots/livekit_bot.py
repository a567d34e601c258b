"""A LiveKit worker, run in the plug-in's environment with its `BotConfig` as JSON in BOT_CONFIG.

Its turn-taking is LiveKit's own, at its defaults but for the window. It hears and speaks with the built-in models. Its
replies are scripted, since the built-in chat model repeats itself, which no setting cures.
"""

import asyncio
import json
import logging
import math
import os
import time

from livekit.agents import Agent, AgentServer, AgentSession, JobContext, stt, vad
from livekit.plugins import openai, silero

from voicelab_plugin.livekit import attach

INTERIM_EVERY_S = 0.5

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

    async def llm_node(self, chat_ctx, tools, model_settings):
        said = sum(message.role == "assistant" for message in chat_ctx.messages())
        yield config["replies"][(said - 1) % len(config["replies"])]


class InterimFrontDesk(FrontDesk):
    async def stt_node(self, audio, model_settings):
        """Gives interim transcripts, as a streaming service does, by transcribing the speech so far again and again."""
        detector, heard, due = self.session.vad.stream(), [], math.inf

        async def feed():
            async for frame in audio:
                detector.push_frame(frame)

        feeding = asyncio.create_task(feed())
        try:
            async for event in detector:
                heard = heard + event.frames if event.speaking else []
                if event.type == vad.VADEventType.START_OF_SPEECH:
                    heard, due = event.frames, time.monotonic() + INTERIM_EVERY_S
                elif event.type == vad.VADEventType.END_OF_SPEECH:
                    yield await self.session.stt.recognize(event.frames)
                elif event.speaking and not event.raw_accumulated_silence and time.monotonic() >= due:
                    so_far = await self.session.stt.recognize(heard)
                    yield stt.SpeechEvent(stt.SpeechEventType.INTERIM_TRANSCRIPT, alternatives=so_far.alternatives)
                    due = time.monotonic() + INTERIM_EVERY_S
        finally:
            feeding.cancel()
            await detector.aclose()


@worker.rtc_session(agent_name="front-desk")
async def answer(job: JobContext):
    models, server = config["models"], {"api_key": "none", "base_url": config["model_server"]}
    session = AgentSession(
        vad=job.proc.userdata["detector"],
        stt=openai.STT(model=models["transcription"], **server),
        # A session with none never replies.
        llm=openai.LLM(model=models["chat"], **server),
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
    agent = (InterimFrontDesk if config["has_interims"] else FrontDesk)(instructions=config["instructions"])
    await session.start(agent, room=job.room, record=False)


if __name__ == "__main__":
    asyncio.run(worker.run())
