"""A Pipecat bot behind a WebSocket with the protobuf serializer."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from av import AudioFrame, AudioResampler
from google.protobuf.message import DecodeError

from calls.engines.base import CallFault
from calls.transports.outgoing.base import Clear, Dial, Received
from calls.transports.outgoing.pipecat.frames import PipecatFrame
from calls.transports.outgoing.pipecat.rtvi import RtviReader, first_messages, key_message
from calls.transports.outgoing.reports import as_object
from calls.transports.outgoing.sockets import WebSocketTransport
from voicelab.audio.pcm import RATE_HZ, Audio, from_pcm16, to_pcm16

LAYOUTS = {1: "mono", 2: "stereo"}
RATES_HZ = range(8000, 96_001)
WAV_HEADER_BYTES = 44
NOT_PROTOBUF = (
    "The agent sent something that is not a Pipecat frame. Give the bot's transport a ProtobufFrameSerializer or, "
    "if it has Twilio's serializer, begin its address with ws://."
)


class PipecatWebSocket(WebSocketTransport):
    def __init__(self, dial: Dial) -> None:
        super().__init__(dial)
        self._rtvi = RtviReader()
        self._format = (0, 0)

    async def connect(self) -> None:
        await self.open(self.dial.address.removeprefix("pipecat+"), self.dial.secrets.headers, self.dial.secrets.query)
        for message in first_messages(self.dial):
            await self._send_frame(message={"data": message})

    async def send_audio(self, audio: Audio) -> None:
        self._rtvi.caller_sent(audio)
        await self._send_frame(audio={"audio": to_pcm16(audio), "sample_rate": RATE_HZ, "num_channels": 1})

    async def send_key(self, digit: str) -> None:
        await self._send_frame(message={"data": key_message(digit)})

    async def _send_frame(self, **body: Any) -> None:
        await self.send(PipecatFrame(**body).SerializeToString())

    def read(self, message: str | bytes) -> Iterator[Received]:
        if isinstance(message, str):
            raise CallFault(NOT_PROTOBUF)
        try:
            frame = PipecatFrame.FromString(message)
        except DecodeError as error:
            raise CallFault(NOT_PROTOBUF) from error
        if frame.HasField("audio"):
            yield from self._audio(frame.audio.audio, frame.audio.sample_rate, frame.audio.num_channels)
        elif frame.HasField("interruption"):
            yield Clear()
        elif body := as_object(frame.message.data):
            yield from self._rtvi.read(body, self.now_s())

    def _audio(self, pcm: bytes, rate_hz: int, channels: int) -> Iterator[Audio]:
        # A transport with `add_wav_header` puts one on every frame.
        pcm = pcm[WAV_HEADER_BYTES:] if pcm[:4] + pcm[8:12] == b"RIFFWAVE" else pcm
        if rate_hz not in RATES_HZ or channels not in LAYOUTS or len(pcm) % (2 * channels):
            raise CallFault(
                f"The bot's audio is not 16-bit PCM that the Lab can play ({rate_hz} Hz, {channels} channels)."
            )
        if (rate_hz, channels) != self._format:
            self._format, self._resampler = (rate_hz, channels), AudioResampler("s16", "mono", RATE_HZ)
        if pcm:
            frame = AudioFrame.from_ndarray(np.frombuffer(pcm, np.int16)[None], "s16", LAYOUTS[channels])
            frame.sample_rate = rate_hz
            yield from (from_pcm16(part.to_ndarray().tobytes()) for part in self._resampler.resample(frame))
