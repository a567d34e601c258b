"""Load the default models, then listen."""

import asyncio
import socket
from collections.abc import Collection
from functools import partial

import numpy as np
import uvicorn

from voicelab.modelserver.api.app import create_app
from voicelab.modelserver.api.common import Services
from voicelab.modelserver.catalog import DEFAULT_MODELS, DEFAULT_VOICE
from voicelab.modelserver.chat.sampling import Sampling
from voicelab.modelserver.scheduler import Urgency

# Longer than any pause in a call, so that a turn does not begin by reconnecting.
KEEP_ALIVE_S = 120


async def serve(listener: socket.socket, allowed_hosts: Collection[str]) -> None:
    services = Services()
    try:
        await _warm_up(services)
        config = uvicorn.Config(
            create_app(services, allowed_hosts),
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=1,
        )
        await uvicorn.Server(config).serve([listener])
    finally:
        services.scheduler.close()


async def _warm_up(services: Services) -> None:
    """A model's first run is slow, and it should not be a caller who waits for it."""
    library = services.library
    chat, transcriber, speaker, embedder, reranker = await asyncio.gather(
        library.chat(DEFAULT_MODELS["chat"]),
        library.transcriber(DEFAULT_MODELS["transcription"]),
        library.speaker(DEFAULT_MODELS["speech"], DEFAULT_VOICE),
        library.embedder(DEFAULT_MODELS["embedding"]),
        library.reranker(DEFAULT_MODELS["rerank"]),
    )
    run = partial(services.scheduler.collect, urgency=Urgency.IMMEDIATE)
    greeting = "Hello."
    await run(partial(chat.reply, chat.format.tokens([("system", greeting)]), 1, Sampling(), ()))
    await run(partial(embedder.embed, [greeting]))
    await run(partial(reranker.score, greeting, [greeting]))
    spoken = np.concatenate(await run(partial(speaker.speak, greeting, 1.0)))
    await run(lambda _: transcriber.segments(spoken))
