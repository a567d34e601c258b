"""Embedding and reranking.

Each text is a run of its own, one run a core. Nothing is spent on padding or on keeping threads in step, and a
result never depends on what else was in the request.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from voicelab.modelserver.runtime import THREADS, Steps, Ticket, open_session

T = TypeVar("T")
TEXTS_PER_STEP = 10 * THREADS
EMBEDDING_TOKENS = 256
RERANK_TOKENS = 512
READ_CHARACTERS = 10 * RERANK_TOKENS
_cores = ThreadPoolExecutor(THREADS, "encoder")


@dataclass(frozen=True)
class Encoded(Generic[T]):
    value: T
    tokens: int


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = _truncating_tokenizer(folder, EMBEDDING_TOKENS)
        self._session = open_session(folder / "model_quantized.onnx", threads=1)
        self.dimensions: int = self._session.get_outputs()[0].shape[-1]

    def embed(self, texts: Sequence[str], ticket: Ticket) -> Steps[list[Encoded[NDArray[np.float32]]]]:
        """Unit vectors, in the order of `texts`."""
        return _across_cores(self._embed_one, texts, ticket)

    def _embed_one(self, options: onnxruntime.RunOptions, text: str) -> Encoded[NDArray[np.float32]]:
        encoding = self._tokenizer.encode(_opening(text))
        inputs = _inputs(encoding, np.int64) | {"attention_mask": np.ones((1, len(encoding)), np.int64)}
        mean = self._session.run(None, inputs, options)[0][0].mean(axis=0)
        return Encoded(mean / np.linalg.norm(mean), len(encoding))


class Reranker:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = _truncating_tokenizer(folder, RERANK_TOKENS)
        self._session = open_session(folder / "model.onnx", threads=1)

    def score(self, query: str, documents: Sequence[str], ticket: Ticket) -> Steps[list[Encoded[float]]]:
        """Relevance from 0 to 1, in the order of `documents`."""
        return _across_cores(partial(self._score_one, query), documents, ticket)

    def _score_one(self, query: str, options: onnxruntime.RunOptions, document: str) -> Encoded[float]:
        encoding = self._tokenizer.encode(_opening(query), _opening(document))
        logit = self._session.run(None, _inputs(encoding, np.int32), options)[0].item()
        return Encoded(float(1 / (1 + np.exp(-logit))), len(encoding))


def _truncating_tokenizer(folder: Path, max_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def _opening(text: str) -> str:
    """More than any model reads. The tokenizer would work through the rest too, pairing every overflow of a pair."""
    return " ".join(text.split())[:READ_CHARACTERS]


def _inputs(encoding: Encoding, dtype: type[np.integer]) -> dict[str, NDArray[np.integer]]:
    return {"input_ids": np.array([encoding.ids], dtype), "token_type_ids": np.array([encoding.type_ids], dtype)}


def _across_cores(
    run: Callable[[onnxruntime.RunOptions, str], T], texts: Sequence[str], ticket: Ticket
) -> Steps[list[T]]:
    def attempt(text: str) -> T | None:
        return None if ticket.interrupted else ticket.attempt(lambda options: run(options, text))

    for start in range(0, len(texts), TEXTS_PER_STEP):
        group = texts[start : start + TEXTS_PER_STEP]
        done: dict[str, T] = {}
        # Longest first, so that the cores finish together.
        while missing := sorted(set(group) - done.keys(), key=len, reverse=True):
            results = list(_cores.map(attempt, missing))
            done |= {text: result for text, result in zip(missing, results, strict=True) if result is not None}
            if ticket.interrupted:
                yield None
        yield [done[text] for text in group]
