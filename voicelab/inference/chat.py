"""A chat model behind `/chat/completions`: what it can do, and its stream."""

import json
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

from voicelab.inference.adapting import Quirks, in_alternation
from voicelab.inference.chunks import Abilities, Choice, LlamaProps, StreamChunk, TokenCounts
from voicelab.inference.connection import ModelConnection, priority
from voicelab.inference.dialects.shapes import ModelList
from voicelab.inference.faults import ModelFault, Refused, Unreachable
from voicelab.inference.metering import Meter, unmetered
from voicelab.inference.servers import Endpoint

PROBE_TIMEOUT_S = 3.0
CHARS_A_TOKEN = 4


@dataclass
class _Reply:
    """What one request has brought so far."""

    has_begun: bool = False
    written_chars: int = 0
    thought_chars: int = 0
    calls_tools: bool = False
    finish_reason: str | None = None
    usage: TokenCounts | None = None

    def take(self, chunk: StreamChunk) -> None:
        self.has_begun, self.usage = True, chunk.usage or self.usage
        for choice in chunk.choices or ():
            self.written_chars += len(choice.delta.content or "")
            self.thought_chars += len(choice.delta.thought)
            self.calls_tools = self.calls_tools or bool(choice.delta.tool_calls)
            self.finish_reason = choice.finish_reason or self.finish_reason

    @property
    def only_thought(self) -> bool:
        return self.finish_reason == "length" and not (self.written_chars or self.calls_tools)

    def counts(self, sent: dict[str, Any]) -> dict[str, int]:
        """Servers count at the end of a stream, so one that was closed early is estimated from its length."""
        usage = self.usage or TokenCounts(
            prompt_tokens=len(json.dumps([sent["messages"], sent.get("tools")], ensure_ascii=False)) // CHARS_A_TOKEN,
            completion_tokens=(self.written_chars + self.thought_chars) // CHARS_A_TOKEN,
        )
        cached = usage.prompt_tokens_details.cached_tokens if usage.prompt_tokens_details else 0
        return {
            "input_text_tokens": usage.prompt_tokens,
            "cached_text_tokens": cached or 0,
            "output_text_tokens": usage.completion_tokens,
        }


class ChatModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._http = ModelConnection(endpoint.base_url, endpoint.api_key, "chat")
        self._abilities: dict[str, Abilities] = {}
        # Hosted APIs refuse fields that they do not know.
        self._is_llama = endpoint.dialect == "llama_server"
        self._reports_progress = self._is_llama or endpoint.is_built_in
        self.quirks: dict[str, Quirks] = defaultdict(lambda: Quirks(endpoint))
        self.meter: Meter = unmetered

    async def abilities(self, model: str) -> Abilities:
        if model not in self._abilities:
            try:
                self._abilities[model] = await self._ask_abilities(model)
            except ModelFault as fault:
                if isinstance(fault, Unreachable) and fault.status is None:
                    # Not remembered; the request that follows reports the fault.
                    return Abilities()
                self._abilities[model] = Abilities()
        return self._abilities[model]

    def learn(self, model: str, **abilities: bool) -> None:
        self._abilities[model] = self._abilities.get(model, Abilities()).model_copy(update=abilities)

    async def stream(
        self, body: dict[str, Any], max_tokens: int | None, *, may_think: bool = False, urgent: bool = True
    ) -> AsyncGenerator[StreamChunk]:
        """Closing the generator closes the connection, which stops the model.

        Unless it `may_think`, `max_tokens` is for the reply's words, and a model is kept from spending it on thought.
        """
        body = {**body, "stream": True, "stream_options": {"include_usage": True}}
        if not self.endpoint.is_built_in:
            body["messages"] = in_alternation(body["messages"])
        if self._reports_progress:
            body["return_progress"] = True
        quirks = self.quirks[body["model"]]
        # A prefill asks for one token, and wants no words.
        wants_words = not (may_think or max_tokens == 1 or self.endpoint.is_built_in)
        while True:
            sent, reply = quirks.worded(body, max_tokens, may_think=may_think), _Reply()
            most_chars = (
                CHARS_A_TOKEN * max_tokens if max_tokens and wants_words and quirks.needs_room_to_think else None
            )
            asks_again = False
            try:
                async with aclosing(self._request(sent, reply, urgent)) as chunks:
                    async for chunk in chunks:
                        asks_again = asks_again or (
                            wants_words and reply.only_thought and quirks.learn_that_it_thinks()
                        )
                        if not asks_again:
                            yield chunk
                        if most_chars and reply.written_chars > most_chars and not reply.finish_reason:
                            yield StreamChunk(choices=[Choice(finish_reason="length")])
                            return
            except Refused as refusal:
                if reply.has_begun or not quirks.learn_from(refusal, sent, may_think=may_think):
                    raise
            else:
                if not asks_again:
                    return

    async def answer(self, body: dict[str, Any], max_tokens: int, *, urgent: bool = True) -> str:
        """The whole text of one reply."""
        chunks = self.stream(body, max_tokens, urgent=urgent)
        text = "".join([choice.delta.content or "" async for chunk in chunks for choice in chunk.choices or ()])
        return text.replace("\x00", "").strip()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _request(self, sent: dict[str, Any], reply: _Reply, urgent: bool) -> AsyncGenerator[StreamChunk]:
        chunks = self._http.events("/chat/completions", StreamChunk, json=sent, headers=priority(not urgent))
        is_charged = True
        try:
            async with aclosing(chunks):
                async for chunk in chunks:
                    reply.take(chunk)
                    yield chunk
        except ModelFault:
            is_charged = reply.has_begun
            raise
        finally:
            # The built-in server's prefills and abandoned guesses cost nothing, and would swamp its counts.
            if is_charged and (not self.endpoint.is_built_in or (reply.usage and sent.get("max_tokens") != 1)):
                self.meter(reply.counts(sent))
        if not reply.finish_reason:
            raise Refused(
                "The chat server stopped before the end of its reply. Check its log, and its address under "
                "Model servers.",
                cause="the server stopped before the end of its reply",
            )

    async def _ask_abilities(self, model: str) -> Abilities:
        if self._is_llama:
            with suppress(Refused):
                url = f"{self.endpoint.base_url.removesuffix('/v1')}/props"
                props = await self._http.get(url, LlamaProps, params={"model": model}, timeout=PROBE_TIMEOUT_S)
                return Abilities(tools=props.tools, images=props.images)
        listed = (await self._http.get("/models", ModelList, timeout=PROBE_TIMEOUT_S)).data or []
        said = next((entry.capabilities for entry in listed if entry.id == model), None)
        if isinstance(said, list):
            return Abilities(**{name: name in said for name in Abilities.model_fields})
        flags = said if isinstance(said, dict) else {}
        return Abilities(**{name: flag for name in Abilities.model_fields if isinstance(flag := flags.get(name), bool)})
