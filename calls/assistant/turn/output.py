"""What the model has sent during one turn, over all of its requests: words, tool calls and token counts."""

import time
from collections.abc import AsyncIterable, Callable

from calls.assistant.stages import Stage
from calls.assistant.turn.fences import FenceFilter
from calls.assistant.turn.marks import Marks
from voicelab.inference.chunks import Delta, Message, StreamChunk

# A warm turn's own words and facts can outweigh short instructions, but seldom come to this many tokens.
COLD_TOKENS = 200


class ModelOutput:
    def __init__(self, marks: Marks, on_text: Callable[[str], object]) -> None:
        self.text = ""
        # Zero until the server reports, which it does at the end of a stream.
        self.input_tokens = self.output_tokens = 0
        self.first_token_s: float | None = None
        self.cached_share: float | None = None
        # The model said that it had to read most of the prompt afresh.
        self.cold = False
        # Of the latest request.
        self.truncated = False
        self._marks, self._on_text = marks, on_text

    async def read(self, chunks: AsyncIterable[StreamChunk], fences: FenceFilter | None) -> list[Message]:
        """Reads one answer, and returns the tool calls in it."""
        calls: dict[int, Message] = {}
        self.truncated = False
        async for chunk in chunks:
            self._count_tokens(chunk)
            if chunk.choices:
                choice = chunk.choices[0]
                if fences:
                    choice.delta.content = fences.passed(choice.delta.content or "", last=bool(choice.finish_reason))
                self._take(choice.delta, calls)
                self.truncated = choice.finish_reason == "length" or self.truncated
            if fences and fences.ended:
                break
        return list(calls.values())

    def say(self, text: str) -> None:
        """A reply that no model wrote."""
        self.text = text
        self._on_text(text)
        self._marks.count(Stage.WRITING, len(text))

    def _take(self, delta: Delta, calls: dict[int, Message]) -> None:
        thought = delta.thought
        if self.first_token_s is None and (thought or delta.content or delta.tool_calls):
            self.first_token_s = round(time.monotonic() - self._marks.entered[Stage.MODEL], 4)
        if thought:
            self._marks.count(Stage.THINKING, len(thought))
        if text := self._spaced(delta.content or ""):
            self.text += text
            self._on_text(text)
            self._marks.count(Stage.WRITING, len(text))
        for piece in delta.tool_calls or ():
            piece.add_to(calls)

    def _spaced(self, text: str) -> str:
        """No space opens a reply, and one parts the words before a tool from those after it."""
        if not self.text:
            return text.lstrip()
        resumes = self._marks.stage is not Stage.WRITING
        return f" {text}" if resumes and text[:1].strip() and self.text[-1].strip() else text

    def _count_tokens(self, chunk: StreamChunk) -> None:
        cached = total = None
        if progress := chunk.prompt_progress:
            self._marks.prompt_read(progress)
            cached, total = progress.cache, progress.total
        if usage := chunk.usage:
            self.input_tokens += usage.prompt_tokens
            self.output_tokens += usage.completion_tokens
            total = usage.prompt_tokens
            if usage.prompt_tokens_details:
                cached = usage.prompt_tokens_details.cached_tokens
            elif chunk.timings:
                cached = chunk.timings.cache_n
        if self.cached_share is None and cached is not None and total:
            self.cached_share = round(cached / total, 3)
            self.cold = total - cached > max(cached, COLD_TOKENS)
