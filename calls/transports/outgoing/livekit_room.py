"""A LiveKit agent: the Lab makes a room for the call, has the agent dispatched to it, and joins as the caller."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import timedelta
from itertools import count
from typing import Any
from urllib.parse import unquote, urlsplit
from uuid import uuid4

import aiohttp
import numpy as np
from google.protobuf.message import DecodeError
from livekit import api, rtc

from calls.engines.base import CallFault
from calls.record.events import AudioHeld, Notice
from calls.transports.outgoing.base import CONNECT_TIMEOUT_S, KEYS, Dial, OutgoingTransport, Received
from calls.transports.outgoing.reports import REPORT_KINDS, as_object, opening, read_report
from calls.transports.outgoing.sockets import refused, unreachable
from voicelab.audio.pcm import RATE_HZ, Audio, from_pcm16, to_pcm16

TOPIC = "voicelab"
# The server closes a room that is empty for this long, so even a Lab that was killed leaves none.
EMPTY_ROOM_S = 30
AGENT_JOINS_S = 20
RECONNECT_S = 10
INSPECT_EVERY_S = 0.25
JUDGE_AFTER_S = 12
CLOSING_STEP_S = 2
TEN_MS = RATE_HZ // 100
HANG_UPS = (
    rtc.DisconnectReason.ROOM_DELETED,
    rtc.DisconnectReason.ROOM_CLOSED,
    rtc.DisconnectReason.PARTICIPANT_REMOVED,
    rtc.DisconnectReason.CLIENT_INITIATED,
)

# Its native library reports every missing video driver as an error.
logging.getLogger("livekit").addFilter(lambda record: not record.getMessage().startswith("libwebrtc"))


class LiveKitRoom(OutgoingTransport):
    is_continuous = True

    def __init__(self, dial: Dial) -> None:
        super().__init__(dial)
        address = urlsplit(dial.address.removeprefix("livekit+"))
        self._url, self._agent_name = f"{address.scheme}://{address.netloc}", unquote(address.path.strip("/"))
        self._name = f"voicelab-{uuid4().hex}"
        self._server: api.LiveKitAPI | None = None
        self._room: rtc.Room | None = None
        self._stream: rtc.AudioStream | None = None
        self._agent = ""
        self._lost: asyncio.TimerHandle | None = None
        # None comes when the agent has left.
        self._inbox: asyncio.Queue[Audio | dict[str, Any] | AudioHeld | Notice | CallFault | None] = asyncio.Queue()

    def _keys(self) -> tuple[str, str]:
        key, secret = self.dial.secrets.api_key, self.dial.secrets.api_secret
        # The environment's key signs only for the environment's own server.
        if not key and urlsplit(os.environ.get("LIVEKIT_URL", "")).netloc == urlsplit(self._url).netloc:
            key, secret = os.environ.get("LIVEKIT_API_KEY", ""), os.environ.get("LIVEKIT_API_SECRET", "")
        if not (key and secret):
            raise CallFault(
                "A LiveKit agent needs an API key and secret. Save them with the agent, or set LIVEKIT_URL, "
                "LIVEKIT_API_KEY and LIVEKIT_API_SECRET for this server."
            )
        return key, secret

    async def connect(self) -> None:
        key, secret = self._keys()
        await self._make_room(key, secret)
        token = api.AccessToken(key, secret).with_identity("voicelab-caller").with_ttl(timedelta(minutes=10))
        token = token.with_grants(api.VideoGrants(room_join=True, room=self._name))
        if number := self.dial.secrets.caller_number:
            token = token.with_attributes({"sip.phoneNumber": number})
        room = self._room = rtc.Room()
        agents_track = self._follow(room)
        self._microphone = rtc.AudioSource(RATE_HZ, 1, queue_size_ms=0)
        try:
            await room.connect(self._url, token.to_jwt(), rtc.RoomOptions(connect_timeout=CONNECT_TIMEOUT_S))
            await room.local_participant.publish_track(
                rtc.LocalAudioTrack.create_audio_track("microphone", self._microphone),
                rtc.TrackPublishOptions(source=rtc.TrackSource.SOURCE_MICROPHONE, dtx=False),
            )
        except (rtc.ConnectError, rtc.participant.PublishTrackError) as error:
            raise unreachable(self.dial.address, error) from error
        try:
            track = await asyncio.wait_for(agents_track, AGENT_JOINS_S)
        except TimeoutError as error:
            raise CallFault(self._why_silent(room)) from error
        self._track, self._stream = track, rtc.AudioStream(track, sample_rate=RATE_HZ)

    async def _make_room(self, key: str, secret: str) -> None:
        parameters = self.dial.secrets.parameters
        dispatch = api.RoomAgentDispatch(
            agent_name=self._agent_name, metadata=json.dumps(parameters) if parameters else ""
        )
        request = api.CreateRoomRequest(
            name=self._name,
            empty_timeout=EMPTY_ROOM_S,
            departure_timeout=EMPTY_ROOM_S,
            # Only the holder of the key can write this, so the plug-in trusts it.
            metadata=json.dumps(opening(self.dial)),
            agents=[dispatch] if self._agent_name or parameters else [],
        )
        self._server = api.LiveKitAPI(self._url, key, secret, failover=False)
        try:
            await self._server.room.create_room(request)
        except api.TwirpError as error:
            raise refused(self.dial.address, error.status) from error
        except (aiohttp.ClientError, OSError, DecodeError) as error:
            raise unreachable(self.dial.address, error) from error

    def _why_silent(self, room: rtc.Room) -> str:
        if room.remote_participants:
            return f"The audio is one-way: the agent joined the room, but published no audio in {AGENT_JOINS_S} s."
        named = f"the agent_name {self._agent_name!r}" if self._agent_name else "no agent_name"
        return f"No agent joined the room in {AGENT_JOINS_S} s. Check that a worker with {named} is running."

    def _follow(self, room: rtc.Room) -> asyncio.Future[rtc.Track]:
        loop, put = asyncio.get_running_loop(), self._inbox.put_nowait
        agents_track: asyncio.Future[rtc.Track] = loop.create_future()

        def subscribed(track: rtc.Track, publication: rtc.TrackPublication, sender: rtc.Participant) -> None:
            is_speech = track.kind == rtc.TrackKind.KIND_AUDIO and publication.name != "background_audio"
            if is_speech and not agents_track.done():
                self._agent = sender.identity
                agents_track.set_result(track)

        def received(packet: rtc.DataPacket) -> None:
            if packet.topic == TOPIC:
                put(as_object(packet.data) or {})

        def left(participant: rtc.Participant) -> None:
            # While the Lab reconnects, the others seem to leave.
            if participant.identity == self._agent and not self._lost:
                put(None if participant.disconnect_reason in (None, *HANG_UPS) else _lost("the agent dropped out"))

        def reconnecting() -> None:
            self._lost = self._lost or loop.call_later(RECONNECT_S, put, _lost("the server stopped answering"))

        def reconnected() -> None:
            if self._lost:
                self._lost = self._lost.cancel()  # type: ignore[func-returns-value]

        room.on("track_subscribed", subscribed)
        room.on("data_received", received)
        room.on("participant_disconnected", left)
        room.on("reconnecting", reconnecting)
        room.on("reconnected", reconnected)
        room.on("disconnected", lambda reason: put(None if reason in HANG_UPS else _lost("the room was left")))
        return agents_track

    async def send_audio(self, audio: Audio) -> None:
        # With no queue of its own, the source takes exactly 10 ms at a time.
        for part in audio.reshape(-1, TEN_MS):
            await self._microphone.capture_frame(rtc.AudioFrame(to_pcm16(part), RATE_HZ, 1, TEN_MS))

    async def send_key(self, digit: str) -> None:
        if self._room and digit in KEYS:
            with suppress(rtc.participant.PublishDTMFError):
                await self._room.local_participant.publish_dtmf(code=KEYS.index(digit), digit=digit)

    async def receive(self) -> AsyncIterator[Received]:
        tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._inspect_link())]
        try:
            while (item := await self._inbox.get()) is not None:
                if isinstance(item, CallFault):
                    raise item
                if isinstance(item, np.ndarray | AudioHeld | Notice):
                    yield item
                elif item.get("event") in REPORT_KINDS:
                    for event in read_report(item, self.now_s()):
                        yield event
        finally:
            for task in tasks:
                task.cancel()

    async def _listen(self) -> None:
        assert self._stream is not None
        async for event in self._stream:
            self._inbox.put_nowait(from_pcm16(bytes(event.frame.data)))

    async def _inspect_link(self) -> None:
        """Only the client's counters tell how long its jitter buffer holds audio, and whether any comes at all."""
        put, delay_s, emitted = self._inbox.put_nowait, 0.0, 0
        for inspections in count(1):
            await asyncio.sleep(INSPECT_EVERY_S)
            found = [stats.inbound_rtp for stats in await self._track.get_stats() if stats.HasField("inbound_rtp")]
            if found and (now := found[0].inbound).jitter_buffer_emitted_count > emitted:
                held_s = (now.jitter_buffer_delay - delay_s) / (now.jitter_buffer_emitted_count - emitted)
                delay_s, emitted = now.jitter_buffer_delay, now.jitter_buffer_emitted_count
                put(AudioHeld(at_s=self.now_s(), held_ms=max(0, 1000 * held_s)))
            if inspections != round(JUDGE_AFTER_S / INSPECT_EVERY_S):
                continue
            if emitted:
                text = f"LiveKit's client held the agent's audio for about {1000 * delay_s / emitted:.0f} ms"
                put(Notice(at_s=self.now_s(), text=f"{text}, as a caller's would. The waits leave that out."))
            else:
                advice = "Check that UDP can pass between the Lab and the server, or that its TURN server is on."
                put(CallFault(f"The audio is one-way: none came in {JUDGE_AFTER_S} s. {advice}"))

    async def close(self) -> None:
        try:
            if self._room:
                with suppress(TimeoutError):
                    async with asyncio.timeout(CLOSING_STEP_S):
                        if self._stream:
                            await self._stream.aclose()
                        await self._room.disconnect()
                        await self._microphone.aclose()
        finally:
            if self._server:
                with suppress(api.TwirpError, aiohttp.ClientError, OSError, DecodeError):
                    deleting = self._server.room.delete_room(api.DeleteRoomRequest(room=self._name))
                    await asyncio.wait_for(deleting, CLOSING_STEP_S)
                await self._server.aclose()


def _lost(how: str) -> CallFault:
    return CallFault(f"The connection to the agent was lost ({how}).")
