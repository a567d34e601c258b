"""The dialog of one outgoing call (RFC 3261).

aiosipua reads and writes the messages. Its own user agent is not used, since it names UDP in every Via and sends no
request twice. Everything goes to the host in the address, as to an outbound proxy, and nowhere else.
"""

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import cast

from aiosipua.auth import SipDigestAuth, answer_challenge
from aiosipua.message import SipMessage, SipRequest, SipResponse
from aiosipua.utils import format_addr, generate_branch, generate_call_id, generate_tag

FIRST_RESEND_S = 0.5
LONGEST_RESEND_S = 4
LARGEST_MESSAGE_BYTES = 65_535
CONTENT_LENGTH = re.compile(rb"^(?:content-length|l)[ \t]*:[ \t]*(\d{1,6})", re.IGNORECASE | re.MULTILINE)
ALLOWED = ("INVITE", "ACK", "BYE", "CANCEL", "OPTIONS", "UPDATE", "INFO", "NOTIFY")


class SipChannel(asyncio.Protocol, asyncio.DatagramProtocol):
    """Whole messages over either protocol."""

    def __init__(self, on_message: Callable[[SipRequest | SipResponse], None], on_lost: Callable[[OSError], None]):
        self._on_message, self._on_lost = on_message, on_lost
        self._unread = b""

    def datagram_received(self, data: bytes, addr: object) -> None:
        # What cannot be read is dropped, as RFC 3261 asks. Keep-alives are among it.
        with suppress(ValueError):
            self._on_message(SipMessage.parse(data))

    def data_received(self, data: bytes) -> None:
        self._unread = (self._unread + data).lstrip(b"\r\n")
        while (head_bytes := self._unread.find(b"\r\n\r\n") + 4) >= 4:
            length = CONTENT_LENGTH.search(self._unread[:head_bytes])
            whole_bytes = head_bytes + (int(length[1]) if length else 0)
            if len(self._unread) < whole_bytes:
                break
            message, self._unread = self._unread[:whole_bytes], self._unread[whole_bytes:].lstrip(b"\r\n")
            self.datagram_received(message, None)
        if len(self._unread) > LARGEST_MESSAGE_BYTES:
            self._unread = b""
            self._on_lost(OSError("it does not speak SIP"))

    def error_received(self, exc: Exception) -> None:
        self._on_lost(OSError(str(exc)))

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_lost(OSError(str(exc or "the connection was closed")))


class _Transaction:
    def __init__(self, request: SipRequest) -> None:
        self.request = request
        self.is_heard = asyncio.Event()
        self.outcome: asyncio.Queue[SipResponse | OSError] = asyncio.Queue()


class SipDialog:
    def __init__(self, uri: str, *, over_tcp: bool, credentials: SipDigestAuth | None) -> None:
        self._uri = self._target = uri
        self._over_tcp, self._credentials = over_tcp, credentials
        self._wire: asyncio.BaseTransport | None = None
        self._call_id, self._to = generate_call_id("voicelab"), f"<{uri}>"
        self._routes: list[str] = []
        self._sequence = 0
        self._transactions: dict[tuple[str | None, str], _Transaction] = {}
        self._ringing: _Transaction | None = None
        self._is_established = False
        # Given the far end's SDP when it offers again, and gives ours.
        self.on_offer: Callable[[str], str] = lambda sdp: ""
        self.hung_up = asyncio.Event()

    async def open(self, host: str, port: int, caller: str) -> str:
        """Gives this machine's address on the way to `host`."""
        loop, channel = asyncio.get_running_loop(), SipChannel(self._take, self._fail)
        if self._over_tcp:
            self._wire, _ = await loop.create_connection(lambda: channel, host, port)
        else:
            self._wire, _ = await loop.create_datagram_endpoint(lambda: channel, remote_addr=(host, port))
        local_host, local_port = self._wire.get_extra_info("sockname")[:2]
        self._local = format_addr(local_host, local_port)
        self._from = f"<sip:{caller}@{format_addr(host, port).rpartition(':')[0]}>;tag={generate_tag()}"
        self._contact = f"<sip:{caller}@{self._local}{';transport=tcp' if self._over_tcp else ''}>"
        return str(local_host)

    async def request(
        self, method: str, headers: Mapping[str, str] | None = None, body: str = "", *, patience_s: float
    ) -> SipResponse:
        """The final response. Raises OSError if the far end is gone, or says nothing at all for `patience_s`."""
        headers = dict(headers or {})
        while True:
            self._sequence += 1
            request = self._build(method, self._sequence, headers, body)
            response = await self._transact(request, patience_s)
            if response.status_code not in (401, 407) or not self._credentials:
                return response
            proof = answer_challenge(self._credentials, response, response.status_code, method, request.uri)
            if proof is None or proof[0] in headers:
                return response
            headers[proof[0]] = proof[1]

    async def close(self, patience_s: float) -> None:
        try:
            with suppress(OSError):
                if (ringing := self._ringing) and ringing.is_heard.is_set():
                    async with asyncio.timeout(patience_s):
                        await self._transact(_sibling(ringing.request, "CANCEL"), patience_s)
                        # The answer may have crossed the cancel, and must then be hung up.
                        await ringing.outcome.get()
            with suppress(OSError):
                if self._is_established and not self.hung_up.is_set():
                    await asyncio.wait_for(self.request("BYE", patience_s=patience_s), patience_s)
        finally:
            if self._wire:
                self._wire.close()

    def _build(self, method: str, sequence: int, headers: Mapping[str, str], body: str = "") -> SipRequest:
        request = SipRequest(method=method, uri=self._target, body=body.encode())
        own = {
            "Via": f"SIP/2.0/{'TCP' if self._over_tcp else 'UDP'} {self._local};branch={generate_branch()};rport",
            "Max-Forwards": "70",
            "From": self._from,
            "To": self._to,
            "Call-ID": self._call_id,
            "CSeq": f"{sequence} {method}",
            "Contact": self._contact,
            "User-Agent": "Voice Lab",
        }
        # Twice, so that the dialog's own headers come first and no other replaces one.
        for name, value in (*own.items(), *headers.items(), *own.items()):
            request.set_header(name, value)
        for route in self._routes:
            request.add_header("Route", route)
        return request

    async def _transact(self, request: SipRequest, patience_s: float) -> SipResponse:
        transaction = self._transactions[request.via[0].branch, request.method] = _Transaction(request)
        if request.method == "INVITE":
            self._ringing = transaction
        self._send(request)
        resending = asyncio.create_task(self._resend(transaction))
        try:
            await asyncio.wait_for(transaction.is_heard.wait(), patience_s)
            outcome = await transaction.outcome.get()
        finally:
            resending.cancel()
        if isinstance(outcome, OSError):
            raise outcome
        return outcome

    async def _resend(self, transaction: _Transaction) -> None:
        wait_s = FIRST_RESEND_S
        while not self._over_tcp:
            await asyncio.sleep(wait_s)
            if transaction.request.method == "INVITE" and transaction.is_heard.is_set():
                return
            self._send(transaction.request)
            wait_s = min(2 * wait_s, LONGEST_RESEND_S)

    def _send(self, message: SipMessage) -> None:
        assert self._wire is not None
        if self._wire.is_closing():
            self._fail(OSError("the connection was closed"))
        elif self._over_tcp:
            cast(asyncio.Transport, self._wire).write(bytes(message))
        else:
            cast(asyncio.DatagramTransport, self._wire).sendto(bytes(message))

    def _fail(self, error: OSError) -> None:
        self._ringing = None
        for transaction in self._transactions.values():
            transaction.is_heard.set()
            transaction.outcome.put_nowait(error)

    def _take(self, message: SipRequest | SipResponse) -> None:
        if not (message.via and message.cseq):
            return
        if isinstance(message, SipRequest):
            self._answer(message)
        elif transaction := self._transactions.get((message.via[0].branch, message.cseq.method)):
            transaction.is_heard.set()
            if message.status_code >= 200:
                if transaction.request.method == "INVITE":
                    self._acknowledge(transaction, message, message.cseq.seq)
                transaction.outcome.put_nowait(message)

    def _acknowledge(self, invite: _Transaction, response: SipResponse, sequence: int) -> None:
        """Again each time that the response is repeated."""
        if self._ringing is invite:
            self._ringing = None
        to = response.get_header("To") or self._to
        if response.status_code >= 300:
            refusal = _sibling(invite.request, "ACK")
            refusal.set_header("To", to)
            self._send(refusal)
            return
        self._is_established, self._to = True, to
        self._routes = response.get_header_values("Record-Route")[::-1]
        if contact := re.search(r"<(sip:[^>\s]+)>|^(sip:[^;\s]+)", response.get_header("Contact") or ""):
            self._target = contact[1] or contact[2]
        proofs = ("Authorization", "Proxy-Authorization")
        given = {name: value for name in proofs if (value := invite.request.get_header(name))}
        self._send(self._build("ACK", sequence, given))

    def _answer(self, request: SipRequest) -> None:
        if request.method == "ACK":
            return
        response = SipResponse(status_code=200, reason_phrase="OK")
        for name in ("Via", "Record-Route", "From", "To", "Call-ID", "CSeq"):
            for value in request.get_header_values(name):
                response.add_header(name, value)
        if request.call_id != self._call_id:
            response.status_code, response.reason_phrase = 481, "Call Does Not Exist"
        elif request.method not in ALLOWED:
            response.status_code, response.reason_phrase = 405, "Method Not Allowed"
            response.set_header("Allow", ", ".join(ALLOWED))
        elif request.method == "BYE":
            self.hung_up.set()
        elif request.method in ("INVITE", "UPDATE"):
            response.set_header("Contact", self._contact)
            if request.body or request.method == "INVITE":
                response.text, response.content_type = self.on_offer(request.text), "application/sdp"
        self._send(response)


def _sibling(invite: SipRequest, method: str) -> SipRequest:
    """A CANCEL, or the ACK of a refusal: both belong to the INVITE's own transaction."""
    request = SipRequest(method=method, uri=invite.uri)
    for name in ("Via", "Max-Forwards", "From", "To", "Call-ID"):
        request.set_header(name, invite.get_header(name) or "")
    request.set_header("CSeq", (invite.get_header("CSeq") or "").replace("INVITE", method))
    return request
