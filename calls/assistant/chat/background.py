"""The compaction that a worker makes between turns."""

import asyncio

from django.utils import timezone

from calls.assistant.board import store
from calls.assistant.board.publishing import written_or_late
from calls.assistant.chat.compaction import BACKGROUND_AT_CHARS, compact_aside
from calls.assistant.chat.history import StoredHistory
from calls.assistant.chat.snapshots import chat_snapshot
from calls.assistant.models import Conversation
from calls.assistant.services import ModelServices
from calls.assistant.stages import CompactionKind, Stage, TurnScope


def compact_in_background(conversation_id: str) -> None:
    conversation = Conversation.objects.select_related("workspace", "contact").filter(pk=conversation_id).first()
    if conversation is None:
        return
    history = StoredHistory(TurnScope(conversation.workspace_id, conversation.pk, conversation.contact_id))
    entries = store.board_of(conversation.pk, [conversation.workspace_id]).entries(timezone.now())
    if history.past().chars <= BACKGROUND_AT_CHARS or any(entry.stage is Stage.COMPACTING for entry in entries):
        return
    model = chat_snapshot(conversation.workspace, conversation.contact).models["chat"]
    services = ModelServices(conversation.workspace_id)

    async def run() -> None:
        try:
            await compact_aside(history, services.chat, model, CompactionKind.BACKGROUND, by=model)
        finally:
            await services.aclose()
            await written_or_late()

    asyncio.run(run())
