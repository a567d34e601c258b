from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from calls.scenarios.script import Answer


class Move(StrEnum):
    ANSWER = "answer"
    REPEAT = "repeat"
    CONFIRM = "confirm"
    CORRECT = "correct"
    ASK_AGAIN = "ask_again"
    DECLINE = "decline"
    PROMPT = "prompt"
    HANG_UP = "hang_up"


@dataclass(frozen=True)
class CallerReply:
    move: Move
    # Each is synthesised alone, so that most are ready before the call.
    sentences: tuple[str, ...] = ()
    answers: tuple[Answer, ...] = ()
    # How long the agent must have been quiet, where it may have more to say.
    patience_s: float = 0
    # From 0 to about 1. A doubtful turn is heard again.
    sureness: float = 1
    heard: str = ""

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


class Chooser(Protocol):
    """Keeps nothing of the call, because a reply is dropped if the agent turns out not to have finished."""

    async def prepare(self) -> Sequence[str]:
        """Gives the sentences that it is likely to say."""

    async def reply(self, heard: str, earlier: Sequence[CallerReply]) -> CallerReply: ...

    async def aclose(self) -> None: ...
