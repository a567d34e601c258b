"""Joins any transport to any engine, keeps what passes between them, and enforces the hang-up timers."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import aclosing
from typing import Any, Literal, Protocol

from calls.audio.playback import Piece
from calls.engines.base import CallFault, Engine
from calls.record.events import Ended, Event, KeyPressed
from calls.record.snapshot import Snapshot
from calls.transports.base import Frame, Transport
from voicelab.audio.pcm import RATE_HZ, Audio, silence
from voicelab.inference.faults import ModelFault

logger = logging.getLogger(__name__)

RING_TIMEOUT_S = 180
CLOSE_TIMEOUT_S = 5
# For calls whose settings the Lab does not know.
LONGEST_CALL_S = 3600


class Recorder(Protocol):
    def record(self, frame: Frame) -> None: ...

    def note(self, event: Event) -> None: ...


class Runner:
    """Also the engine's `Link`."""

    def __init__(self, transport: Transport, engine: Engine, snapshot: Snapshot, recorder: Recorder) -> None:
        self._transport, self._engine, self._recorder = transport, engine, recorder
        self._idle_limit_s = float(snapshot.value("idle_hangup_s") or "inf")
        self._length_limit_s = float(snapshot.value("max_call_s") or LONGEST_CALL_S)
        self._samples = 0
        self.played = silence(0)
        self._frame_passed = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._ending: asyncio.Future[Ended] = asyncio.get_running_loop().create_future()

    async def run(self) -> Ended:
        """Hold the call to its end. A fault is reported in the result, never raised."""
        self.spawn(self._converse())
        try:
            ended = await asyncio.shield(self._ending)
        finally:
            await self._hang_up_both()
        ended = ended.model_copy(update={"at_s": self.now_s})
        self.note(ended)
        return ended

    @property
    def caller_is_waiting(self) -> bool:
        return self._transport.caller_is_waiting

    @property
    def now_s(self) -> float:
        return self._samples / RATE_HZ

    async def sleep(self, duration_s: float) -> None:
        until_s = self.now_s + duration_s
        while self.now_s < until_s:
            await self._frame_passed.wait()

    def play(self, audio: Audio) -> Piece:
        return self._transport.play(audio)

    def clear(self) -> None:
        self._transport.clear()

    def note(self, event: Event) -> None:
        self._recorder.note(event)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._collect)
        return task

    def hang_up(self, reason: str = "") -> None:
        self.end("voice", reason)

    def end(
        self, by: Literal["caller", "voice", "idle_timer", "length_timer", "operator", "fault"], reason: str = ""
    ) -> None:
        if not self._ending.done():
            self._ending.set_result(Ended(at_s=self.now_s, by=by, reason=reason))

    def _collect(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if task.cancelled() or (error := task.exception()) is None:
            return
        if isinstance(error, CallFault | ModelFault):
            self.end("fault", str(error))
        else:
            logger.error("A call failed unexpectedly", exc_info=error)
            self.end("fault", f"An unexpected {type(error).__name__} ended the call; the log has the details.")

    async def _converse(self) -> None:
        # Not yet ringing: a first call may spend minutes fetching the caller's models.
        await self._transport.prepare()
        try:
            async with asyncio.timeout(RING_TIMEOUT_S):
                await self._engine.ring(self)
        except TimeoutError as error:
            raise CallFault(f"The call was not answered within {RING_TIMEOUT_S} s.") from error
        self._engine.answer()
        busy_until_s = 0.0
        async with aclosing(self._transport.traffic()) as traffic:
            async for item in traffic:
                if not isinstance(item, Frame):
                    self._take_event(item)
                    continue
                self._samples += len(item.caller)
                self.played = item.voice
                self._recorder.record(item)
                self._engine.hear(item.caller)
                self._frame_passed.set()
                self._frame_passed.clear()
                if not self._engine.is_idle:
                    busy_until_s = self.now_s
                if self.now_s - busy_until_s >= self._idle_limit_s:
                    self.end("idle_timer", f"Nobody spoke for {self._idle_limit_s:g} s.")
                if self.now_s >= self._length_limit_s:
                    self.end("length_timer", f"The call reached its limit of {self._length_limit_s:g} s.")
                if self._ending.done():
                    return
        self.end("caller")

    def _take_event(self, event: Event) -> None:
        self.note(event)
        if isinstance(event, KeyPressed):
            self._engine.press(event.digit)

    async def _hang_up_both(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for close in (self._engine.close, self._transport.close):
            try:
                await asyncio.wait_for(close(), CLOSE_TIMEOUT_S)
            except Exception:
                logger.exception("A call did not close cleanly")
