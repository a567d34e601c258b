"""What the plug-in adds to a turn: uv run --project plugin benchmarks/calls/plugin_cost.py

It counts the processor time of the agent's own thread, with the plug-in and without, from the caller's last word to the
reply's first sound. That is more than the caller can lose, since most of it passes while the agent is waiting anyway.
Both calls are production calls, and Pipecat's is being recorded. The Lab is a port on which nothing listens.
"""

import asyncio
import logging
import socket
import statistics
import time
from types import SimpleNamespace

from livekit.agents import Agent, AgentSession, ConversationItemAddedEvent, llm
from loguru import logger
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.filters.identity_filter import IdentityFilter
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

from voicelab_plugin import Lab, livekit, pipecat
from voicelab_plugin import lab as asking

TURNS = 100


def one_second_wait():
    yield frames.VADUserStoppedSpeakingFrame(stop_secs=0.2)
    yield from (frames.InputAudioRawFrame(bytes(640), 16_000, 1) for _ in range(50))
    yield from (frames.TranscriptionFrame("When do you open?", "", ""), frames.UserStoppedSpeakingFrame())
    yield from (frames.LLMTextFrame("word") for _ in range(10))
    yield from (frames.TTSStartedFrame(), frames.BotStartedSpeakingFrame())


class Output(BaseOutputTransport):
    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)


async def pipecat_turn_ms(lab):
    worker = PipelineWorker(Pipeline([*(IdentityFilter() for _ in range(5)), Output(TransportParams())]))
    if lab:
        pipecat.attach(worker, lab=lab)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    running, costs_ms = asyncio.create_task(runner.run()), []
    await asyncio.sleep(1)
    for _ in range(TURNS):
        began_s = time.thread_time()
        await worker.queue_frames(list(one_second_wait()))
        await asyncio.sleep(0.08)
        costs_ms.append(1000 * (time.thread_time() - began_s))
    await worker.cancel()
    await running
    return statistics.median(costs_ms)


async def livekit_turn_ms(lab):
    session = AgentSession(vad=None, turn_handling={"turn_detection": "manual", "interruption": {"mode": "vad"}})
    if lab:
        job = SimpleNamespace(job=SimpleNamespace(room=SimpleNamespace(metadata="")), add_shutdown_callback=id)
        livekit.attach(session, job, lab=lab)
    await session.start(Agent(instructions=""), record=False)
    costs_ms = []
    for _ in range(TURNS):
        began_s = time.thread_time()
        for role, at_s in (("user", time.time() - 2), ("assistant", time.time())):
            metrics = {"started_speaking_at": at_s, "stopped_speaking_at": at_s + 1, "end_of_turn_delay": 0.5}
            item = llm.ChatMessage(role=role, content=["When do you open?"], metrics=metrics)
            session.emit("conversation_item_added", ConversationItemAddedEvent(item=item))
        costs_ms.append(1000 * (time.thread_time() - began_s))
    await session.aclose()
    return statistics.median(costs_ms)


if __name__ == "__main__":
    logger.remove()
    logging.disable(logging.WARNING)
    asking.RETRY_WAITS_S = ()
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        dead = Lab(f"http://127.0.0.1:{held.getsockname()[1]}", "token", agent="bot")
        for name, turn_ms in (("Pipecat", pipecat_turn_ms), ("LiveKit", livekit_turn_ms)):
            without_ms, with_ms = asyncio.run(turn_ms(None)), asyncio.run(turn_ms(dead))
            print(f"{name}: {without_ms:.2f} ms a turn without, {with_ms:.2f} with, {with_ms - without_ms:+.2f}")
