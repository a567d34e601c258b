"""Writing facts and memories, and choosing those that stand in a call's instructions."""

from typing import TypeVar

from django.core.exceptions import ValidationError
from django.db import transaction

from rerank.knowledge.space import next_revision, queue_embedding
from rerank.models import Fact, Memory
from voicelab.directory.models import Contact
from voicelab.workspaces.models import Workspace

SomeChunk = TypeVar("SomeChunk", Fact, Memory)

# More than the instructions' budgets can hold, so that it is they that decide, and record what was dropped.
STANDING_FACTS = 8
STANDING_MEMORIES = 20


def add_fact(workspace: Workspace, text: str, *, title: str = "", pinned: bool = False) -> Fact:
    return save_chunk(Fact(workspace=workspace, text=text, title=title.strip(), pinned=pinned))


def remember(workspace: Workspace, contact: Contact, text: str) -> Memory:
    """Saying the same thing twice makes one memory."""
    known = Memory.objects.filter(workspace=workspace, contact=contact, text=text.strip()).first()
    return known or save_chunk(Memory(workspace=workspace, contact=contact, text=text))


@transaction.atomic
def save_chunk(chunk: SomeChunk) -> SomeChunk:
    """Store a new or edited chunk. It can be found from the next turn on; a task embeds it for good."""
    chunk.text = chunk.text.replace("\r\n", "\n").strip()
    chunk.clean_fields(exclude=["workspace", "contact", "document"])
    if isinstance(chunk, Memory) and chunk.contact.workspace_id != chunk.workspace_id:
        raise ValidationError({"contact": "This contact belongs to another workspace."})
    chunk.vector = None
    chunk.revision = next_revision(chunk.workspace_id).revision
    chunk.save()
    queue_embedding(chunk.workspace_id)
    return chunk


def standing_context(workspace: Workspace, contact: Contact | None) -> tuple[list[str], list[str]]:
    """The pinned facts, and the contact's memories, newest first."""
    pinned = Fact.objects.filter(workspace=workspace, pinned=True).defer("vector").order_by("id")[:STANDING_FACTS]
    facts = [fact.passage for fact in pinned]
    if contact is None:
        return facts, []
    memories = Memory.objects.filter(workspace=workspace, contact=contact).order_by("-id")[:STANDING_MEMORIES]
    return facts, list(memories.values_list("text", flat=True))
