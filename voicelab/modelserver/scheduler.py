"""Runs one step of inference at a time on all cores, the most pressing first.

Two models running side by side on a few cores both finish late. Here a step is due a fixed time after it became
ready, and the earliest due runs: urgent work overtakes the rest, yet nothing waits for ever.
"""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeVar

from voicelab.modelserver.runtime import Steps, Ticket

T = TypeVar("T")
# The requests of a turn follow each other closely; background work stays out of the gaps between them.
BACKGROUND_HOLD_OFF_S = 0.03
_END = object()


class Urgency(Enum):
    """The value is how many seconds a step lets others go first."""

    IMMEDIATE = 0.0
    REPLY = 0.5
    BACKGROUND = 5.0


@dataclass(eq=False)
class _Job:
    steps: Steps[Any]
    ticket: Ticket
    urgency: Urgency
    due: float
    deliver: Callable[[object], None]


class Scheduler:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._jobs: list[_Job] = []
        self._running: _Job | None = None
        self._background_from = 0.0
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name="inference", daemon=True)
        self._thread.start()

    @property
    def pending(self) -> int:
        return len(self._jobs)

    async def stream(self, work: Callable[[Ticket], Steps[T]], urgency: Urgency) -> AsyncGenerator[T]:
        """The results of `work` as they come. Closing the stream abandons the work."""
        loop = asyncio.get_running_loop()
        results: asyncio.Queue[Any] = asyncio.Queue()

        def deliver(result: object) -> None:
            with suppress(RuntimeError):  # The loop closes first at shutdown.
                loop.call_soon_threadsafe(results.put_nowait, result)

        ticket = Ticket()
        job = _Job(work(ticket), ticket, urgency, self._clock() + urgency.value, deliver)
        self._add(job)
        try:
            while (result := await results.get()) is not _END:
                if isinstance(result, Exception):
                    raise result
                yield result
        finally:
            self._drop(job)

    async def collect(self, work: Callable[[Ticket], Steps[T]], urgency: Urgency) -> list[T]:
        async with aclosing(self.stream(work, urgency)) as results:
            return [result async for result in results]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            if self._running:
                self._running.ticket.interrupt()
            self._changed.notify()
        self._thread.join()

    def _add(self, job: _Job) -> None:
        with self._changed:
            self._jobs.append(job)
            if self._running and job.due < self._running.due:
                self._running.ticket.interrupt()
            self._changed.notify()

    def _drop(self, job: _Job) -> None:
        with self._changed:
            job.ticket.finished = True
            job.ticket.interrupt()
            if job in self._jobs:
                self._jobs.remove(job)

    def _serve(self) -> None:
        while self._step():
            pass

    def _step(self) -> bool:
        job = self._next_job()
        if job is None:
            return False
        try:
            result = next(job.steps, _END)
        except Exception as error:
            result = error
        now = self._clock()
        with self._changed:
            self._running = None
            if job.urgency is not Urgency.BACKGROUND:
                self._background_from = now + BACKGROUND_HOLD_OFF_S
            if result is _END or isinstance(result, Exception):
                self._drop(job)
            elif not job.ticket.interrupted:
                job.due = now + job.urgency.value
        if result is not None:
            job.deliver(result)
        return True

    def _next_job(self) -> _Job | None:
        with self._changed:
            while not self._closed:
                job = min(self._jobs, key=lambda job: job.due, default=None)
                if job is None:
                    self._changed.wait()
                elif (wait_s := self._hold_off_s(job)) > 0:
                    self._changed.wait(wait_s)
                else:
                    job.ticket.resume()
                    self._running = job
                    return job
        return None

    def _hold_off_s(self, job: _Job) -> float:
        if job.urgency is not Urgency.BACKGROUND:
            return 0.0
        return min(self._background_from, job.due) - self._clock()
