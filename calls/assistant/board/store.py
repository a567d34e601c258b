"""Where boards are kept: in a row, which orders the marks of every process, or in memory if private."""

import threading
from collections.abc import Collection, Sequence
from uuid import UUID

from cachetools import LRUCache
from django.db import transaction
from django.utils import timezone

from calls.assistant.models import Conversation, FinishedEntry, StageBoard
from calls.assistant.stages import FINISHED_KEPT, Board, Entry, Mark, TurnScope
from voicelab.frozen import Frozen

PRIVATE_BOARDS_KEPT = 1000


class Posted(Frozen):
    """A board with its address."""

    workspace_id: int
    conversation_id: UUID
    private: bool = False
    board: Board


_memory_lock = threading.Lock()
_private_boards: LRUCache[tuple[int, UUID], Posted] = LRUCache(PRIVATE_BOARDS_KEPT)
_private_finished: LRUCache[tuple[int, UUID, UUID], Entry] = LRUCache(FINISHED_KEPT)


def apply_private(mark: Mark) -> Posted:
    workspace_id, conversation_id = mark.scope.workspace_id, mark.scope.conversation_id
    with _memory_lock:
        before = _private_boards.get((workspace_id, conversation_id))
    board = (before.board if before else Board()).after(mark)
    posted = Posted(workspace_id=workspace_id, conversation_id=conversation_id, private=True, board=board)
    keep_private(posted, mark.entry)
    return posted


def keep_private(posted: Posted, entry: Entry | None) -> None:
    key = (posted.workspace_id, posted.conversation_id)
    with _memory_lock:
        if key not in _private_boards or _private_boards[key].board.revision < posted.board.revision:
            _private_boards[key] = posted
        if entry and entry.done:
            _private_finished[(*key, entry.request_id)] = entry


def is_private(workspace_id: int, conversation_id: UUID) -> bool:
    with _memory_lock:
        return (workspace_id, conversation_id) in _private_boards


@transaction.atomic
def apply(marks: Sequence[Mark]) -> list[Posted]:
    """The boards that changed. A mark whose conversation has been deleted is dropped."""
    ids = {mark.scope.conversation_id for mark in marks}
    # Locked in one order, so that two processes never wait for each other.
    locked = StageBoard.objects.select_for_update().filter(pk__in=ids).order_by("pk")
    rows = {row.conversation_id: row for row in locked}
    for conversation in Conversation.objects.filter(pk__in=ids - rows.keys()).order_by("pk"):
        rows[conversation.pk], _ = StageBoard.objects.select_for_update().get_or_create(
            conversation=conversation, workspace_id=conversation.workspace_id
        )
    boards = {pk: Board.model_validate_json(row.state) for pk, row in rows.items()}
    marks = [mark for mark in marks if mark.scope.conversation_id in rows]
    for mark in marks:
        boards[mark.scope.conversation_id] = boards[mark.scope.conversation_id].after(mark)
    for pk, board in boards.items():
        state = board.model_dump_json()
        StageBoard.objects.filter(pk=pk).update(seq=board.revision, state=state, changed_at=timezone.now())
    _keep_finished([mark for mark in marks if mark.entry.done])
    return [Posted(workspace_id=rows[pk].workspace_id, conversation_id=pk, board=boards[pk]) for pk in boards]


def _keep_finished(marks: Sequence[Mark]) -> None:
    FinishedEntry.objects.bulk_create(
        FinishedEntry(
            workspace_id=mark.scope.workspace_id,
            conversation_id=mark.scope.conversation_id,
            request_id=mark.entry.request_id,
            entry=mark.entry.model_dump_json(),
        )
        for mark in marks
    )


def forget_old_finished(marks: Sequence[Mark]) -> None:
    for workspace_id in {mark.scope.workspace_id for mark in marks if mark.entry.done}:
        newest_first = FinishedEntry.objects.filter(workspace_id=workspace_id).order_by("-pk")
        FinishedEntry.objects.filter(pk__in=newest_first.values("pk")[FINISHED_KEPT:]).delete()


def stored_boards(conversation_ids: Collection[UUID]) -> list[Posted]:
    rows = StageBoard.objects.filter(pk__in=conversation_ids).values_list("workspace_id", "pk", "state")
    return [
        Posted(workspace_id=workspace_id, conversation_id=pk, board=Board.model_validate_json(state))
        for workspace_id, pk, state in rows
    ]


def board_of(conversation_id: UUID, workspace_ids: Collection[int]) -> Board:
    """Another workspace's board reads as an empty one."""
    with _memory_lock:
        private = [posted for pk in workspace_ids if (posted := _private_boards.get((pk, conversation_id)))]
    found = private or stored_boards([conversation_id])
    return found[0].board if found and found[0].workspace_id in workspace_ids else Board()


def entry_of(board: Board, conversation_id: UUID, request_id: UUID, workspace_ids: Collection[int]) -> Entry | None:
    """A request's entry, on the board or among the recently finished."""
    if entry := board.entry_for(request_id, timezone.now()):
        return entry
    with _memory_lock:
        private = [entry for pk in workspace_ids if (entry := _private_finished.get((pk, conversation_id, request_id)))]
    if private:
        return private[0]
    row = FinishedEntry.objects.filter(
        workspace_id__in=workspace_ids, conversation_id=conversation_id, request_id=request_id
    ).last()
    return Entry.model_validate_json(row.entry) if row else None


def find_entry(scope: TurnScope, request_id: UUID) -> Entry | None:
    workspace_ids = [scope.workspace_id]
    return entry_of(board_of(scope.conversation_id, workspace_ids), scope.conversation_id, request_id, workspace_ids)
