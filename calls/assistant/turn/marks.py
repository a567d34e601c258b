"""The one clock of a turn. The board, the log lines and the record all read these marks."""

import asyncio
import time
from contextlib import suppress
from uuid import UUID, uuid4

from django.utils import timezone

from calls.assistant.board.publishing import publish
from calls.assistant.stages import LEASE, Compacted, Entry, Mark, Outcome, Stage, TurnScope
from voicelab.inference.chunks import PromptProgress

PROGRESS_EVERY_S = 0.25
RENEW_EVERY_S = 5.0


class Marks:
    """Times one request and publishes its stages. No method blocks, so an audio loop may call them."""

    def __init__(
        self, scope: TurnScope, request_id: UUID | None = None, *, held: bool = False, background: bool = False
    ) -> None:
        self.scope = scope
        self.request_id = request_id or uuid4()
        self.entered: dict[Stage, float] = {}
        self.stage = Stage.RECEIVED
        self.detail = ""
        self.chars = {Stage.THINKING: 0, Stage.WRITING: 0}
        self.prompt_progress: PromptProgress | None = None
        self._held = held
        self._background = background
        self._started_at = timezone.now()
        self._published_at: float | None = None
        self._compacted: Compacted | None = None
        self._renewal: asyncio.TimerHandle | None = None

    def enter(self, stage: Stage, detail: str = "") -> None:
        if Stage.DONE in self.entered:
            return
        self.entered.setdefault(stage, time.monotonic())
        self.stage, self.detail = stage, detail
        self._publish()

    def count(self, stage: Stage, chars: int) -> None:
        """The model has thought or written `chars` more characters."""
        self.chars[stage] += chars
        if self.stage is stage:
            self._publish_progress()
        else:
            self.enter(stage)

    def prompt_read(self, progress: PromptProgress) -> None:
        self.prompt_progress = progress
        self._publish_progress()

    def compacted(self, compacted: Compacted) -> None:
        """Goes out with the next mark."""
        self._compacted = compacted

    def finish(self, outcome: Outcome = Outcome.ANSWERED) -> None:
        self.enter(Stage.DONE, outcome)

    def release(self) -> None:
        if self._held:
            self._held = False
            self._publish()

    def seconds(self) -> dict[Stage, float]:
        start = min(self.entered.values(), default=0.0)
        return {stage: round(at - start, 4) for stage, at in self.entered.items()}

    def _publish_progress(self) -> None:
        if self._published_at is not None and time.monotonic() - self._published_at >= PROGRESS_EVERY_S:
            self._publish()

    def _publish(self) -> None:
        if self._held or not self.entered:
            return
        entry = Entry(
            request_id=self.request_id,
            stage=self.stage,
            detail=self.detail,
            entered=self.seconds(),
            thinking_chars=self.chars[Stage.THINKING],
            writing_chars=self.chars[Stage.WRITING],
            prompt_progress=self.prompt_progress,
            background=self._background,
            started_at=self._started_at,
            marked_at=timezone.now(),
            leased_until=timezone.now() + LEASE,
        )
        publish(Mark(self.scope, entry, opens=self._published_at is None, compacted=self._compacted))
        self._published_at, self._compacted = time.monotonic(), None
        self._renew_later(entry)

    def _renew_later(self, entry: Entry) -> None:
        if self._renewal:
            self._renewal.cancel()
        if not entry.done:
            # Without an event loop, only further marks extend the lease.
            with suppress(RuntimeError):
                self._renewal = asyncio.get_running_loop().call_later(RENEW_EVERY_S, self._renew, entry)

    def _renew(self, entry: Entry) -> None:
        publish(Mark(self.scope, entry.model_copy(update={"leased_until": timezone.now() + LEASE}), renews=True))
        self._renew_later(entry)
