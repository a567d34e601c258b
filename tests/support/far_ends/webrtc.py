"""A bot behind SmallWebRTC. Unlike Pipecat it has no jitter buffer, so all that it adds is its known delay."""

import json
import re
from contextlib import asynccontextmanager

import numpy as np
from aiohttp import web
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription

from calls.transports.outgoing.pipecat.webrtc import Microphone, audio_of, decode_on_arrival
from tests.support.far_ends.base import FarEnd
from tests.support.far_ends.sockets import rtvi_answers
from voicelab.audio.pcm import FRAME_SAMPLES


def whole_frame(audio):
    """A resampler's first frame is a little short."""
    return np.pad(audio, (FRAME_SAMPLES - len(audio), 0))


class SmallWebRtcEnd(FarEnd):
    _peer = None
    _is_mute = False

    @asynccontextmanager
    async def serving(self, tls=None):
        async with self.http_server([web.post("/api/offer", self._answer)], tls) as server:
            try:
                yield f"pipecat+http{server}/api/offer"
            finally:
                if self._peer:
                    await self._peer.close()

    async def _answer(self, request):
        self.require_secret(request)
        offer = await request.json()
        self.offered_sdp = offer["sdp"]
        if self.failure == "wrong_codec":
            return web.json_response({"sdp": re.sub(r"/4?8000", "/7", offer["sdp"].replace("actpass", "active"))})
        peer = self._peer = RTCPeerConnection(RTCConfiguration([]))
        self.open_calls += 1

        @peer.on("datachannel")
        def talk(channel):
            self._channel = channel
            channel.on("message", lambda text: [channel.send(answer) for answer in rtvi_answers(self, text)])

        @peer.on("connectionstatechange")
        def count():
            if peer.connectionState == "closed":
                self.open_calls = 0

        await peer.setRemoteDescription(RTCSessionDescription(offer["sdp"], offer["type"]))
        [receiver], speaker = peer.getReceivers(), Microphone()
        decode_on_arrival(receiver)
        peer.addTrack(speaker)
        await peer.setLocalDescription(await peer.createAnswer())
        self.spawn(self._converse(receiver.track, speaker))
        return web.json_response({"sdp": peer.localDescription.sdp, "type": "answer", "pc_id": "1"})

    async def _converse(self, track, speaker):
        async for audio in audio_of(track):
            reply = self.reply_to(whole_frame(audio))
            if not self._is_mute and self.failure != "one_way":
                speaker.put(reply)

    async def hang_up(self):
        self._channel.send(json.dumps({"type": "signalling", "message": {"type": "peerLeft"}}))

    async def drop(self):
        self._is_mute = True

    async def one_way(self):
        pass
