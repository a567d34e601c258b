"""Real time for a line that makes its own frames."""

import asyncio
import time
from typing import Protocol


class Clock(Protocol):
    def start(self) -> None: ...

    @property
    def now_s(self) -> float:
        """Seconds since `start`; zero before it."""

    async def until(self, due_s: float) -> None: ...


class WallClock:
    """Waits for absolute deadlines, so that lateness never adds up."""

    def __init__(self) -> None:
        self._began: float | None = None

    def start(self) -> None:
        self._began = time.monotonic()

    @property
    def now_s(self) -> float:
        return 0.0 if self._began is None else time.monotonic() - self._began

    async def until(self, due_s: float) -> None:
        await asyncio.sleep(due_s - self.now_s)
