"""A transport carries the caller: scripted, browser or Twilio."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from calls.audio.playback import Piece
from calls.record.events import Event
from voicelab.audio.pcm import Audio


@dataclass(frozen=True)
class Frame:
    """Both sides of the moment just past, equally long, as they were audible at the caller's end."""

    caller: Audio
    voice: Audio


class Transport(ABC):
    """The frames are the call's clock: second N of the call is second N of their audio."""

    # True where the caller is already connected, and so hears any time spent ringing as silence.
    caller_is_waiting = False

    async def prepare(self) -> None:  # noqa: B027
        """Do any slow work before the call is answered."""

    @abstractmethod
    def traffic(self) -> AsyncGenerator[Frame | Event]:
        """Frames as they pass, among the transport's own events. It ends when the caller hangs up."""

    @abstractmethod
    def play(self, audio: Audio) -> Piece:
        """Queue the agent's audio without blocking. The piece is kept up to date as frames pass."""

    @abstractmethod
    def clear(self) -> None:
        """Drop whatever has not been played."""

    async def close(self) -> None:  # noqa: B027
        """Hang up. Called once, however the call ended."""
