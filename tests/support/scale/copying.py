"""Copies calls and chats inside the database, which neither parses nor compresses their JSON again."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db import connection, models, transaction

from calls.assistant.models import Conversation, TurnRecord, VoiceTurn
from calls.models import Call, CallEvent
from calls.search.models import Passage
from reviews.models import FindingRow, Hearing, Review, ReviewDetail

COPIED_AT_ONCE = 5000


class Copy(NamedTuple):
    """A new call or chat: the one that it repeats, and what is its own."""

    id: UUID
    original_id: UUID
    at: datetime
    workspace_id: int
    contact_id: int | None = None
    line_id: int | None = None
    draft_id: int | None = None
    purpose: str = ""
    label: str = ""
    profile_revision: str = ""
    agent_id: int | None = None
    agent_version: str = ""


COPY_FIELDS = {
    **dict.fromkeys(("id", "original_id"), models.UUIDField()),
    "at": models.DateTimeField(),
    **dict.fromkeys(("workspace_id", "contact_id", "line_id", "draft_id", "agent_id"), models.BigIntegerField()),
    **dict.fromkeys(("purpose", "label", "profile_revision", "agent_version"), models.TextField()),
}
# Wherever a table has one of these columns, it takes the copy's value.
OWN_COLUMNS = {
    **{name: f"plan.{name}" for name in COPY_FIELDS},
    **dict.fromkeys(("call_id", "conversation_id"), "plan.id"),
    **dict.fromkeys(("created_at", "started_at", "ended_at", "active_at", "called_at", "reviewed_at"), "plan.at"),
    "by_engine": "original.by_engine AND plan.agent_id IS NULL",
    "review_id": "(SELECT id FROM reviews_review WHERE call_id = plan.id)",
}
OF_THE_REVIEW = "original.review_id = (SELECT id FROM reviews_review WHERE call_id = plan.original_id)"
TABLES: dict[type[models.Model], str] = {
    Call: "original.id = plan.original_id",
    **dict.fromkeys((CallEvent, Hearing, Review, Passage), "original.call_id = plan.original_id"),
    **dict.fromkeys((ReviewDetail, FindingRow), OF_THE_REVIEW),
    Conversation: "original.id = plan.original_id",
    **dict.fromkeys((TurnRecord, VoiceTurn), "original.conversation_id = plan.original_id"),
}


def write_copies(copies: Sequence[Copy]) -> None:
    """Oldest first, so that ids and places on disk follow time as they would in a Lab."""
    in_order = sorted(copies, key=lambda copy: copy.at)
    for first in range(0, len(in_order), COPIED_AT_ONCE):
        _write(in_order[first : first + COPIED_AT_ONCE])


@transaction.atomic
def _write(copies: Sequence[Copy]) -> None:
    columns = ", ".join(f"{name} {field.db_type(connection)}" for name, field in COPY_FIELDS.items())
    rows = [
        [field.get_db_prep_value(getattr(copy, name), connection) for name, field in COPY_FIELDS.items()]
        for copy in copies
    ]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Checking foreign keys row by row would take longer than the copy, and so would scanning for originals.
            cursor.execute("SET LOCAL session_replication_role = replica")
            cursor.execute("SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off")
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '256MB'")
        cursor.execute(f"CREATE TEMPORARY TABLE plan ({columns})")
        cursor.executemany(f"INSERT INTO plan VALUES ({', '.join(['%s'] * len(COPY_FIELDS))})", rows)
        for model, belonging in TABLES.items():
            cursor.execute(_insert(model, belonging))
        cursor.execute("DROP TABLE plan")


def _insert(model: type[models.Model], belonging: str) -> str:
    table, key = model._meta.db_table, model._meta.pk.column
    columns = [field.column for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    values = [OWN_COLUMNS.get(column, f'original."{column}"') for column in columns]
    return (
        f"INSERT INTO {table} ({', '.join(map(connection.ops.quote_name, columns))}) SELECT {', '.join(values)} "
        f"FROM plan CROSS JOIN {table} original WHERE {belonging} ORDER BY plan.at, original.{key}"
    )
