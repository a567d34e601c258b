"""Telling the owner that retrieval is running without one of its models."""

from django.urls import reverse

from voicelab.profiles.models import NeedsYouItem, Workspace
from voicelab.profiles.needs_you import raise_item, withdraw_item


def report_fault(workspace_id: int, role: str, model: str, cause: str) -> None:
    """`cause` is the Lab's own wording, never a server's, which might quote a turn."""
    if role == "rerank":
        title = f"The reranker {model} is not working"
        effect = "Turns go on in embedding order. Mend the server, or pick another reranker."
        link = reverse("rerank:settings")
    else:
        title = f"The embedding model {model} is not working"
        effect = "Turns go on without searching knowledge and memories, and new ones wait to be embedded."
        link = reverse("admin:rerank_modelserver_changelist")
    if workspace := Workspace.objects.filter(pk=workspace_id).first():
        raise_item(workspace, fault_key(role, model), title, f"{cause[:1].upper()}{cause[1:]}. {effect}", link=link)


def withdraw_fault(workspace_id: int, role: str, model: str) -> None:
    withdraw_item(Workspace(pk=workspace_id), fault_key(role, model))


def standing_faults(workspace_id: int) -> set[str]:
    """The keys of the alerts that a success would withdraw, dismissed ones too."""
    items = NeedsYouItem.objects.filter(workspace_id=workspace_id, key__regex="^(rerank|embedding):")
    return set(items.values_list("key", flat=True))


def fault_key(role: str, model: str) -> str:
    return f"{role}:{model}"[:200]
