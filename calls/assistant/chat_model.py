"""A chat model behind `/chat/completions`: what it can do, and its stream."""

from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import httpx2
import openai

from calls.assistant.chunks import Abilities, StreamChunk
from calls.assistant.connections import Connections, post, reporting_faults
from calls.assistant.errors import ModelServerError
from voicelab.inference.servers import Endpoint

PROBE_TIMEOUT_S = 3.0


class ChatModel:
    def __init__(self, endpoint: Endpoint, connections: Connections) -> None:
        self.endpoint = endpoint
        self._client = connections.to(endpoint)
        self._abilities: dict[str, Abilities] = {}
        # Hosted APIs refuse fields that they do not know.
        self._is_llama = endpoint.dialect == "llama_server"
        self._reports_progress = self._is_llama or endpoint.is_built_in
        is_openai = httpx2.URL(endpoint.base_url).host == "api.openai.com"
        self._limit_field = "max_completion_tokens" if is_openai else "max_tokens"

    async def abilities(self, model: str) -> Abilities:
        if model not in self._abilities:
            try:
                self._abilities[model] = await self._ask_abilities(model)
            except openai.APIConnectionError:
                # Not remembered; the request that follows reports the fault.
                return Abilities()
            except (openai.APIError, ValueError, LookupError, TypeError, AttributeError):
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
        # RFC 9218's lowest urgency, with which the built-in server lets every turn go first.
        options = {} if urgent else {"headers": {"Priority": "u=7"}}
        finished = False
        with reporting_faults("chat", self.endpoint):
            chunks = await post(
                self._client,
                "/chat/completions",
                cast_to=object,
                body=body,
                options=options,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            async with chunks:
                async for raw in chunks:
                    chunk = StreamChunk.model_validate(raw)
                    finished = finished or any(choice.finish_reason for choice in chunk.choices or ())
                    yield chunk
        if not finished:
            raise ModelServerError(
                "The chat server stopped before the end of its reply. Check its log, and its address under "
                "Model servers."
            )

    async def _ask_abilities(self, model: str) -> Abilities:
        if self._is_llama:
            with suppress(openai.APIStatusError):
                props = await self._get(self.endpoint.base_url.rstrip("/").removesuffix("/v1") + "/props", model=model)
                return Abilities(
                    tools=props.get("chat_template_caps", {}).get("supports_tool_calls"),
                    images=props.get("modalities", {}).get("vision"),
                )
        listed = {entry["id"]: entry for entry in (await self._get("/models"))["data"]}
        said = listed[model]["capabilities"]
        if isinstance(said, dict):
            return Abilities(**{name: said.get(name) for name in Abilities.model_fields})
        return Abilities(**{name: name in said for name in Abilities.model_fields})

    async def _get(self, path: str, **params: str) -> Any:
        response = await self._client.get(
            path, cast_to=httpx2.Response, options={"params": params, "timeout": PROBE_TIMEOUT_S}
        )
        return response.json()
