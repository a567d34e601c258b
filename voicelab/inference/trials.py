"""Test connection for a model server. Callers see to it that only platform staff do so."""

import asyncio
import time
from contextlib import aclosing

from voicelab.inference.chat import ChatModel
from voicelab.inference.connection import run_blocking
from voicelab.inference.dialects.client import PROBE_PASSAGES, PROBE_QUERY
from voicelab.inference.faults import ModelFault
from voicelab.inference.listing import list_models
from voicelab.inference.servers import Endpoint
from voicelab.web.admin.connection_test import ConnectionTest

# The first request may have to load the model.
TRIAL_TIMEOUT_S = 60.0


def try_connection(endpoint: Endpoint, role: str) -> ConnectionTest:
    """List the models and, for the roles that take text, make one real request."""
    listing = list_models(endpoint, role)
    if listing.names is None:
        return ConnectionTest(False, f"{listing.problem} {listing.said}".strip())
    if refusal := listing.refusal_of(endpoint.model):
        return ConnectionTest(False, refusal)
    started = time.monotonic()
    try:
        outcome = run_blocking(_trial(endpoint, role))
    except TimeoutError:
        return ConnectionTest(False, f"{endpoint.model} is listed, but did not answer within {TRIAL_TIMEOUT_S:g} s.")
    except ModelFault as fault:
        return ConnectionTest(False, f"{endpoint.model} is listed, but {fault.cause}. {fault.said}".strip())
    if outcome is None:
        return ConnectionTest(True, f"{endpoint.model} is listed. No audio was tried. {listing.in_words()}")
    took_ms = (time.monotonic() - started) * 1000
    return ConnectionTest(True, f"{endpoint.model} {outcome} in {took_ms:.0f} ms. {listing.in_words()}")


async def _trial(endpoint: Endpoint, role: str) -> str | None:
    async with endpoint.client() as client, asyncio.timeout(TRIAL_TIMEOUT_S):
        if role == "rerank":
            await client.rerank(endpoint.model, PROBE_QUERY, PROBE_PASSAGES)
            return "ranked two passages"
        if role == "embedding":
            vectors = await client.embed(endpoint.model, [PROBE_QUERY])
            return f"made a vector of {vectors.shape[1]} dimensions"
        if role == "chat":
            async with aclosing(ChatModel(endpoint)) as chat:
                await chat.answer({"model": endpoint.model, "messages": [{"role": "user", "content": "Say hello."}]}, 1)
            return "gave a first token"
    return None
