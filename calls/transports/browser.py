"""The browser transport. With each frame of its microphone, the page reports how much of the agent it played.

The agent is one stream of samples, numbered from zero, so a report need not carry any of its audio back.
"""

import asyncio
import struct
import time
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from math import inf

from starlette.status import WS_1000_NORMAL_CLOSURE, WS_1001_GOING_AWAY
from starlette.websockets import WebSocket, WebSocketDisconnect

from calls.audio.playback import Piece
from calls.engines.base import CallFault
from calls.record.events import Event, Notice
from calls.transports.base import Frame, Transport
from calls.transports.lag import NOTABLE_REMOTE_LAG_S, LagWatch
from voicelab.audio.pcm import FRAME_S, FRAME_SAMPLES, RATE_HZ, Audio, from_pcm16, samples, silence, to_pcm16

REPORT = struct.Struct("<IHHI")
FRAME_BYTES = REPORT.size + 2 * FRAME_SAMPLES
LONGEST_DELAY_SAMPLES = samples(2)
CHUNK_SAMPLES = samples(0.1)
# Any more, and on a slow link an order to stop would wait behind audio that nobody will hear.
LEAD_SAMPLES = samples(2)
QUIET_LIMIT_S = 15.0
# A sound card's clock may run a little fast, and frames may come in a burst.
FASTEST_RATE, BURST_S = 1.02, 2.0


@dataclass
class PlaybackReport:
    """`count` samples of the agent, from `position` in its stream, were played from sample `start` of a frame.

    Whatever came before `position` has been played or dropped. A sound takes `delay` samples to leave the speaker
    and reach the page again by the microphone.
    """

    position: int
    start: int
    count: int
    delay: int


class ReportedPlayback:
    """Rebuilds, from the browser's reports, the agent as the caller heard it."""

    def __init__(self) -> None:
        self.queued = 0
        self.reported = 0
        self._pieces: deque[tuple[int, Piece]] = deque()
        # Played but not yet audible. Their `start` is counted from the start of the call.
        self._runs: deque[PlaybackReport] = deque()
        self._delay = self._now = 0

    def push(self, audio: Audio) -> Piece:
        piece = Piece(audio, ready_s=inf)
        self._pieces.append((self.queued, piece))
        self.queued += len(audio)
        return piece

    def next_frame(self, report: PlaybackReport) -> Audio:
        self.reported = report.position + report.count
        if not self._runs:
            # Only in a silence, since a changed delay would tear the agent or fold it over itself.
            self._delay = report.delay
            self._drop_before(report.position)
        if report.count:
            self._runs.append(PlaybackReport(report.position, self._now + report.start + self._delay, report.count, 0))
        audible = silence(FRAME_SAMPLES)
        while self._runs and self._runs[0].start < self._now + FRAME_SAMPLES:
            self._sound(self._runs[0], audible)
            if not self._runs[0].count:
                self._runs.popleft()
        self._now += FRAME_SAMPLES
        return audible

    def _sound(self, run: PlaybackReport, audible: Audio) -> None:
        """Move as much of `run` into the frame as one piece holds."""
        self._drop_before(run.position)
        first, piece = self._pieces[0]
        into_piece, into_frame = run.position - first, run.start - self._now
        part = piece.audio[into_piece : into_piece + min(run.count, FRAME_SAMPLES - into_frame)]
        audible[into_frame : into_frame + len(part)] = part
        if piece.started_s is None:
            piece.ready_s = piece.started_s = run.start / RATE_HZ
        piece.played_samples += len(part)
        run.position, run.start, run.count = run.position + len(part), run.start + len(part), run.count - len(part)
        self._drop_before(run.position)

    def _drop_before(self, position: int) -> None:
        while self._pieces and self._pieces[0][0] + len(self._pieces[0][1].audio) <= position:
            self._pieces.popleft()[1].done = True


class BrowserTransport(Transport):
    """`socket` has been accepted. Whoever accepted it closes it, and so can tell the page how the call ended."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._playback = ReportedPlayback()
        self._unsent: deque[Audio] = deque()
        self._sent = 0
        self._must_clear = False
        self._may_send = asyncio.Event()

    def play(self, audio: Audio) -> Piece:
        self._unsent.extend(audio[at : at + CHUNK_SAMPLES] for at in range(0, len(audio), CHUNK_SAMPLES))
        self._may_send.set()
        return self._playback.push(audio)

    def clear(self) -> None:
        """The pieces stay open until the page reports that it has dropped them, since it plays on until then."""
        self._unsent.clear()
        self._sent, self._must_clear = self._playback.queued, True
        self._may_send.set()

    async def traffic(self) -> AsyncGenerator[Frame | Event]:
        sender = asyncio.create_task(self._keep_sending())
        answered_at, heard_s, lag = time.monotonic(), 0.0, LagWatch(NOTABLE_REMOTE_LAG_S)
        try:
            while True:
                report, caller = await self._receive_frame()
                heard_s += FRAME_S
                elapsed_s = time.monotonic() - answered_at
                if heard_s > elapsed_s * FASTEST_RATE + BURST_S:
                    raise CallFault("The browser sent audio faster than it can be spoken.")
                for slip in lag.fell_behind(heard_s, elapsed_s):
                    yield slip
                voice = self._playback.next_frame(report)
                if self._unsent:
                    self._may_send.set()
                yield Frame(caller, voice)
        except WebSocketDisconnect as left:
            if not heard_s:
                raise CallFault("The browser left before the call was answered.") from None
            if left.code not in (WS_1000_NORMAL_CLOSURE, WS_1001_GOING_AWAY):
                yield Notice(at_s=round(heard_s, 3), text="The connection to the browser was lost.")
        finally:
            sender.cancel()

    async def _receive_frame(self) -> tuple[PlaybackReport, Audio]:
        try:
            async with asyncio.timeout(QUIET_LIMIT_S):
                message = await self._socket.receive()
        except TimeoutError:
            raise CallFault(f"No audio came from the browser for {QUIET_LIMIT_S:g} s.") from None
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect(message["code"])
        data = message.get("bytes") or b""
        if len(data) != FRAME_BYTES:
            raise CallFault(f"The browser sent something other than a binary frame of {FRAME_BYTES} bytes.")
        report = PlaybackReport(*REPORT.unpack_from(data))
        is_possible = (
            self._playback.reported <= report.position <= self._sent - report.count
            and report.start + report.count <= FRAME_SAMPLES
            and report.delay <= LONGEST_DELAY_SAMPLES
        )
        if not is_possible:
            raise CallFault("The browser reported playback that cannot have happened.")
        return report, from_pcm16(data[REPORT.size :])

    async def _keep_sending(self) -> None:
        # A socket that has gone is noticed where frames are received.
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.send_json({"type": "answered"})
            while True:
                if self._must_clear:
                    self._must_clear = False
                    await self._socket.send_json({"type": "clear", "position": self._sent})
                elif self._unsent and self._sent - self._playback.reported < LEAD_SAMPLES:
                    chunk = self._unsent.popleft()
                    self._sent += len(chunk)
                    await self._socket.send_bytes(to_pcm16(chunk))
                else:
                    self._may_send.clear()
                    await self._may_send.wait()
