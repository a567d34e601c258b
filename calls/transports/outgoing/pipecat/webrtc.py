"""A Pipecat bot behind SmallWebRTC: one HTTP offer, then Opus and a data channel."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import httpx
import numpy as np
from aiortc import (
    MediaStreamTrack,
    RTCBundlePolicy,
    RTCConfiguration,
    RTCIceServer,
    RTCPeerConnection,
    RTCRtpReceiver,
    RTCSessionDescription,
)
from aiortc.exceptions import OperationError
from aiortc.jitterbuffer import JitterFrame
from aiortc.mediastreams import MediaStreamError
from aiortc.rtp import RtpPacket
from av import AudioFrame, AudioResampler

from calls.engines.base import CallFault
from calls.transports.outgoing.base import CONNECT_TIMEOUT_S, Dial, OutgoingTransport, Received
from calls.transports.outgoing.pipecat.rtvi import RtviReader, first_messages, key_message
from calls.transports.outgoing.reports import as_object
from calls.transports.outgoing.rtp import PacketOrder
from calls.transports.outgoing.sockets import refused, unreachable
from voicelab.audio.pcm import RATE_HZ, Audio, from_pcm16, to_pcm16
from voicelab.audio.resampling import Resampler

OPUS_RATE_HZ = 48_000
# The bot sends audio all the time, silence too.
SILENT_LINK_S = 10
FIREWALL_ADVICE = "Check that UDP can pass between the two, or give the agent a STUN or TURN server."


class Microphone(MediaStreamTrack):
    """Gives the encoder its own rate and frame length, so that it holds nothing back."""

    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self._frames: asyncio.Queue[AudioFrame] = asyncio.Queue()
        self._resampler = Resampler(RATE_HZ, OPUS_RATE_HZ)
        self._samples = 0

    def put(self, audio: Audio) -> None:
        mono = np.frombuffer(to_pcm16(self._resampler.convert(audio)), np.int16)
        frame = AudioFrame.from_ndarray(np.repeat(mono, 2)[None], "s16", "stereo")
        frame.sample_rate, frame.pts, frame.time_base = OPUS_RATE_HZ, self._samples, Fraction(1, OPUS_RATE_HZ)
        self._samples += len(mono)
        self._frames.put_nowait(frame)

    async def recv(self) -> AudioFrame:
        frame = await self._frames.get()
        self._frames.task_done()
        return frame

    async def taken(self) -> None:
        await self._frames.join()


class _NoJitterBuffer:
    def __init__(self) -> None:
        self._order = PacketOrder()

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[JitterFrame]]:
        is_due = packet.payload and self._order.is_next(packet.ssrc, packet.sequence_number)
        return False, [JitterFrame(packet.payload, packet.timestamp)] if is_due else []


def decode_on_arrival(receiver: RTCRtpReceiver) -> None:
    """aiortc holds audio back by four packets, which would add 80 ms to every wait, and has no option for it."""
    receiver._RTCRtpReceiver__jitter_buffer = _NoJitterBuffer()  # type: ignore[attr-defined]


async def audio_of(track: MediaStreamTrack) -> AsyncIterator[Audio]:
    resampler = AudioResampler("s16", "mono", RATE_HZ)
    with suppress(MediaStreamError):
        while isinstance(frame := await track.recv(), AudioFrame):
            for part in resampler.resample(frame):
                yield from_pcm16(part.to_ndarray().tobytes())


class SmallWebRtc(OutgoingTransport):
    is_continuous = True

    def __init__(self, dial: Dial) -> None:
        super().__init__(dial)
        self._rtvi = RtviReader()
        self._peer: RTCPeerConnection | None = None
        # Audio, a message, or None when the bot has left.
        self._inbox: asyncio.Queue[Audio | dict[str, Any] | None] = asyncio.Queue()

    async def connect(self) -> None:
        secrets = self.dial.secrets
        # Given no list at all, aiortc would ask a public STUN server.
        servers = [RTCIceServer(url, secrets.username or None, secrets.password or None) for url in secrets.ice_servers]
        peer = self._peer = RTCPeerConnection(RTCConfiguration(servers, bundlePolicy=RTCBundlePolicy.MAX_BUNDLE))
        self._microphone, opened = Microphone(), asyncio.Event()
        try:
            self._receiver = peer.addTransceiver(self._microphone).receiver
        except ValueError as error:
            raise CallFault("An ICE server's address looks like stun:host:3478 or turn:host:3478.") from error
        decode_on_arrival(self._receiver)
        self._channel = peer.createDataChannel("chat")
        self._channel.on("open", opened.set)
        self._channel.on("message", lambda text: self._inbox.put_nowait(as_object(text) or {}))
        self._channel.on("close", lambda: self._inbox.put_nowait(None))
        try:
            await peer.setLocalDescription(await peer.createOffer())
            await peer.setRemoteDescription(await self._answer_to(peer.localDescription))
        except (ValueError, OperationError, AssertionError) as error:
            raise CallFault(f"No WebRTC session could be agreed with the bot ({error}).") from error
        try:
            await asyncio.wait_for(opened.wait(), CONNECT_TIMEOUT_S)
        except TimeoutError as error:
            raise CallFault(f"The bot answered, but no media connection was made. {FIREWALL_ADVICE}") from error
        for message in first_messages(self.dial):
            self._channel.send(message)

    async def _answer_to(self, offer: RTCSessionDescription) -> RTCSessionDescription:
        address, secrets = self.dial.address, self.dial.secrets
        body = {"sdp": offer.sdp, "type": offer.type, "request_data": secrets.parameters}
        try:
            # Its own transport, so that no proxy is taken from the environment, though SSL_CERT_FILE is.
            # Loading the certificates takes long enough to disturb the other calls on this loop.
            wire = await asyncio.to_thread(httpx.AsyncHTTPTransport)
            async with httpx.AsyncClient(transport=wire, timeout=CONNECT_TIMEOUT_S) as client:
                response = await client.post(
                    address.removeprefix("pipecat+"), json=body, headers=secrets.headers, params=secrets.query
                )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise unreachable(address, error) from error
        if not response.is_success:
            raise refused(address, response.status_code)
        if not isinstance(sdp := (as_object(response.content) or {}).get("sdp"), str):
            raise CallFault(f"{address} gave no WebRTC answer. A Pipecat bot usually takes offers at /api/offer.")
        return RTCSessionDescription(sdp, "answer")

    async def send_audio(self, audio: Audio) -> None:
        self._rtvi.caller_sent(audio)
        self._microphone.put(audio)
        # So that an encoder that falls behind shows as lag, and not as a slow agent.
        await self._microphone.taken()

    async def send_key(self, digit: str) -> None:
        if self._channel.readyState == "open":
            self._channel.send(key_message(digit))

    async def receive(self) -> AsyncIterator[Received]:
        assert self._peer is not None
        listening, heard_at, began_at = asyncio.create_task(self._listen()), None, time.monotonic()
        try:
            while True:
                async with asyncio.timeout((heard_at or began_at) + SILENT_LINK_S - time.monotonic()):
                    item = await self._inbox.get()
                if isinstance(item, np.ndarray):
                    heard_at = time.monotonic()
                    yield item
                elif item is None or item.get("message") == {"type": "peerLeft"}:
                    break
                else:
                    for received in self._rtvi.read(item, self.now_s()):
                        yield received
        except TimeoutError as error:
            if heard_at:
                raise CallFault(f"The connection to the agent was lost (no audio for {SILENT_LINK_S} s).") from error
            raise CallFault(
                f"The audio is one-way: none came from the bot in {SILENT_LINK_S} s. Check its audio_out_enabled."
            ) from error
        finally:
            listening.cancel()
        if self._peer.connectionState == "failed":
            raise CallFault("The connection to the agent was lost.")

    async def _listen(self) -> None:
        if self._receiver.track:
            async for audio in audio_of(self._receiver.track):
                self._inbox.put_nowait(audio)

    async def close(self) -> None:
        if self._peer:
            await self._peer.close()
