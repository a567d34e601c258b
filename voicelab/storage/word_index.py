"""A migration's step that makes the admin's search of long tables quick on PostgreSQL. SQLite reads every row."""

from typing import Any

from django.db import migrations


def index_words(table: str, *columns: str) -> migrations.RunPython:
    def create(apps: Any, editor: Any) -> None:
        if editor.connection.vendor == "postgresql":
            # The expression must be the one that Django writes for `icontains`.
            expressions = ", ".join(f"UPPER({column}::text) gin_trgm_ops" for column in columns)
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            editor.execute(f"CREATE INDEX {table}_words ON {table} USING gin ({expressions})")

    def drop(apps: Any, editor: Any) -> None:
        editor.execute(f"DROP INDEX IF EXISTS {table}_words")

    return migrations.RunPython(create, drop)
