"""Test connection for a model server: what a call's turn would ask of it. Only platform staff may run it."""

import asyncio
import time
from contextlib import aclosing
from importlib.resources import files
from typing import Any

from voicelab.audio.pcm import Audio, level_db, seconds
from voicelab.inference.chat import ChatModel
from voicelab.inference.chunks import Message
from voicelab.inference.connection import run_blocking
from voicelab.inference.dialects import ROLES
from voicelab.inference.dialects.client import PROBE_PASSAGES, PROBE_QUERY
from voicelab.inference.faults import REFUSALS, ModelFault, Refused
from voicelab.inference.listing import list_models
from voicelab.inference.servers import Endpoint, Endpoints
from voicelab.inference.speech import SpeechModels
from voicelab.web.admin.connection_test import ConnectionTest

# The first request may have to load the model.
TRIAL_TIMEOUT_S = 60.0
TRIAL_FACT = PROBE_PASSAGES[1]
SILENT_DB = -60
# A call's defaults.
REPLY_TOKENS, TEMPERATURE = 60, 0.2
CONVERSATION: list[Message] = [
    {"role": "system", "content": "You answer a shop's telephone in one short sentence. Look up what you do not know."},
    {"role": "assistant", "content": "Hello, how can I help?"},
    {"role": "user", "content": PROBE_QUERY},
]
LOOK_UP = {
    "name": "search_knowledge",
    "description": "Search the knowledge base.",
    "parameters": {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
}


def spoken_question() -> Audio:
    """PROBE_QUERY, in the built-in server's default voice."""
    from voicelab.audio.decoding import decode_clip  # Loads FFmpeg.

    return decode_clip((files(__package__) / "question.ogg").read_bytes()).audio


def try_connection(endpoint: Endpoint, role: str) -> ConnectionTest:
    listing = list_models(endpoint, role)
    if listing.names is None:
        return ConnectionTest(False, f"{listing.problem} {listing.said}".strip())
    if refusal := listing.refusal_of(endpoint.model):
        return ConnectionTest(False, refusal)
    started = time.monotonic()
    try:
        outcome = run_blocking(asyncio.wait_for(_TRIALS[role](endpoint), TRIAL_TIMEOUT_S))
    except TimeoutError:
        return ConnectionTest(False, f"{endpoint.model} is listed, but did not answer within {TRIAL_TIMEOUT_S:g} s.")
    except ModelFault as fault:
        return ConnectionTest(False, f"{endpoint.model} is listed, but {fault.cause}. {fault.said}".strip())
    took_ms = (time.monotonic() - started) * 1000
    ending = listing.shutdowns.get(endpoint.model)
    warning = f" The server says that this model shuts down on {ending}." if ending else ""
    return ConnectionTest(True, f"{endpoint.model} {outcome} in {took_ms:.0f} ms.{warning} {listing.in_words()}")


async def _rank(endpoint: Endpoint) -> str:
    async with endpoint.client() as client:
        await client.rerank(endpoint.model, PROBE_QUERY, PROBE_PASSAGES)
    return "ranked two passages"


async def _embed(endpoint: Endpoint) -> str:
    async with endpoint.client() as client:
        return f"made a vector of {(await client.embed(endpoint.model, [PROBE_QUERY])).shape[1]} dimensions"


async def _transcribe(endpoint: Endpoint) -> str:
    async with aclosing(SpeechModels(Endpoints(**dict.fromkeys(ROLES, endpoint)))) as models:
        if not (heard := (await models.transcribe(spoken_question())).text):
            raise Refused("it heard no words in a spoken question")
    return f"heard “{heard[:100]}”"


async def _speak(endpoint: Endpoint) -> str:
    async with aclosing(SpeechModels(Endpoints(**dict.fromkeys(ROLES, endpoint)))) as models:
        audio = await models.speak(TRIAL_FACT)
    if not len(audio) or level_db(audio) < SILENT_DB:
        raise Refused("its speech was silent")
    return f"spoke {seconds(audio):.1f} s in the voice {models.voice}"


async def _converse(endpoint: Endpoint) -> str:
    async with aclosing(ChatModel(endpoint)) as chat:
        body: dict[str, Any] = {"model": endpoint.model, "messages": list(CONVERSATION), "temperature": TEMPERATURE}
        calls: dict[int, Message] = {}
        has_tools, words = (await chat.abilities(endpoint.model)).tools, ""
        tools = {"tools": [{"type": "function", "function": LOOK_UP}]}
        try:
            async for chunk in chat.stream(body if has_tools is False else body | tools, REPLY_TOKENS):
                for choice in chunk.choices or ():
                    words += choice.delta.content or ""
                    for piece in choice.delta.tool_calls or ():
                        piece.add_to(calls)
        except ModelFault as fault:
            if has_tools is not None or fault.status not in REFUSALS:
                raise
            has_tools, words = False, await chat.answer(body, REPLY_TOKENS)
        if calls:
            body["messages"].append({"role": "assistant", "content": "", "tool_calls": list(calls.values())})
            body["messages"] += [
                {"role": "tool", "tool_call_id": call["id"], "content": TRIAL_FACT} for call in calls.values()
            ]
            words = await chat.answer(body | tools | {"tool_choice": "none"}, REPLY_TOKENS)
        if not words.strip():
            raise Refused("it wrote no words in reply to a question")
        lacks = {"tools": has_tools is False, "a temperature": not chat.quirks[endpoint.model].takes_temperature}
    without = " or ".join(name for name, is_lacking in lacks.items() if is_lacking)
    return f"held a turn{f', without {without},' if without else ''} and said “{' '.join(words.split())[:100]}”"


_TRIALS = {"chat": _converse, "transcription": _transcribe, "speech": _speak, "embedding": _embed, "rerank": _rank}
