"""A board as clients see it."""

from collections.abc import Collection
from uuid import UUID

from django.utils import timezone

from calls.assistant.board import store
from calls.assistant.stages import Board, Compacted, Entry, Progress, Stage


class StageReading(Progress):
    """Where one request is. `stage` is null if the board holds nothing for it."""

    seq: int = 0
    request_id: UUID | None = None
    stage: Stage | None = None
    # These two describe the conversation, whichever request is shown.
    compacting: str | None = None
    compacted: Compacted | None = None


def describe(board: Board, entry: Entry | None) -> StageReading:
    passes = [each.detail for each in board.entries(timezone.now()) if each.stage is Stage.COMPACTING]
    return StageReading(
        seq=board.seq,
        compacting=next(iter(passes), None),
        compacted=board.compacted,
        **(entry.model_dump(exclude={"started_at", "marked_at", "leased_until"}) if entry else {}),
    )


def read(conversation_id: UUID, request_id: UUID | None, workspace_ids: Collection[int]) -> StageReading:
    board = store.board_of(conversation_id, workspace_ids)
    if request_id is None:
        return describe(board, board.showing(timezone.now()))
    entry = store.entry_of(board, conversation_id, request_id, workspace_ids)
    # Another request's progress must not move this one's `seq`.
    return describe(board, entry) if entry else describe(board, None).model_copy(update={"seq": 0})
