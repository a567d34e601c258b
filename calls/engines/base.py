"""An engine answers the call: the cascade, a vendor's speech-to-speech model or someone else's agent."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from typing import Any, Protocol, Self

from calls.audio.playback import Piece
from calls.models import Call
from calls.record.events import Event
from calls.record.snapshot import Snapshot
from voicelab.audio.pcm import Audio


class CallFault(Exception):
    """Ends a call. The message is shown to the operator, so it names the cause and what to do."""


class Link(Protocol):
    """What an engine may do with its call."""

    @property
    def caller_is_waiting(self) -> bool:
        """Time spent ringing is heard as silence, so whatever can be done during the greeting should be."""

    @property
    def now_s(self) -> float:
        """The end of the latest frame, in seconds from the start of the recording."""

    @property
    def played(self) -> Audio:
        """What the caller heard of the agent during the latest frame."""

    async def sleep(self, duration_s: float) -> None:
        """Wait on the call's clock."""

    def play(self, audio: Audio) -> Piece: ...

    def clear(self) -> None: ...

    def note(self, event: Event) -> None: ...

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` until the call ends. If it raises, the call fails."""

    def hang_up(self, reason: str = "") -> None:
        """End the call at once, from the agent's side."""


class Engine(ABC):
    """Built outside the event loop, where it may read the database; after that it must never block."""

    @classmethod
    @abstractmethod
    def build(cls, call: Call, snapshot: Snapshot) -> Self:
        """The snapshot gives every setting; `call` only says whose credentials and knowledge to use."""

    @abstractmethod
    async def ring(self, link: Link) -> None:
        """Connect and warm up. No audio flows yet, and `link.now_s` is zero."""

    @abstractmethod
    def answer(self) -> None:
        """The caller is on the line: greet them."""

    @abstractmethod
    def hear(self, audio: Audio) -> None:
        """Take the caller's latest frame."""

    @abstractmethod
    def press(self, digit: str) -> None:
        """Take a key of the caller's keypad."""

    @property
    @abstractmethod
    def is_idle(self) -> bool:
        """Nobody is speaking and no reply is owed. The idle timer runs while this holds."""

    @abstractmethod
    async def close(self) -> None:
        """Note what was left unfinished and disconnect. Called once, even if `ring` failed."""
