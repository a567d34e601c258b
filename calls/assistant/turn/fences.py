"""The built-in model sometimes copies the tags that fence its facts, and then rambles."""

import re

TAGS = tuple(f"<{slash}{name}>" for name in ("facts", "memory", "caller") for slash in ("", "/"))
ANY_TAG = re.compile("|".join(TAGS))


class FenceFilter:
    """Drops a tag that comes before any words, and ends the reply at one that comes after them."""

    def __init__(self) -> None:
        self.ended = False
        self._has_words = False
        self._held = ""

    def passed(self, text: str, *, last: bool = False) -> str:
        """What can be said so far. What may be the start of a tag waits for the next piece."""
        if self.ended:
            return ""
        text, self._held = self._held + text, ""
        while tag := ANY_TAG.search(text):
            if self._has_words or text[: tag.start()].strip():
                self.ended = True
                return text[: tag.start()]
            text = text[tag.end() :]
        before, bracket, after = text.rpartition("<")
        if bracket and not last and any(name.startswith(bracket + after) for name in TAGS):
            text, self._held = before, bracket + after
        self._has_words = self._has_words or bool(text.strip())
        return text
