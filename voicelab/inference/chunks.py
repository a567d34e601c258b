"""The parts of a chat server's answers that a turn reads."""

from typing import Any

from pydantic import AliasPath, BaseModel, ConfigDict, Field, JsonValue

from voicelab.frozen import Frozen

Message = dict[str, Any]


class Abilities(Frozen):
    """None where the server does not say: the feature is then tried, and dropped if the server refuses it."""

    tools: bool | None = None
    images: bool | None = None
    thinking: bool | None = None


class LlamaProps(BaseModel):
    tools: bool | None = Field(None, validation_alias=AliasPath("chat_template_caps", "supports_tool_calls"))
    images: bool | None = Field(None, validation_alias=AliasPath("modalities", "vision"))


class PromptProgress(Frozen):
    """How much of the prompt the model has read, in tokens."""

    # It is read straight from model servers, which may say more.
    model_config = ConfigDict(extra="ignore")

    total: int = 0
    cache: int = 0
    processed: int = 0
    time_ms: float = 0


class FunctionPiece(BaseModel):
    name: str | None = None
    arguments: str | None = None


class ToolPiece(BaseModel):
    # Gemini gives none.
    index: int | None = None
    id: str | None = None
    function: FunctionPiece = Field(default_factory=FunctionPiece)
    # Holds Gemini's thought signature, without which it refuses the tool's result.
    extra_content: JsonValue = None

    def add_to(self, calls: dict[int, Message]) -> None:
        """Without an index, a piece that names a function begins a call, and any other goes on with the last."""
        index = self.index
        if index is None:
            index = max(calls, default=-1) + 1 if self.function.name else max(calls, default=0)
        blank = {"id": f"call_{index}", "type": "function", "function": {"name": "", "arguments": ""}}
        call: Message = calls.setdefault(index, blank)
        call["id"] = self.id or call["id"]
        call["function"]["name"] = self.function.name or call["function"]["name"]
        call["function"]["arguments"] += self.function.arguments or ""
        if self.extra_content:
            call["extra_content"] = self.extra_content


class Delta(BaseModel):
    content: str | None = None
    # llama-server uses the first name; vLLM and Ollama the second.
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[ToolPiece] | None = None

    @property
    def thought(self) -> str:
        return self.reasoning_content or self.reasoning or ""


class Choice(BaseModel):
    delta: Delta = Field(default_factory=Delta)
    finish_reason: str | None = None


class PromptDetails(BaseModel):
    cached_tokens: int | None = None


class TokenCounts(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompt_tokens_details: PromptDetails | None = None


class Timings(BaseModel):
    cache_n: int | None = None


class StreamChunk(BaseModel):
    choices: list[Choice] | None = None
    usage: TokenCounts | None = None
    timings: Timings | None = None
    prompt_progress: PromptProgress | None = None
