"""Which transport an agent's address stands for."""

import re
from dataclasses import dataclass
from importlib.util import find_spec

_HOST = r"(?:[^\s/?#@:;<>\[\]]+|\[[0-9a-fA-F:.]+\])(?::(?P<port>\d{1,5}))?"
_ID = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"
_URL = rf"//{_HOST}(?:/[^\s?#]*)?"


@dataclass(frozen=True)
class Scheme:
    names: tuple[str, ...]
    # By name, so that a call loads only its own SDK.
    transport: str
    # What may follow the colon. An address is stored and shown, so no pattern admits a password or a query.
    pattern: str
    example: str
    # The key of the platform that answers, where the address tells.
    platform: str | None = None
    takes_settings: bool = True
    # Whether it carries only the telephone's band.
    is_narrowband: bool = False
    # The extra that brings its SDK, and a module by which to tell that it is installed.
    extra: tuple[str, str] | None = None


_HERE = "calls.transports.outgoing"
SCHEMES = (
    Scheme(("ws", "wss"), f"{_HERE}.media_streams.MediaStreams", _URL, "ws://host:port/path", is_narrowband=True),
    Scheme(
        ("pipecat+ws", "pipecat+wss"),
        f"{_HERE}.pipecat.websocket.PipecatWebSocket",
        _URL,
        "pipecat+ws://host:port/path",
        platform="pipecat",
    ),
    Scheme(
        ("pipecat+http", "pipecat+https"),
        f"{_HERE}.pipecat.webrtc.SmallWebRtc",
        _URL,
        "pipecat+http://host:port/api/offer",
        platform="pipecat",
        extra=("webrtc", "aiortc"),
    ),
    Scheme(
        ("livekit+ws", "livekit+wss"),
        f"{_HERE}.livekit_room.LiveKitRoom",
        _URL,
        "livekit+wss://host/AGENT_NAME",
        platform="livekit",
        extra=("livekit", "livekit.api"),
    ),
    Scheme(
        ("sip",),
        f"{_HERE}.sip.transport.Sip",
        rf"(?:[\w.!~*'()&=+$,%-]+@)?{_HOST}(?:;transport=(?i:udp|tcp))?",
        "sip:name@host:port;transport=tcp",
        takes_settings=False,
        is_narrowband=True,
    ),
    Scheme(
        ("tel",),
        "calls.phone.ringing.PhoneCall",
        r"\+[1-9][0-9]{6,14}",
        "tel:+14155550100",
        takes_settings=False,
        is_narrowband=True,
    ),
    *(
        Scheme((key,), f"{_HERE}.hosted.{transport}", _ID, f"{key}:ID", key, is_narrowband=over_sip, extra=(key, key))
        for key, transport, over_sip in (
            ("vapi", "VapiCall", False),
            ("retell", "RetellCall", True),
            ("elevenlabs", "ElevenLabsCall", False),
        )
    ),
)


def scheme_of(address: str) -> Scheme:
    """Raises ValueError, saying what to write or to install. It never repeats the address, which may hold a secret."""
    name, _, rest = address.partition(":")
    scheme = next((scheme for scheme in SCHEMES if name in scheme.names), None)
    if scheme is None:
        raise ValueError(f"An agent's address looks like {', '.join(scheme.example for scheme in SCHEMES)}.")
    match = re.fullmatch(scheme.pattern, rest)
    if not match or not address.isprintable() or not 0 < int(match.groupdict().get("port") or 1) < 2**16:
        raise ValueError(f"An agent's address looks like {scheme.example}, with no password and no query.")
    if scheme.extra and not find_spec(scheme.extra[1]):
        extra = scheme.extra[0]
        raise ValueError(
            f"Calling a {name}: address needs the {extra} extra. In the Lab's folder, run `uv sync --extra {extra}` "
            f'or `pip install ".[{extra}]"`, and start the Lab again.'
        )
    return scheme
