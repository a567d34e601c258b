"""From logits to tokens, and from tokens to text that ends before a stop sequence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Sampling:
    # What SmolLM2's makers suggest; at OpenAI's default of 1 so small a model rambles.
    temperature: float = 0.2
    top_p: float = 1.0
    top_k: int = 40
    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    seed: int | None = None


class Sampler:
    def __init__(self, settings: Sampling) -> None:
        self._settings = settings
        self._random = np.random.default_rng(None if settings.seed is None else settings.seed % 2**64)
        self._counts: Counter[int] = Counter()

    def choose(self, logits: NDArray[np.float32]) -> int:
        settings = self._settings
        if settings.frequency_penalty or settings.presence_penalty:
            logits = logits.copy()
            for token, count in self._counts.items():
                logits[token] -= settings.presence_penalty + count * settings.frequency_penalty
        token = self._draw(logits) if settings.temperature > 1e-4 else int(logits.argmax())
        self._counts[token] += 1
        return token

    def _draw(self, logits: NDArray[np.float32]) -> int:
        count = min(self._settings.top_k or len(logits), len(logits))
        candidates = np.argpartition(logits, -count)[-count:]
        candidates = candidates[np.argsort(-logits[candidates])]
        cumulative = np.cumsum(np.exp((logits[candidates] - logits[candidates[0]]) / self._settings.temperature))
        nucleus = cumulative[np.searchsorted(cumulative, self._settings.top_p * cumulative[-1])]
        return int(candidates[np.searchsorted(cumulative, self._random.random() * nucleus)])


class StopFilter:
    """Passes text on, holding back only what may yet become a stop sequence."""

    def __init__(self, stops: Sequence[str]) -> None:
        self._stops = [stop for stop in stops if stop]
        self.held = ""
        self.stopped = False

    def feed(self, piece: str) -> str:
        text = self.held + piece
        if found := [text.index(stop) for stop in self._stops if stop in text]:
            self.held, self.stopped = "", True
            return text[: min(found)]
        open_ends = (index for index in range(len(text)) if any(stop.startswith(text[index:]) for stop in self._stops))
        safe = next(open_ends, len(text))
        self.held = text[safe:]
        return text[:safe]
