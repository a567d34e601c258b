"""The audio of a SIP call: the SDP that agrees on it, G.711 over RTP, and keys as RFC 4733 events."""

import asyncio
import ipaddress
import secrets
import socket
import struct
from collections import deque
from collections.abc import Callable
from typing import cast

from aiortp.packet import RtpPacket
from aiosipua.sdp import parse_sdp

from calls.audio.mulaw import A_LAW, MU_LAW, PHONE_RATE_HZ
from calls.engines.base import CallFault
from calls.transports.outgoing.base import KEYS
from calls.transports.outgoing.rtp import PacketOrder
from voicelab.audio.pcm import RATE_HZ, Audio
from voicelab.audio.resampling import Resampler

LAWS = {0: MU_LAW, 8: A_LAW}
LAW_NAMES = {0: "PCMU", 8: "PCMA"}
KEY_EVENTS = 101
PACKET_SAMPLES = 160
KEY_PACKETS = 5
KEY_ENDS = 3
KEY_VOLUME = 10
NO_COMMON_CODEC = "The agent does not accept G.711 (PCMU or PCMA) over plain RTP, which is all that the Lab offers"


class RtpStream(asyncio.DatagramProtocol):
    def __init__(self, on_audio: Callable[[Audio], None]) -> None:
        self._on_audio = on_audio
        self._socket: asyncio.DatagramTransport | None = None
        self._down, self._up = Resampler(RATE_HZ, PHONE_RATE_HZ), Resampler(PHONE_RATE_HZ, RATE_HZ)
        self._order = PacketOrder()
        self._source, self._number, self._timestamp = secrets.randbits(32), secrets.randbits(15), secrets.randbits(30)
        self._laws, self._key_type = list(LAWS), cast(int | None, KEY_EVENTS)
        self._far_end: tuple[str, int] | None = None
        self._sender: str | None = None
        self._key_packets: deque[tuple[int, int]] = deque()
        self._key_timestamp = self._sdp_version = 0
        # "sendrecv", unless the far end will only send, only listen or do neither.
        self.direction = "sendrecv"

    async def open(self, host: str) -> None:
        self._host = host
        while True:
            self._socket, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: self, (host, 0))
            self._port = self._socket.get_extra_info("sockname")[1]
            # RTP goes on an even port, and some far ends round an odd one down.
            if self._port % 2 == 0:
                return
            self._socket.close()

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def sdp(self) -> str:
        self._sdp_version += 1
        address = f"IN {'IP6' if ':' in self._host else 'IP4'} {self._host}"
        maps = {kind: LAW_NAMES[kind] for kind in self._laws}
        if self._key_type:
            maps[self._key_type] = "telephone-event"
        lines = ["v=0", f"o=- {self._source} {self._sdp_version} {address}", "s=-", f"c={address}", "t=0 0"]
        lines += [f"m=audio {self._port} RTP/AVP {' '.join(map(str, maps))}"]
        lines += [f"a=rtpmap:{kind} {name}/{PHONE_RATE_HZ}" for kind, name in maps.items()]
        opposite = {"sendonly": "recvonly", "recvonly": "sendonly"}.get(self.direction, self.direction)
        return "\r\n".join([*lines, "a=ptime:20", f"a={opposite}", ""])

    def agree(self, sdp: str) -> None:
        try:
            description = parse_sdp(sdp)
            media, far_end = description.audio, description.rtp_address
            if media is None or far_end is None or not 0 <= far_end[1] < 2**16:
                raise ValueError("it names no audio")
            host = ipaddress.ip_address(far_end[0])
        except (ValueError, IndexError) as error:
            raise CallFault(f"The agent's description of its audio could not be used ({error}).") from error
        laws = [int(kind) for kind in media.formats if kind in ("0", "8")]
        if not (laws and media.port and media.proto.startswith("RTP/AVP")):
            named = ", ".join(codec.encoding_name for codec in media.codecs) or "no codec"
            raise CallFault(f"{NO_COMMON_CODEC} (it answered with {named[:100]} over {media.proto[:20]}).")
        if self._socket and (host.version == 6) != (self._socket.get_extra_info("socket").family == socket.AF_INET6):
            raise CallFault(f"The agent wants its audio over IPv{host.version}, but was not called over it.")
        events = (codec for codec in media.codecs if codec.encoding_name.lower() == "telephone-event")
        self._key_type = next((codec.payload_type for codec in events if 96 <= codec.payload_type < 128), None)
        self._laws, self.direction, self._sender = laws[:1], media.direction, None
        self._far_end = None if host.is_unspecified or self.direction in ("sendonly", "inactive") else far_end

    def press(self, digit: str) -> bool:
        """False if the far end takes no keys over RTP."""
        if self._key_type:
            self._key_packets.extend((KEYS.index(digit), index) for index in range(KEY_PACKETS + KEY_ENDS))
        return bool(self._key_type)

    def send(self, audio: Audio) -> None:
        narrow = self._down.convert(audio)
        if self._key_packets and self._key_type:
            self._send_key(self._key_type, *self._key_packets.popleft())
        else:
            self._send(self._laws[0], self._timestamp, LAWS[self._laws[0]].encode(narrow))
        self._timestamp = (self._timestamp + len(narrow)) % 2**32

    def _send_key(self, kind: int, key: int, index: int) -> None:
        if index == 0:
            self._key_timestamp = self._timestamp
        flags = KEY_VOLUME | (0x80 if index >= KEY_PACKETS else 0)
        payload = struct.pack("!BBH", key, flags, min(index + 1, KEY_PACKETS + 1) * PACKET_SAMPLES)
        self._send(kind, self._key_timestamp, payload, marker=index == 0)

    def _send(self, kind: int, timestamp: int, payload: bytes, marker: bool = False) -> None:
        self._number = (self._number + 1) % 2**16
        if self._socket and self._far_end:
            packet = RtpPacket(kind, int(marker), self._number, timestamp, self._source, payload)
            self._socket.sendto(packet.serialize(), self._far_end)

    def datagram_received(self, data: bytes, addr: tuple[str | int, ...]) -> None:
        try:
            packet = RtpPacket.parse(data)
        except (ValueError, struct.error):
            return
        if packet.payload_type not in LAWS:
            return
        # Behind NAT a far end sends from another address than it names, so the first to send is taken for it.
        self._sender = self._sender or str(addr[0])
        if addr[0] == self._sender and self._order.is_next(packet.ssrc, packet.sequence_number):
            self._on_audio(self._up.convert(LAWS[packet.payload_type].decode(packet.payload)))
