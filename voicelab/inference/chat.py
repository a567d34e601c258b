"""A chat model behind `/chat/completions`: what it can do, and its stream."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any
from urllib.parse import urlsplit

from voicelab.inference.chunks import Abilities, LlamaProps, StreamChunk
from voicelab.inference.connection import ModelConnection, priority
from voicelab.inference.dialects.shapes import ModelList
from voicelab.inference.faults import ModelFault, Refused, Unreachable
from voicelab.inference.servers import Endpoint

PROBE_TIMEOUT_S = 3.0


class ChatModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._http = ModelConnection(endpoint.base_url, endpoint.api_key, "chat")
        self._abilities: dict[str, Abilities] = {}
        # Hosted APIs refuse fields that they do not know.
        self._is_llama = endpoint.dialect == "llama_server"
        self._reports_progress = self._is_llama or endpoint.is_built_in
        is_openai = urlsplit(endpoint.base_url).hostname == "api.openai.com"
        self._limit_field = "max_completion_tokens" if is_openai else "max_tokens"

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
        self, body: dict[str, Any], max_tokens: int | None, *, urgent: bool = True
    ) -> AsyncGenerator[StreamChunk]:
        """Closing the generator closes the connection, which stops the model."""
        body = {**body, "stream": True, "stream_options": {"include_usage": True}}
        if max_tokens:
            body[self._limit_field] = max_tokens
        if self._reports_progress:
            body["return_progress"] = True
        finished = False
        chunks = self._http.events("/chat/completions", StreamChunk, json=body, headers=priority(not urgent))
        async with aclosing(chunks):
            async for chunk in chunks:
                finished = finished or any(choice.finish_reason for choice in chunk.choices or ())
                yield chunk
        if not finished:
            raise Refused(
                "The chat server stopped before the end of its reply. Check its log, and its address under "
                "Model servers.",
                cause="the server stopped before the end of its reply",
            )

    async def answer(self, body: dict[str, Any], max_tokens: int, *, urgent: bool = True) -> str:
        """The whole text of one reply."""
        chunks = self.stream(body, max_tokens, urgent=urgent)
        text = "".join([choice.delta.content or "" async for chunk in chunks for choice in chunk.choices or ()])
        return text.replace("\x00", "").strip()

    async def aclose(self) -> None:
        await self._http.aclose()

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
