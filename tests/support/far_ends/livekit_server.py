"""A LiveKit server for one agent: rooms, dispatch to a worker, and Opus and data relayed between the real clients."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from fractions import Fraction
from itertools import count

import jwt
from aiohttp import web
from aiortc import MediaStreamTrack, RTCBundlePolicy, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.sdp import candidate_from_sdp
from av import Packet
from livekit import api
from livekit.protocol import agent, models, room, rtc

from tests.support.far_ends.base import SECRET, FarEnd, until

KEY = "APIkey"
OPUS_CLOCK = Fraction(1, 48_000)
numbers = count(1)


async def add_candidate(peer, candidate):
    await until(lambda: peer.remoteDescription)
    await peer.addIceCandidate(candidate)


class Relayed(MediaStreamTrack):
    kind = "audio"

    def __init__(self, track_sid):
        super().__init__()
        self._id, self.packets = track_sid, asyncio.Queue()

    async def recv(self):
        return await self.packets.get()


class Member:
    def __init__(self, members, identity, kind=models.ParticipantInfo.STANDARD, attributes=None):
        self.members = members
        self.info = models.ParticipantInfo(
            sid=f"PA_{next(numbers)}", identity=identity, kind=kind, state="ACTIVE", attributes=attributes
        )
        self.info.permission.MergeFrom(
            models.ParticipantPermission(can_publish=True, can_subscribe=True, can_publish_data=True)
        )

    @property
    def others(self):
        return [member for member in self.members if member is not self]

    async def announce(self):
        self.info.version += 1
        for member in list(self.members):
            await member.tell(update={"participants": [self.info]})

    async def enter(self):
        self.members.append(self)
        # Somebody may have come since it was told who is here.
        await self.tell(update={"participants": [other.info for other in self.others]})
        await self.announce()
        for other in self.others:
            await asyncio.gather(self.subscribe(other), other.subscribe(self))

    async def leave(self, reason="CLIENT_INITIATED"):
        if self in self.members:
            self.members.remove(self)
            self.info.MergeFrom(models.ParticipantInfo(state="DISCONNECTED", disconnect_reason=reason))
            await self.announce()

    def add(self, packet, retransmitted=False):
        """In the place of a receiver's jitter buffer: passes each packet on as it comes."""
        for other in self.others:
            other.take_audio(packet.payload, packet.timestamp)
        return False, []

    def share(self, data):
        packet = models.DataPacket.FromString(data)
        packet.participant_identity, packet.participant_sid = self.info.identity, self.info.sid
        for other in self.others:
            other.take_data(packet)

    async def tell(self, **response):
        pass

    async def subscribe(self, other):
        pass


class Client(Member):
    def __init__(self, socket, *args):
        super().__init__(*args)
        configuration = RTCConfiguration([], bundlePolicy=RTCBundlePolicy.MAX_BUNDLE)
        self.socket, self.up, self.down = socket, RTCPeerConnection(configuration), RTCPeerConnection(configuration)
        self._reliable, self._track = self.down.createDataChannel("_reliable"), None
        self.down.createDataChannel("_lossy")
        self.up.on("datachannel", lambda channel: channel.on("message", self.share))
        self._answered, self._answering, self._unsent, self._flowing = asyncio.Lock(), asyncio.Lock(), [], []
        self._reliable.on("open", lambda: [self._reliable.send(data) for data in self._unsent])

    async def tell(self, **response):
        with suppress(ConnectionError):
            await self.socket.send_bytes(rtc.SignalResponse(**response).SerializeToString())

    async def offer(self):
        await self._answered.acquire()
        await self.down.setLocalDescription(await self.down.createOffer())
        await self.tell(offer={"type": "offer", "sdp": self.down.localDescription.sdp, "id": next(numbers)})

    async def subscribe(self, other):
        if other.info.tracks and not self._track:
            self._track = Relayed(other.info.tracks[0].sid)
            # aiortc never starts a track that was added while it was still connecting.
            await until(lambda: self.down.connectionState == "connected")
            async with self._answered:
                sender = self.down.addTransceiver(self._track, "sendonly").sender
                sender._stream_id = f"{other.info.sid}|{self._track.id}"
            await self.offer()

    def take_audio(self, payload, timestamp):
        if self._track and self._track in self._flowing:
            packet = Packet(payload)
            packet.pts, packet.time_base = timestamp, OPUS_CLOCK
            self._track.packets.put_nowait(packet)

    def take_data(self, packet):
        send = self._reliable.send if self._reliable.readyState == "open" else self._unsent.append
        send(packet.SerializeToString())

    async def obey(self, request, spawn):
        match request.WhichOneof("message"):
            case "offer":
                spawn(self._answer(request.offer))
            case "answer":
                await self.down.setRemoteDescription(RTCSessionDescription(request.answer.sdp, "answer"))
                self._flowing = [sender.track for sender in self.down.getSenders()]
                self._answered.release()
            case "trickle":
                given = json.loads(request.trickle.candidateInit)
                candidate = candidate_from_sdp(given["candidate"].removeprefix("candidate:"))
                candidate.sdpMid, candidate.sdpMLineIndex = given["sdpMid"], given["sdpMLineIndex"]
                spawn(add_candidate(self.up if request.trickle.target == rtc.PUBLISHER else self.down, candidate))
            case "add_track":
                asked = request.add_track
                track = self.info.tracks.add(sid=f"TR_{next(numbers)}", name=asked.name, source=asked.source)
                await self.tell(track_published={"cid": asked.cid, "track": track})
                await self.announce()
                for other in self.others:
                    spawn(other.subscribe(self))
                spawn(self._confirm_subscription(track.sid))
            case "update_metadata":
                self.info.attributes.update(request.update_metadata.attributes)
                await self.announce()
                await self.tell(request_response={"request_id": request.update_metadata.request_id})
            case "ping_req":
                await self.tell(pong_resp={"last_ping_timestamp": request.ping_req.timestamp})
            case "leave":
                await self.leave()

    async def _answer(self, offer):
        async with self._answering:
            await self.up.setRemoteDescription(RTCSessionDescription(offer.sdp, "offer"))
            for receiver in self.up.getReceivers():
                receiver._RTCRtpReceiver__jitter_buffer = self
            await self.up.setLocalDescription(await self.up.createAnswer())
            await self.tell(answer={"type": "answer", "sdp": self.up.localDescription.sdp, "id": offer.id})
            await until(lambda: self.up.connectionState == "connected")

    async def _confirm_subscription(self, track_sid):
        """An agent holds its speech until somebody listens."""
        await until(lambda: any(getattr(other, "_flowing", True) for other in self.others))
        await self.tell(track_subscribed={"track_sid": track_sid})


class LiveKitServer(FarEnd):
    secrets = {"api_key": KEY, "api_secret": SECRET}
    wrong_secrets = {"api_key": KEY, "api_secret": f"not-{SECRET}"}
    agent_name = "front-desk"

    @asynccontextmanager
    async def serving(self, tls=None):
        self.rooms, self._jobs, self.worker = {}, {}, None
        routes = [
            web.post("/twirp/livekit.RoomService/CreateRoom", self._create),
            web.post("/twirp/livekit.RoomService/DeleteRoom", self._delete),
            web.get("/rtc", self._join),
            web.get("/agent", self._employ),
        ]
        async with self.http_server(routes, tls) as server:
            self.url = f"ws{server}"
            yield f"livekit+{self.url}/{self.agent_name}"

    def _claims(self, request, grant):
        token = request.query.get("access_token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        with suppress(jwt.InvalidTokenError):
            claims = api.TokenVerifier(KEY, SECRET).verify(token)
            if getattr(claims.video, grant):
                return claims
        raise web.HTTPUnauthorized(text="invalid token")

    async def _create(self, request):
        self._claims(request, "room_create")
        asked = room.CreateRoomRequest.FromString(await request.read())
        made = models.Room(sid=f"RM_{next(numbers)}", name=asked.name, metadata=asked.metadata)
        self.rooms[made.name] = (made, [])
        self.open_calls = len(self.rooms)
        for dispatch in asked.agents:
            if dispatch.agent_name == self.agent_name:
                await self.dispatch(made, dispatch.metadata)
        return web.Response(body=made.SerializeToString())

    async def dispatch(self, made, metadata):
        job = agent.Job(id=f"AJ_{next(numbers)}", room=made, agent_name=self.agent_name, metadata=metadata)
        self._jobs[job.id] = job
        await self._tell_worker(availability={"job": job})

    async def _delete(self, request):
        self._claims(request, "room_create")
        _, members = self.rooms.pop(room.DeleteRoomRequest.FromString(await request.read()).room, (None, []))
        self.open_calls = len(self.rooms)
        for member in list(members):
            await member.tell(leave={"reason": "ROOM_DELETED", "action": "DISCONNECT"})
        return web.Response(body=b"")

    async def _join(self, request):
        claims, socket = self._claims(request, "room_join"), web.WebSocketResponse()
        if claims.video.room not in self.rooms or request.query.get("reconnect"):
            raise web.HTTPNotFound
        made, members = self.rooms[claims.video.room]
        await socket.prepare(request)
        client = Client(socket, members, claims.identity, (claims.kind or "standard").upper(), claims.attributes)
        others = [member.info for member in members]
        joined = {"room": made, "participant": client.info, "other_participants": others, "subscriber_primary": True}
        await client.tell(join={**joined, "ping_interval": 5, "ping_timeout": 15, "server_version": "1.9.0"})
        await client.offer()
        self.spawn(client.enter())
        try:
            async for message in socket:
                await client.obey(rtc.SignalRequest.FromString(message.data), self.spawn)
        finally:
            await client.leave("SIGNAL_CLOSE")
            await asyncio.gather(client.up.close(), client.down.close())
        return socket

    async def _tell_worker(self, **message):
        await self.worker.send_bytes(agent.ServerMessage(**message).SerializeToString())

    async def _employ(self, request):
        self._claims(request, "agent")
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            said = agent.WorkerMessage.FromString(message.data)
            if said.HasField("register") and said.register.agent_name == self.agent_name:
                self.worker = socket
                await self._tell_worker(register={"worker_id": "AW_1"})
            elif said.HasField("ping"):
                await self._tell_worker(pong={"last_timestamp": said.ping.timestamp})
            elif said.availability.available:
                job = self._jobs.pop(said.availability.job_id)
                token = api.AccessToken(KEY, SECRET).with_identity(f"agent-{job.id}").with_kind("agent")
                token = token.with_grants(api.VideoGrants(room_join=True, room=job.room.name, agent=True))
                await self._tell_worker(assignment={"job": job, "token": token.to_jwt()})
        return socket
