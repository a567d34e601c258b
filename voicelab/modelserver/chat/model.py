"""The chat model: prefill in chunks, then one token a step."""

import json
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import onnxruntime
from tokenizers.decoders import DecodeStream

from voicelab.modelserver.chat.prefix_cache import Logits, PrefixCache, Slot, Tokens
from voicelab.modelserver.chat.prompt import ChatFormat
from voicelab.modelserver.chat.sampling import Sampler, Sampling, StopFilter
from voicelab.modelserver.runtime import Steps, Ticket, open_session

PREFILL_CHUNK_TOKENS = 64
CACHE_BUDGET_BYTES = 450 * 2**20


@dataclass(frozen=True)
class PrefillProgress:
    """How much of the prompt has been read; the fields of llama-server's `prompt_progress`."""

    total: int
    cache: int
    processed: int
    time_ms: float


@dataclass(frozen=True)
class TextPiece:
    """New text, with the counts so far."""

    text: str
    prompt: PrefillProgress
    generated_tokens: int
    generation_ms: float
    finish_reason: Literal["stop", "length"] | None


class LocalChatModel:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.context_tokens: int = config["max_position_embeddings"]
        self.format = ChatFormat(folder)
        self._session = open_session(folder / "model.onnx")
        self._vocabulary_size = config["vocab_size"]
        head_width = config["hidden_size"] // config["num_attention_heads"]
        shape = (2 * config["num_hidden_layers"], config["num_key_value_heads"], self.context_tokens, head_width)
        self._cache = PrefixCache(shape, CACHE_BUDGET_BYTES, self.format.message_start)

    def reply(
        self, prompt: Tokens, max_tokens: int, sampling: Sampling, stops: Sequence[str], ticket: Ticket
    ) -> Steps[PrefillProgress | TextPiece]:
        logits, progress = yield from self.prefill(prompt, ticket)
        started = time.perf_counter()
        sampler, stop_filter, decoder = Sampler(sampling), StopFilter(stops), DecodeStream(skip_special_tokens=True)
        tokens = prompt
        while True:
            token = sampler.choose(logits)
            tokens = np.append(tokens, np.int32(token))
            count = len(tokens) - len(prompt)
            text = stop_filter.feed(decoder.step(self.format.tokenizer, token) or "")
            stopped = stop_filter.stopped or token in self.format.endings
            if stopped or count == max_tokens:
                text += stop_filter.held
                yield TextPiece(text, progress, count, _ms_since(started), "stop" if stopped else "length")
                return
            yield TextPiece(text, progress, count, _ms_since(started), None)
            while (following := self._advance(self._cache.slot_for(tokens, ticket), tokens, ticket)) is None:
                yield None
            logits = following

    def prefill(
        self, prompt: Tokens, ticket: Ticket
    ) -> Generator[PrefillProgress, None, tuple[Logits, PrefillProgress]]:
        """Read what the cache lacks of `prompt`. Whole chunks stay cached even if the request is abandoned."""
        started = time.perf_counter()
        cached = len(self._cache.slot_for(prompt, ticket).tokens)
        processed = cached
        while True:
            yield PrefillProgress(len(prompt), cached, processed, _ms_since(started))
            slot = self._cache.slot_for(prompt, ticket)
            logits = self._advance(slot, prompt, ticket)
            processed = len(slot.tokens)
            if logits is not None:
                slot.prompt_logits = {processed: logits}
                return logits, PrefillProgress(len(prompt), cached, processed, _ms_since(started))

    def _advance(self, slot: Slot, tokens: Tokens, ticket: Ticket) -> Logits | None:
        """Read the next chunk of `tokens`. Gives the logits that follow them once all are read."""
        chunk = tokens[len(slot.tokens) :][:PREFILL_CHUNK_TOKENS]
        if not chunk.size:
            return slot.prompt_logits[len(tokens)]
        logits = ticket.attempt(partial(self._run, slot, chunk))
        if logits is not None:
            slot.extend(chunk)
        return logits if len(slot.tokens) == len(tokens) else None

    def _run(self, slot: Slot, chunk: Tokens, options: onnxruntime.RunOptions) -> Logits:
        binding = slot.binding = slot.binding or self._bind(slot)
        length = len(slot.tokens) + len(chunk)
        inputs = {
            "tokens": chunk[None],
            "last_position": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
        }
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        logits = np.empty((1, 1, self._vocabulary_size), np.float32)
        binding.bind_output("logits", "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
        self._session.run_with_iobinding(binding, options)
        return logits.ravel()

    def _bind(self, slot: Slot) -> onnxruntime.IOBinding:
        """Past and present are the same memory, so a step writes only its own tokens."""
        binding = self._session.io_binding()
        for index, tensor in enumerate(slot.state):
            memory = ("cpu", 0, np.float32, (1, *tensor.shape), tensor.ctypes.data)
            binding.bind_input(f"past.{index}", *memory)
            binding.bind_output(f"present.{index}", *memory)
        return binding


def _ms_since(started: float) -> float:
    return round(1000 * (time.perf_counter() - started), 2)
