"""What every way of calling an agent is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from django.utils.module_loading import import_string
from pydantic import JsonValue

from calls.agents.schemes import scheme_of
from calls.agents.secrets import AgentSecrets
from calls.record.events import Event
from voicelab.audio.pcm import Audio

CONNECT_TIMEOUT_S = 20
# In the order of their codes in RFC 4733.
KEYS = "0123456789*#ABCD"


@dataclass(frozen=True)
class Dial:
    """One call to one agent."""

    address: str
    secrets: AgentSecrets = field(default_factory=AgentSecrets)
    call_id: str = ""
    # For this call only: under the Lab's control names, or the platform's own.
    settings: Mapping[str, JsonValue] = field(default_factory=dict)


@dataclass(frozen=True)
class Clear:
    """Drop the agent's audio that has not been played."""


@dataclass(frozen=True)
class PlaybackMark:
    """Comes back through `send_mark` once the audio before it has been played or cleared."""

    name: str


Received = Audio | Clear | PlaybackMark | Event


class OutgoingTransport(ABC):
    """Audio is the Lab's own, float32 at 16 kHz, both ways. Whatever goes wrong is raised as a `CallFault`."""

    # True where audio flows all the time, silence too, so that a late packet would otherwise delay all that follows.
    is_continuous: ClassVar[bool] = False

    def __init__(self, dial: Dial) -> None:
        self.dial = dial
        # Seconds into the recording, for stamping events. The engine sets it before connecting.
        self.now_s: Callable[[], float] = lambda: 0.0

    @abstractmethod
    async def connect(self) -> None:
        """Return once the agent has answered."""

    @abstractmethod
    async def send_audio(self, audio: Audio) -> None:
        """Take 20 ms of the caller, silence too, already paced. A lost link is for `receive` to report."""

    @abstractmethod
    async def send_key(self, digit: str) -> None: ...

    async def send_mark(self, name: str) -> None:  # noqa: B027
        """Only for a transport that yields a `PlaybackMark`."""

    @abstractmethod
    def receive(self) -> AsyncIterator[Received]:
        """What the agent sends, as it arrives. It ends when the agent hangs up."""

    @abstractmethod
    async def close(self) -> None:
        """Hang up and leave nothing behind, within 5 s. Called once, even if `connect` failed or was cancelled."""


def transport_for(dial: Dial) -> OutgoingTransport:
    transport: type[OutgoingTransport] = import_string(scheme_of(dial.address).transport)
    return transport(dial)
