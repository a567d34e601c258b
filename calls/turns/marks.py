"""The one clock of a turn. The board, the log lines and the record all read these marks."""

import time
from uuid import UUID, uuid4

from django.utils import timezone

from calls.turns.board.publishing import publish
from calls.turns.stages import Compacted, Entry, Mark, Outcome, PromptProgress, Scope, Stage

PROGRESS_EVERY_S = 0.25


class Marks:
    """Times one request and publishes its stages. No method blocks, so an audio loop may call them."""

    def __init__(
        self, scope: Scope, request_id: UUID | None = None, *, held: bool = False, background: bool = False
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
        )
        publish(Mark(self.scope, entry, opens=self._published_at is None, compacted=self._compacted))
        self._published_at, self._compacted = time.monotonic(), None
