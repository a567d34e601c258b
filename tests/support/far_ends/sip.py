"""A SIP server that asks for a digest and answers with G.711. It reads the wire by itself, not with the Lab's code."""

import asyncio
import re
import struct
from contextlib import asynccontextmanager, suppress
from hashlib import md5

from calls.audio.mulaw import A_LAW, MU_LAW, PHONE_RATE_HZ
from tests.support.far_ends.base import SECRET, FarEnd
from voicelab.audio.pcm import RATE_HZ, silence
from voicelab.audio.resampling import Resampler
from voicelab.web.network import LOOPBACK

KEY_EVENTS = 96
CHALLENGE = 'Proxy-Authenticate: Digest realm="pbx", nonce="n0nce", qop="auth"'
ROUTE = "<sip:proxy.invalid;lr>"


def header(message, name):
    return (found := re.search(rf"^{name}: (.*)\r$", message, re.M)) and found[1]


def digest(*parts):
    return md5(":".join(parts).encode()).hexdigest()


class Datagrams(asyncio.DatagramProtocol):
    def __init__(self, take):
        self.datagram_received = take


class SipEnd(FarEnd):
    """Over UDP it loses the first INVITE. `failure` may also be a status, "rings", "one_way" or "wrong_codec"."""

    secrets = {"username": "lab", "password": SECRET, "caller_number": "+14155550100"}
    wrong_secrets = {"username": "lab", "password": f"not-{SECRET}"}
    over_tcp, payload_type, law = False, 0, MU_LAW

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.requests, self._is_dead, self._number = [], False, 0
        self._up, self._down = Resampler(PHONE_RATE_HZ, RATE_HZ), Resampler(RATE_HZ, PHONE_RATE_HZ)

    @asynccontextmanager
    async def serving(self):
        loop = asyncio.get_running_loop()
        self._rtp, _ = await loop.create_datagram_endpoint(lambda: Datagrams(self._hear), (LOOPBACK, 0))
        if self.over_tcp:
            server = await asyncio.start_server(self._read_stream, LOOPBACK, 0)
            port = server.sockets[0].getsockname()[1]
        else:

            def take(data, sender):
                self._send = lambda text: server.sendto(text.encode(), sender)
                self._take(data.decode())

            server, _ = await loop.create_datagram_endpoint(lambda: Datagrams(take), (LOOPBACK, 0))
            port = server.get_extra_info("sockname")[1]
        try:
            yield f"sip:agent@{LOOPBACK}:{port}{';transport=tcp' * self.over_tcp}"
        finally:
            server.close()
            self._rtp.close()

    async def _read_stream(self, reader, writer):
        self._send = lambda text: writer.write(text.encode())
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := (await reader.readuntil(b"\r\n\r\n")).decode():
                self._take(head + (await reader.readexactly(int(header(head, "Content-Length")))).decode())
        writer.close()

    def _take(self, message):
        method = message.split()[0]
        self.requests.append(method)
        if self._is_dead or (self.requests == ["INVITE"] and not self.over_tcp):
            return
        if method == "SIP/2.0":
            self.open_calls -= header(message, "CSeq").endswith("BYE")
        elif not header(message, "Via").startswith(f"SIP/2.0/{'TCP' if self.over_tcp else 'UDP'} "):
            self._respond(message, "400 Wrong Via")
        elif method == "INVITE":
            self._ring(message)
        elif method == "CANCEL":
            self.open_calls -= 1
            self._respond(message, "200 OK")
            self._respond(self._invite, "487 Request Terminated")
        elif method != "ACK":
            in_dialog = header(message, "To").endswith(";tag=far") and header(message, "Route") == ROUTE
            in_dialog &= message.split()[1] == "sip:leg@far.invalid"
            self.open_calls -= in_dialog and method == "BYE"
            self._respond(message, "200 OK" if in_dialog else "481 No Such Dialog")

    def is_authorised(self, invite):
        proof = dict(re.findall(r'(\w+)="?([^",]+)', header(invite, "Proxy-Authorization") or ""))
        parts = (proof.get(name, "") for name in ("nc", "cnonce", "qop"))
        expected = digest(digest("lab", "pbx", SECRET), "n0nce", *parts, digest("INVITE", invite.split()[1]))
        return proof.get("response") == expected

    def _ring(self, invite):
        if not self.is_authorised(invite):
            return self._respond(invite, "407 Proxy Authentication Required", CHALLENGE)
        if self.failure and self.failure[0].isdigit():
            return self._respond(invite, self.failure)
        self._invite, self.opening = invite, {"voicelab_call_id": header(invite, "X-Voicelab-Call-Id")}
        self.open_calls += 1
        self._respond(invite, "180 Ringing")
        if self.failure == "rings":
            return None
        self._caller = (re.search(r"c=IN IP4 (\S+)", invite)[1], int(re.search(r"m=audio (\d+)", invite)[1]))
        kind = 18 if self.failure == "wrong_codec" else self.payload_type
        sdp = (
            f"v=0\r\no=- 1 1 IN IP4 {LOOPBACK}\r\ns=-\r\nc=IN IP4 {LOOPBACK}\r\nt=0 0\r\n"
            f"m=audio {self._rtp.get_extra_info('sockname')[1]} RTP/AVP {kind} {KEY_EVENTS}\r\n"
            f"a=rtpmap:{KEY_EVENTS} telephone-event/8000\r\n"
        )
        extra = ("Contact: <sip:leg@far.invalid>", f"Record-Route: {ROUTE}", "Content-Type: application/sdp")
        return self._respond(invite, "200 OK", *extra, body=sdp)

    def _respond(self, request, status, *extra, body=""):
        copied = [f"{name}: {header(request, name)}" for name in ("Via", "From", "Call-ID", "CSeq")]
        to = f"To: {header(request, 'To').removesuffix(';tag=far')};tag=far"
        self._send("\r\n".join([f"SIP/2.0 {status}", *copied, to, *extra, f"Content-Length: {len(body)}", "", body]))

    def _hear(self, packet, sender):
        kind, payload = packet[1] & 0x7F, packet[12:]
        if kind == KEY_EVENTS and packet[1] & 0x80:
            self.keys += "0123456789*#ABCD"[payload[0]]
        heard = self.law.decode(payload if kind == self.payload_type else self.law.encode(silence(160)))
        reply = self._down.convert(self.reply_to(self._up.convert(heard)))
        self._number += 1
        if not self._is_dead and self.failure != "one_way":
            head = struct.pack("!BBHII", 0x80, self.payload_type, self._number % 2**16, 160 * self._number, 1)
            self._rtp.sendto(head + self.law.encode(reply), self._caller)

    async def hang_up(self):
        lines = [
            f"BYE {header(self._invite, 'Contact').strip('<>')} SIP/2.0",
            "Via: SIP/2.0/UDP far.invalid;branch=z9hG4bKbye",
            f"From: {header(self._invite, 'To')};tag=far",
            f"To: {header(self._invite, 'From')}",
            f"Call-ID: {header(self._invite, 'Call-ID')}",
        ]
        self._send("\r\n".join([*lines, "CSeq: 1 BYE", "Content-Length: 0", "", ""]))

    async def drop(self):
        self._is_dead, self.open_calls = True, 0

    async def one_way(self):
        pass


class SipOverTcpEnd(SipEnd):
    over_tcp, payload_type, law = True, 8, A_LAW
