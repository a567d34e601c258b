"""The conversation as the model is shown it: the caller's words, and only what they heard of the agent's."""

from collections.abc import Iterable

from voicelab.inference.chunks import Message

SHORTEST_FRAGMENT_WORDS = 6


class CallHistory:
    def __init__(self, *, hides_fragments: bool) -> None:
        """A very small model takes a reply that was cut off after a word or two for the style to imitate."""
        self._hides_fragments = hides_fragments
        self._messages: list[Message] = []
        self._fragments: set[int] = set()

    @property
    def messages(self) -> list[Message]:
        return [message for index, message in enumerate(self._messages) if index not in self._fragments]

    @property
    def agent_last_said(self) -> str:
        last = self._messages[-1] if self._messages else {}
        return str(last.get("content") or "") if last.get("role") == "assistant" else ""

    def before_last_turn(self) -> tuple["CallHistory", str]:
        """As it stood before the caller's last turn, and that turn's words. A turn that ran a tool is never undone."""
        index = len(self._messages) - 1 - bool(self.agent_last_said)
        if index < 0 or self._messages[index]["role"] != "user":
            return self, ""
        earlier = CallHistory(hides_fragments=self._hides_fragments)
        earlier._messages, earlier._fragments = self._messages[:index], {i for i in self._fragments if i < index}
        return earlier, self._messages[index]["content"]

    def caller_said(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    def tools_ran(self, exchange: Iterable[Message]) -> None:
        self._messages += exchange

    def voice_said(self, text: str, *, cut_off: bool) -> None:
        if not text:
            return
        # A reply that was picked up again is one reply, and some chat templates refuse two in a row.
        if self._messages and self._messages[-1]["role"] == "assistant":
            text = f"{self._messages.pop()['content']} {text}"
            self._fragments.discard(len(self._messages))
        if cut_off and self._hides_fragments and len(text.split()) < SHORTEST_FRAGMENT_WORDS:
            self._fragments.add(len(self._messages))
        self._messages.append({"role": "assistant", "content": text})
