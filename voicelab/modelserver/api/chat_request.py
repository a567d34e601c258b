"""The body of a chat request, and what of it the built-in models cannot do."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from voicelab.modelserver.api.common import Body, Name, as_list
from voicelab.modelserver.chat.sampling import Sampling
from voicelab.modelserver.errors import RequestRefused

MAX_MESSAGES = 1000
MAX_PROMPT_CHARACTERS = 100_000
Stop = Annotated[str, Field(max_length=200)]


class Part(Body):
    type: Name
    text: str = ""


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class ChatMessage(Body):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[list[Part] | None, BeforeValidator(_as_parts)] = None
    tool_calls: list[Any] | None = None


class StreamOptions(Body):
    include_usage: bool | None = None


class ResponseFormat(Body):
    type: Name


class CompletionRequest(Body):
    model: Name
    messages: list[ChatMessage] = Field(min_length=1, max_length=MAX_MESSAGES)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stop: Annotated[Annotated[list[Stop], Field(max_length=16)] | None, BeforeValidator(as_list)] = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    top_k: int | None = Field(None, ge=0)
    frequency_penalty: float | None = Field(None, ge=-2, le=2)
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    seed: int | None = None
    # llama-server's extensions.
    return_progress: bool = False
    timings_per_token: bool = False
    # Declared only to be refused.
    tools: list[Any] | None = None
    functions: list[Any] | None = None
    tool_choice: Any = None
    reasoning_effort: str | None = None
    response_format: ResponseFormat | None = None
    n: int | None = None
    logprobs: bool | None = None
    logit_bias: dict[str, float] | None = None
    modalities: list[str] | None = None

    def refuse_unsupported(self) -> None:
        """Ignoring any of these would give an answer that looks as if it had been honoured."""
        used_tools = any(message.tool_calls or message.role in ("tool", "function") for message in self.messages)
        offers_tools = (self.tools or self.functions) and self.tool_choice != "none"
        has_media = any(part.type != "text" for message in self.messages for part in message.content or ())
        structured = self.response_format and self.response_format.type != "text"
        for asked, param, ability in (
            (offers_tools or used_tools, "tools", "tools"),
            (has_media, "messages", "images, audio or files"),
            (self.reasoning_effort not in (None, "none"), "reasoning_effort", "thinking"),
            (structured, "response_format", "structured output"),
            (self.n not in (None, 1), "n", "more than one choice"),
            (self.logprobs, "logprobs", "log probabilities"),
            (self.logit_bias, "logit_bias", "logit bias"),
            (self.modalities not in (None, ["text"]), "modalities", "output other than text"),
        ):
            if asked:
                raise RequestRefused(
                    f"{self.model} does not support {ability}.", code="unsupported_parameter", param=param
                )

    def conversation(self) -> list[tuple[str, str]]:
        return [
            (
                "system" if message.role == "developer" else message.role,
                "\n".join(part.text for part in message.content or ()),
            )
            for message in self.messages
        ]

    def sampling(self) -> Sampling:
        chosen = {"temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty", "seed"}
        return Sampling(**self.model_dump(include=chosen, exclude_none=True))
