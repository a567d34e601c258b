"""An agent on Vapi, Retell or ElevenLabs: the platform's API prepares one call, and a socket or SIP carries it."""

import asyncio
import json
import logging
import re
from abc import abstractmethod
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from calls.agents.secrets import AgentSecrets
from calls.audio.narrowband import PhoneDecoder, PhoneEncoder
from calls.engines.base import CallFault
from calls.hosted.platforms import APIS
from calls.hosted.platforms.base import TEST_CALL_MARK, PreparedCall
from calls.hosted.platforms.documents import at_path
from calls.hosted.platforms.faults import PlatformFault
from calls.record.events import KnownAs, Notice, SettingsExchanged
from calls.transports.outgoing.base import Clear, Dial, OutgoingTransport, Received
from calls.transports.outgoing.reports import as_object
from calls.transports.outgoing.sip.transport import Sip
from calls.transports.outgoing.sockets import WebSocketTransport
from voicelab.audio.pcm import RATE_HZ, Audio, from_pcm16, to_pcm16
from voicelab.audio.resampling import Resampler

logger = logging.getLogger(__name__)

TIDYING_S = 3
RETELL_SIP_SERVER = "sip.retellai.com"
PCM_FORMAT = re.compile(r"pcm_(8000|16000|22050|24000|44100|48000)")


class Hosted(OutgoingTransport):
    @abstractmethod
    def carrier(self, target: str) -> OutgoingTransport:
        """What carries the audio to the call that was prepared."""

    def __init__(self, dial: Dial) -> None:
        super().__init__(dial)
        self._carrier: OutgoingTransport | None = None
        self._afterwards = ExitStack()
        # One thread, so that tidying follows preparing even if the call is cancelled in between.
        self._thread = ThreadPoolExecutor(1, "hosted")

    async def connect(self) -> None:
        try:
            self._prepared, self._confirmed = await asyncio.wrap_future(self._thread.submit(self._prepare))
        except PlatformFault as fault:
            raise CallFault(str(fault)) from None
        self._carrier = self.carrier(self._prepared.target)
        self._carrier.now_s = self.now_s
        await self._carrier.connect()

    def _prepare(self) -> tuple[PreparedCall, SettingsExchanged]:
        key, _, agent_id = self.dial.address.partition(":")
        api = self._afterwards.enter_context(APIS[key](self.dial.secrets.api_key, self.dial.secrets.api_address))
        changes = api.platform.own_settings(self.dial.settings)
        try:
            live = api.live_agent(agent_id)
            prepared = api.prepare_call(live, changes, _variables(self.dial), self._afterwards)
        except (KeyError, TypeError, AttributeError) as error:
            raise api.unexpected() from error
        # The prompt may hold what a review should not repeat, so it is kept only where the Lab wrote it.
        in_force: dict[str, Any] = {
            setting.name: setting.default if (value := prepared.confirmed[setting.name]) is None else value
            for setting in api.platform.settings
            if setting.name in prepared.confirmed and (setting.control != "instructions" or setting.name in changes)
        }
        settings = {name: value for name, value in in_force.items() if value is not None}
        version = live.version[:100] or None
        return prepared, SettingsExchanged(at_s=0, side="confirmed", settings=settings, version=version, platform=key)

    async def send_audio(self, audio: Audio) -> None:
        assert self._carrier is not None
        await self._carrier.send_audio(audio)

    async def send_key(self, digit: str) -> None:
        assert self._carrier is not None
        await self._carrier.send_key(digit)

    async def receive(self) -> AsyncIterator[Received]:
        assert self._carrier is not None
        yield self._confirmed
        if self._prepared.call_id:
            yield KnownAs(at_s=0, call_id=str(self._prepared.call_id))
        async for received in self._carrier.receive():
            yield received

    async def close(self) -> None:
        try:
            if self._carrier:
                await self._carrier.close()
        finally:
            tidying = self._thread.submit(self._tidy)
            self._thread.shutdown(wait=False)
        # Past this it goes on by itself.
        await asyncio.wait([asyncio.wrap_future(tidying)], timeout=TIDYING_S)

    def _tidy(self) -> None:
        try:
            self._afterwards.close()
        except PlatformFault as fault:
            logger.warning("What was made for a test call to %s may still be there. %s", self.dial.address, fault)


def _variables(dial: Dial) -> dict[str, str]:
    return {**dial.secrets.parameters, TEST_CALL_MARK: dial.call_id or "connection test"}


class _PlatformSocket(WebSocketTransport):
    """At an address that the platform gave for one call. It is sent no key."""

    def __init__(self, dial: Dial, url: str) -> None:
        super().__init__(dial)
        self._url, self._key_was_pressed = url, False

    async def connect(self) -> None:
        if not re.fullmatch(r"wss?://[\w.:\[\]-]+(/[!-~]*)?", str(self._url)):
            raise CallFault("The platform gave no WebSocket address for the call.")
        await self.open(self._url)

    async def send_key(self, digit: str) -> None:
        self._key_was_pressed = True

    async def receive(self) -> AsyncIterator[Received]:
        async for received in super().receive():
            if self._key_was_pressed:
                self._key_was_pressed = False
                text = "This platform's WebSocket carries no key presses. To test them, call the agent over SIP."
                yield Notice(at_s=self.now_s(), text=text)
            yield received


class _VapiSocket(_PlatformSocket):
    _half_sample = b""

    async def send_audio(self, audio: Audio) -> None:
        await self.send(to_pcm16(audio))

    def read(self, message: str | bytes) -> Iterator[Received]:
        if isinstance(message, bytes):
            pcm = self._half_sample + message
            whole = len(pcm) - len(pcm) % 2
            self._half_sample = pcm[whole:]
            yield from_pcm16(pcm[:whole])
        elif (said := as_object(message) or {}).get("type") == "user-interrupted":
            yield Clear()
        elif said.get("type") == "status-update" and re.search("error|failed", reason := str(said.get("endedReason"))):
            raise CallFault(f"Vapi ended the call: {reason[:200]}.")

    async def close(self) -> None:
        await self.send(json.dumps({"type": "end-call"}))
        await super().close()


class _ElevenLabsSocket(_PlatformSocket):
    _interrupted_at = -1

    async def connect(self) -> None:
        await super().connect()
        self._pings: list[object] = []
        self._encode: Callable[[Audio], bytes] | None = None
        self._decode = _codec("pcm_16000")[1]
        opening = {"type": "conversation_initiation_client_data", "dynamic_variables": _variables(self.dial)}
        await self.send(json.dumps(opening))

    async def send_audio(self, audio: Audio) -> None:
        while self._pings:
            await self.send(json.dumps({"type": "pong", "event_id": self._pings.pop(0)}))
        # Until the agent has said which format it takes, there is none to send in.
        if self._encode:
            await self.send(json.dumps({"user_audio_chunk": b64encode(self._encode(audio)).decode()}))

    def read(self, message: str | bytes) -> Iterable[Received]:
        try:
            return self._meaning(as_object(message) or {})
        except (KeyError, TypeError, ValueError):
            return [Notice(at_s=self.now_s(), text="ElevenLabs sent a message that could not be read.")]

    def _meaning(self, said: dict[str, Any]) -> list[Received]:
        match said.get("type"):
            case "conversation_initiation_metadata":
                formats = said["conversation_initiation_metadata_event"]
                self._encode = _codec(formats.get("user_input_audio_format") or "pcm_16000")[0]
                self._decode = _codec(formats.get("agent_output_audio_format") or "pcm_16000")[1]
                return [KnownAs(at_s=self.now_s(), call_id=formats["conversation_id"])]
            case "audio" if int(said["audio_event"]["event_id"]) > self._interrupted_at:
                return [self._decode(b64decode(said["audio_event"]["audio_base_64"]))]
            case "interruption":
                self._interrupted_at = int(said["interruption_event"]["event_id"])
                return [Clear()]
            case "ping":
                self._pings.append(at_path(said, "ping_event.event_id"))
        return []


def _codec(name: str) -> tuple[Callable[[Audio], bytes], Callable[[bytes], Audio]]:
    if name == "ulaw_8000":
        return PhoneEncoder().encode, PhoneDecoder().decode
    if not (pcm := PCM_FORMAT.fullmatch(name)):
        raise CallFault(f"The agent's audio format, {name[:40]}, is not one that the Lab has. Choose PCM or mu-law.")
    if (rate_hz := int(pcm[1])) == RATE_HZ:
        return to_pcm16, from_pcm16
    outward, inward = Resampler(RATE_HZ, rate_hz), Resampler(rate_hz, RATE_HZ)
    return lambda audio: to_pcm16(outward.convert(audio)), lambda data: inward.convert(from_pcm16(data))


class VapiCall(Hosted):
    is_continuous = True

    def carrier(self, target: str) -> OutgoingTransport:
        return _VapiSocket(self.dial, target)


class RetellCall(Hosted):
    is_continuous = True

    def carrier(self, target: str) -> OutgoingTransport:
        api, secrets = APIS["retell"], self.dial.secrets
        address = secrets.api_address or api.usual_address()
        # A call that was registered somewhere other than at Retell is not dialled at Retell.
        server = secrets.sip_server or (RETELL_SIP_SERVER if address == api.own_address else urlsplit(address).hostname)
        keyless = AgentSecrets(caller_number=secrets.caller_number)
        return Sip(replace(self.dial, address=f"sip:{target}@{server};transport=tcp", secrets=keyless))


class ElevenLabsCall(Hosted):
    def carrier(self, target: str) -> OutgoingTransport:
        return _ElevenLabsSocket(self.dial, target)
