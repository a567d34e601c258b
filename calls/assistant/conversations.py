"""A stored conversation: its row, and where its files are."""

from uuid import UUID

from calls.assistant.models import Conversation
from calls.assistant.stages import TurnScope

ROOT_FOLDER = "conversations"
ANOTHER_CONTACT = "This conversation began with another contact, or with none. Choose a new conversation_id."


class TurnConflict(Exception):
    """A request contradicts what its conversation already is."""


def folder_of(workspace_id: int, conversation_id: UUID) -> str:
    return f"{ROOT_FOLDER}/{workspace_id}/{conversation_id}"


def journal_of(workspace_id: int, conversation_id: UUID) -> str:
    return f"{folder_of(workspace_id, conversation_id)}/voice-turns.jsonl"


def open_conversation(scope: TurnScope, kind: Conversation.Kind) -> Conversation:
    """Creates it on first use. It keeps its workspace and contact for life; a later scope may leave the contact out."""
    conversation, _ = Conversation.objects.get_or_create(
        pk=scope.conversation_id,
        defaults={"workspace_id": scope.workspace_id, "contact_id": scope.contact_id, "kind": kind},
    )
    if conversation.workspace_id != scope.workspace_id:
        raise TurnConflict("This conversation_id is taken. Choose a new one.")
    if scope.contact_id and conversation.contact_id is None:
        # A photo or a recording may have opened it before the first turn named its contact.
        unused = Conversation.objects.filter(pk=conversation.pk, contact=None, turns=None)
        unused.update(contact_id=scope.contact_id)
        conversation.refresh_from_db()
    if scope.contact_id not in (None, conversation.contact_id):
        raise TurnConflict(ANOTHER_CONTACT)
    return conversation
