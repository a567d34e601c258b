"""An agent at a SIP address: a hosted platform's, or one behind any PBX."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from urllib.parse import quote, urlsplit

from aiosipua.auth import SipDigestAuth
from aiosipua.message import SipResponse

from calls.engines.base import CallFault
from calls.transports.outgoing.base import CONNECT_TIMEOUT_S, KEYS, Dial, OutgoingTransport, Received
from calls.transports.outgoing.sip.media import NO_COMMON_CODEC, RtpStream
from calls.transports.outgoing.sip.signalling import SipDialog
from calls.transports.outgoing.sockets import unreachable
from voicelab.audio.pcm import Audio, silence

SIP_PORT = 5060
RINGING_S = 60
# With no packet for this long, the far end is asked whether it is still there: some send none while they are silent.
ASK_AFTER_S = 5
ONE_WAY_AFTER_S = 15
CLOSING_STEP_S = 2
REFUSALS = {
    (486, 600): "The line is busy",
    (401, 403, 407): "The agent refused the call; check its username and password, and who may call it",
    (404, 410, 484, 604): "Nobody has this address; check the part before the @",
    (415, 488, 606): NO_COMMON_CODEC,
    (408, 480): "Nobody answered",
    (301, 302): "The agent redirects its calls, and the Lab follows no redirect",
}


class Sip(OutgoingTransport):
    is_continuous = True

    def __init__(self, dial: Dial) -> None:
        super().__init__(dial)
        secrets = dial.secrets
        self._inbox: asyncio.Queue[Audio] = asyncio.Queue()
        self._is_answered = False
        self._rtp = RtpStream(lambda audio: self._inbox.put_nowait(audio) if self._is_answered else None)
        self._dialog = SipDialog(
            dial.address,
            over_tcp=dial.address.lower().endswith(";transport=tcp"),
            credentials=SipDigestAuth(secrets.username, secrets.password) if secrets.username else None,
        )
        self._dialog.on_offer = self._answer_offer
        self._keys_sent: list[asyncio.Task[None]] = []

    async def connect(self) -> None:
        address, secrets = self.dial.address, self.dial.secrets
        server = urlsplit("//" + re.sub(r"^sip:([^@]*@)?|;transport=\w+$", "", address))
        caller = quote(secrets.caller_number or secrets.username or "voicelab", safe="+")
        headers = {**secrets.headers, "X-Voicelab-Call-Id": self.dial.call_id, "Content-Type": "application/sdp"}
        try:
            opening = self._dialog.open(server.hostname or "", server.port or SIP_PORT, caller)
            await self._rtp.open(await asyncio.wait_for(opening, CONNECT_TIMEOUT_S))
            async with asyncio.timeout(RINGING_S) as ringing:
                try:
                    response = await self._dialog.request(
                        "INVITE", headers, self._rtp.sdp(), patience_s=CONNECT_TIMEOUT_S
                    )
                except asyncio.CancelledError:
                    if ringing.expired():
                        raise CallFault(f"The call rang for {RINGING_S} s, and nobody answered.") from None
                    raise
        except (OSError, ValueError) as error:
            raise unreachable(address, error) from error
        if response.status_code >= 300:
            raise _refusal(response)
        self._rtp.agree(response.text)
        if self._rtp.direction != "sendrecv":
            raise CallFault(f"The audio is one-way: the agent answered with {self._rtp.direction}.")
        # Until now it was a ringing tone at most.
        self._is_answered = True

    def _answer_offer(self, sdp: str) -> str:
        # An offer that cannot be used leaves the audio as it was.
        with suppress(CallFault):
            self._rtp.agree(sdp)
        return self._rtp.sdp()

    async def send_audio(self, audio: Audio) -> None:
        self._rtp.send(audio)

    async def send_key(self, digit: str) -> None:
        if digit in KEYS and not self._rtp.press(digit):
            self._keys_sent.append(asyncio.create_task(self._signal_key(digit)))

    async def _signal_key(self, digit: str) -> None:
        headers, body = {"Content-Type": "application/dtmf-relay"}, f"Signal={digit}\r\nDuration=120\r\n"
        with suppress(OSError):
            await self._dialog.request("INFO", headers, body, patience_s=ASK_AFTER_S)

    async def receive(self) -> AsyncIterator[Received]:
        self._packets = 0
        watching = asyncio.create_task(self._watch())
        watching.add_done_callback(lambda _: self._inbox.put_nowait(silence(0)))
        try:
            while not (watching.done() and self._inbox.empty()):
                yield await self._inbox.get()
                self._packets += 1
            watching.result()
        finally:
            watching.cancel()

    async def _watch(self) -> None:
        """Returns when the agent hangs up."""
        packets, waited_s = 0, 0.0
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._dialog.hung_up.wait(), ASK_AFTER_S)
                return
            waited_s += ASK_AFTER_S
            if packets == self._packets and not await self._is_still_there():
                return
            if not (packets := self._packets) and waited_s >= ONE_WAY_AFTER_S:
                raise CallFault(
                    f"The audio is one-way: none came from the agent in {ONE_WAY_AFTER_S:g} s. "
                    "Check that firewalls let UDP reach the Lab, and that the far end allows for NAT."
                )

    async def _is_still_there(self) -> bool:
        try:
            async with asyncio.timeout(ASK_AFTER_S):
                response = await self._dialog.request("OPTIONS", patience_s=ASK_AFTER_S)
        except OSError as error:
            if self._dialog.hung_up.is_set():
                return False
            raise CallFault(
                f"The connection to the agent was lost ({str(error) or 'it stopped answering'})."
            ) from error
        return response.status_code != 481

    async def close(self) -> None:
        for task in self._keys_sent:
            task.cancel()
        self._rtp.close()
        await self._dialog.close(CLOSING_STEP_S)


def _refusal(response: SipResponse) -> CallFault:
    causes = (cause for codes, cause in REFUSALS.items() if response.status_code in codes)
    cause = next(causes, "The agent refused the call")
    return CallFault(f"{cause} (SIP {response.status_code} {response.reason_phrase[:80]}).")
