"""Multiple choice by Flan-T5. It writes nothing: the chance of each option's letter is read from its first step."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from voicelab.modelserver.runtime import THREADS, Steps

LETTERS = ascii_uppercase
# The length that the model was trained on.
MOST_TOKENS = 512


class Chooser:
    def __init__(self, folder: Path) -> None:
        self._model = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=THREADS)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._letter_ids = [self._tokenizer.encode(letter).ids[0] for letter in LETTERS]

    def log_chances(self, question: str, options: Sequence[str]) -> Steps[list[float]]:
        listed = " ".join(f"({letter}) {option}" for letter, option in zip(LETTERS, options, strict=False))
        tokens = self._tokenizer.encode(f"{question} Options: {listed} Answer:").tokens
        (result,) = self._model.translate_batch([tokens], beam_size=1, max_decoding_length=1, return_logits_vocab=True)
        logits = np.array(result.logits[0][0])[self._letter_ids[: len(options)]]
        yield (logits - np.logaddexp.reduce(logits)).tolist()
