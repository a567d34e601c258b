"""Keys and values of recent conversations, found by their tokens.

A slot's state is right for exactly the tokens that it lists. A request looks its slot up again before every step,
so any request may carry on where another has got to, as a reply does with a prefill that is still running.
"""

import math
import mmap

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from voicelab.modelserver.runtime import Ticket

Tokens = NDArray[np.int32]
Logits = NDArray[np.float32]
MAX_SLOTS = 8


class Slot:
    def __init__(self, shape: tuple[int, int, int, int]) -> None:
        """`shape` is (tensors, heads, context, head width). Pages take up memory only once they are written."""
        pages = mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY)
        if hasattr(mmap, "MADV_NOHUGEPAGE"):
            pages.madvise(mmap.MADV_NOHUGEPAGE)
        self.state = np.frombuffer(pages, np.float32).reshape(shape)
        self.tokens: Tokens = np.zeros(0, np.int32)
        self.written = 0
        self.user: Ticket | None = None
        # The runner's view of `state`, made once.
        self.binding: onnxruntime.IOBinding | None = None
        # By prompt length. Rounding depends on how a prompt was chunked, so a repeat must not compute them again.
        self.prompt_logits: dict[int, Logits] = {}

    @property
    def in_use(self) -> bool:
        return self.user is not None and not self.user.finished

    def usable_length(self, tokens: Tokens) -> int:
        """How many of `tokens` need not be read again. The last must be, unless its logits were kept."""
        if len(tokens) not in self.prompt_logits:
            tokens = tokens[:-1]
        length = min(len(tokens), len(self.tokens))
        differences = np.flatnonzero(self.tokens[:length] != tokens[:length])
        return int(differences[0]) if differences.size else length

    def extend(self, tokens: Tokens) -> None:
        self.tokens = np.append(self.tokens, tokens)
        self.written = max(self.written, len(self.tokens))

    def become_start_of(self, source: "Slot", length: int) -> None:
        if source is not self:
            self.state[:, :, :length] = source.state[:, :, :length]
        self.tokens = source.tokens[:length]
        self.prompt_logits = {end: logits for end, logits in source.prompt_logits.items() if end <= length}
        self.written = max(self.written, length)


class PrefixCache:
    def __init__(self, shape: tuple[int, int, int, int], budget_bytes: int, message_start: int) -> None:
        self._shape = shape
        self._budget_tokens = budget_bytes // (4 * math.prod(shape) // shape[2])
        self._message_start = message_start
        # Least recently used first.
        self.slots: list[Slot] = []

    def slot_for(self, tokens: Tokens, ticket: Ticket) -> Slot:
        """A slot that holds as many of `tokens` as are usable, and nothing after them."""
        best = max(self.slots, key=lambda slot: (slot.usable_length(tokens), slot.user is ticket), default=None)
        shared = best.usable_length(tokens) if best else 0
        if best and self._may_cut(best, shared, ticket):
            slot = best
            self.slots.remove(slot)
        else:
            slot = Slot(self._shape)
        for other in self.slots:
            if other.user is ticket:
                other.user = None
        self._make_room(max(len(tokens), slot.written))
        if best:
            slot.become_start_of(best, shared)
        slot.user = ticket
        self.slots.append(slot)
        return slot

    def _may_cut(self, slot: Slot, length: int, ticket: Ticket) -> bool:
        lost = slot.tokens[length:]
        if not lost.size:
            return True
        if slot.in_use and slot.user is not ticket:
            return False
        # A turn that was retried or reworded loses one exchange. Anything more belongs to another conversation.
        return len(lost) <= length and lost.tolist().count(self._message_start) <= 2

    def _make_room(self, needed_tokens: int) -> None:
        for slot in [slot for slot in self.slots if not slot.in_use]:
            held = sum(slot.written for slot in self.slots)
            if held + needed_tokens <= self._budget_tokens and len(self.slots) < MAX_SLOTS:
                return
            self.slots.remove(slot)
