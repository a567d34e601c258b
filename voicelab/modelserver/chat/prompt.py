from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from voicelab.modelserver.chat.prefix_cache import Tokens

DEFAULT_INSTRUCTIONS = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"


class ChatFormat:
    """SmolLM2's ChatML, built from tokens so that no message can spell a marker and pose as another role."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.encode_special_tokens = True
        markers = {token.content: index for index, token in self.tokenizer.get_added_tokens_decoder().items()}
        self.message_start: int = markers["<|im_start|>"]
        self.message_end: int = markers["<|im_end|>"]
        self.endings = {self.message_start, self.message_end, markers["<|endoftext|>"]}
        # Instructions and history come again with every turn.
        self._encode = lru_cache(maxsize=256)(self._encode_afresh)

    def tokens(self, messages: Sequence[tuple[str, str]]) -> Tokens:
        """The prompt for the assistant's next message, given (role, text) pairs."""
        if messages[0][0] != "system":
            messages = [("system", DEFAULT_INSTRUCTIONS), *messages]
        tokens = []
        for role, text in messages:
            tokens += [self.message_start, *self._encode(f"{role}\n{text}"), self.message_end, *self._encode("\n")]
        return np.array([*tokens, self.message_start, *self._encode("assistant\n")], np.int32)

    def _encode_afresh(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)
