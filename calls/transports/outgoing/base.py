"""What every way of calling an agent is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from pydantic import Field, JsonValue

from calls.record.events import Event
from voicelab.audio.pcm import Audio
from voicelab.frozen import Frozen

CONNECT_TIMEOUT_S = 20
# In the order of their codes in RFC 4733.
KEYS = "0123456789*#ABCD"


class AgentSecrets(Frozen):
    """What an agent needs besides its address. Each transport reads the parts that it has a use for."""

    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    query: dict[str, str] = Field(default_factory=dict, repr=False)
    # Handed to the agent's own code: a stream's parameters, a request's data or a dispatch's metadata.
    parameters: dict[str, str] = Field(default_factory=dict, repr=False)
    caller_number: str = Field(default="", repr=False)
    username: str = Field(default="", repr=False)
    password: str = Field(default="", repr=False)
    api_key: str = Field(default="", repr=False)
    api_secret: str = Field(default="", repr=False)
    api_address: str = Field(
        default="", title="API address", description="A hosted platform's regional API or gateway, for the key above."
    )
    sip_server: str = Field(
        default="", title="SIP server", description="For Retell, if not its own: host or host:port."
    )
    # STUN and TURN addresses. A TURN server is given `username` and `password`.
    ice_servers: tuple[str, ...] = ()

    def hidden_in(self, text: str) -> str:
        """A far end may quote what it was sent, so its words pass through here before they are stored."""
        values = [*self.headers.values(), *self.query.values(), *self.parameters.values()]
        values += [value.split()[-1] for value in self.headers.values() if value.strip()]
        for value in sorted([*values, self.password, self.api_key, self.api_secret], key=len, reverse=True):
            # Anything shorter is no secret, and would be found inside ordinary words.
            if len(value) >= 6:
                text = text.replace(value, "[hidden]")
        return text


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
