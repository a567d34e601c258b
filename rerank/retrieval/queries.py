"""The last few things that real turns searched for. Never call this for a private turn."""

from uuid import UUID

from rerank.models import MAX_QUERY_CHARS, RecentQuery

KEPT_QUERIES = 200


def record_query(
    workspace_id: int, text: str, contact_id: int | None = None, conversation_id: UUID | None = None
) -> None:
    """The row goes when its contact or conversation is deleted, or when enough newer ones have come."""
    if text := text.replace("\0", "").strip()[:MAX_QUERY_CHARS]:
        RecentQuery.objects.create(
            workspace_id=workspace_id, text=text, contact_id=contact_id, conversation_id=conversation_id
        )
        kept = RecentQuery.objects.filter(workspace_id=workspace_id)
        kept.filter(id__lte=kept.order_by("-id").values("id")[KEPT_QUERIES : KEPT_QUERIES + 1]).delete()
