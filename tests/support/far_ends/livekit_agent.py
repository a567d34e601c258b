"""An agent inside the stand-in LiveKit server. It has no jitter buffer, so all that it adds is its known delay."""

import json
from types import SimpleNamespace

from aiortc.codecs.base import EncoderConfig
from aiortc.codecs.opus import OpusDecoder, OpusEncoder
from aiortc.jitterbuffer import JitterFrame
from av import AudioResampler
from livekit.protocol import models

from calls.transports.outgoing.pipecat.webrtc import Microphone
from tests.support.far_ends.livekit_server import LiveKitServer, Member
from tests.support.far_ends.webrtc import whole_frame
from voicelab.audio.pcm import RATE_HZ, from_pcm16


class ResidentAgent(Member):
    def __init__(self, end, made, members):
        super().__init__(members, "agent", models.ParticipantInfo.AGENT)
        self._end, self._reports = end, end.reports_for(json.loads(made.metadata))
        self._decoder, self._encoder, self._speaker = OpusDecoder(), OpusEncoder(), Microphone()
        self._resampler = AudioResampler("s16", "mono", RATE_HZ)
        if end.failure != "one_way":
            self.info.tracks.add(sid="TR_agent", source="MICROPHONE")

    def take_audio(self, payload, timestamp):
        while self._reports:
            user = {"topic": "voicelab", "payload": self._reports.pop(0).encode()}
            self.share(models.DataPacket(user=user).SerializeToString())
        for frame in self._decoder.decode(JitterFrame(payload, timestamp)):
            for part in self._resampler.resample(frame):
                self._speaker.put(self._end.reply_to(whole_frame(from_pcm16(part.to_ndarray().tobytes()))))
                payloads, at = self._encoder.encode(self._speaker._frames.get_nowait(), config=CONFIG)
                for encoded in payloads:
                    self.add(SimpleNamespace(payload=encoded, timestamp=at))

    def take_data(self, packet):
        self._end.keys += packet.sip_dtmf.digit


CONFIG = EncoderConfig(content_hint="", max_payload_size=1200, target_bitrate=None)


class LiveKitEnd(LiveKitServer):
    async def dispatch(self, made, metadata):
        self._agent = ResidentAgent(self, made, self.rooms[made.name][1])
        await self._agent.enter()

    async def hang_up(self):
        await self._agent.leave()

    async def drop(self):
        await self._agent.leave("CONNECTION_TIMEOUT")

    async def one_way(self):
        pass
