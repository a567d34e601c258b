"""Index lookups for resolving. The ORM takes longer to build such a query than the database takes to run it."""

from collections.abc import Collection
from typing import TypeVar

from django.db import connection

from voicelab.workspaces.models import Workspace, WorkspaceRow

Row = TypeVar("Row", bound=WorkspaceRow)


def rows_among(model: type[Row], workspace: Workspace, **columns: Collection[str]) -> list[Row]:
    """The workspace's rows, in no order, in which each text column holds one of its values. Give each at least one."""
    quote = connection.ops.quote_name
    selected = ", ".join(quote(str(field.column)) for field in model._meta.fields)
    tests = "".join(f" AND {quote(name)} IN ({', '.join(['%s'] * len(values))})" for name, values in columns.items())
    sql = f"SELECT {selected} FROM {quote(model._meta.db_table)} WHERE workspace_id = %s{tests}"
    parameters = [workspace.pk, *(str(value) for values in columns.values() for value in values)]
    return list(model._default_manager.raw(sql, parameters))
