"""Fitting text into a number of characters, by whole sentences. Pure."""

import re
from collections.abc import Sequence

from voicelab.frozen import Frozen

_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Rs", "vs", "approx", r"e\.g", r"i\.e")
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word})" for word in _ABBREVIATIONS)
# A stop after an initial or a list's number ends no sentence. Chinese and Japanese put no space after theirs.
_SENTENCE_END = re.compile(
    rf"""(?:(?=\.){_NOT_ABBREVIATED}(?<!\b[A-Z])(?<!^\d)\.|[!?…।॥؟۔])["'”’)]{{0,2}}(?=\s)|[。！？]|(?=\n)""",
    re.MULTILINE,
)
# Data must not be able to close its fence, or to pass for a chat template's control token.
_DEFUSE = str.maketrans({"<": "‹", ">": "›", "\x00": " "})
_DROPPED_SAMPLE_CHARS = 1000


class Block(Frozen):
    """One part of the instructions. `text`, fence included, is never longer than `budget`."""

    name: str
    text: str
    chars: int
    budget: int | None
    dropped_chars: int
    # The beginning of what was dropped.
    dropped: str


def block(name: str, text: str, budget: int | None = None, dropped: str = "") -> Block:
    return Block(
        name=name,
        text=text,
        chars=len(text),
        budget=budget,
        dropped_chars=len(dropped),
        dropped=dropped[:_DROPPED_SAMPLE_CHARS],
    )


def cut(text: str, budget: int) -> tuple[str, str]:
    """Split text into the sentences that fit and the rest. Half a sentence can say the opposite, so none is kept."""
    text = text.strip()
    if len(text) <= budget:
        return text, ""
    ends = (match.end() for match in _SENTENCE_END.finditer(text, 0, max(budget, 0) + 1))
    end = max((end for end in ends if end <= budget), default=0)
    return text[:end].rstrip(), text[end:].lstrip()


def prose_block(name: str, text: str, budget: int) -> Block:
    kept, dropped = cut(text, budget)
    return block(name, kept, budget, dropped)


def fenced_block(name: str, tag: str, items: Sequence[str], budget: int, max_items: int | None = None) -> Block:
    """Outside text as data: one item a line between tags. Earlier items have first call on the budget."""
    opening, closing = f"<{tag}>", f"</{tag}>"
    room = budget - len(opening) - len(closing) - 1
    kept: list[str] = []
    dropped: list[str] = []
    for item in items:
        line = " ".join(item.translate(_DEFUSE).split())
        fitting, rest = ("", line) if len(kept) == max_items else cut(line, room - 1)
        if fitting:
            kept.append(fitting)
            room -= len(fitting) + 1
        if rest:
            dropped.append(rest)
    return block(name, "\n".join([opening, *kept, closing]) if kept else "", budget, "\n".join(dropped))
