"""Where a brief gets its knowledge and memories: from an app that this one cannot import."""

from collections.abc import Callable, Sequence

from voicelab.directory.models import Contact
from voicelab.workspaces.models import Workspace

Source = Callable[[Workspace, Contact | None], tuple[Sequence[str], Sequence[str]]]

_sources: dict[Source, None] = {}


def register_standing_context(source: Source) -> None:
    """`source(workspace, contact)` returns the facts and the memories that belong in every call's instructions."""
    _sources[source] = None


def standing_context(workspace: Workspace, contact: Contact | None) -> tuple[list[str], list[str]]:
    found = [source(workspace, contact if contact and contact.pk else None) for source in _sources]
    return [fact for facts, _ in found for fact in facts], [memory for _, memories in found for memory in memories]
