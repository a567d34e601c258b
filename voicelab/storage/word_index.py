"""The database's own indexes of words: steps for migrations, which must never change what they do, and the search."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection, migrations
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL


def index_words(table: str, *columns: str) -> migrations.RunPython:
    """Makes `icontains` quick on PostgreSQL. SQLite reads every row."""

    def create(apps: Any, editor: Any) -> None:
        if editor.connection.vendor == "postgresql":
            # The expression must be the one that Django writes for `icontains`.
            expressions = ", ".join(f"UPPER({column}::text) gin_trgm_ops" for column in columns)
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            editor.execute(f"CREATE INDEX {table}_words ON {table} USING gin ({expressions})")

    def drop(apps: Any, editor: Any) -> None:
        editor.execute(f"DROP INDEX IF EXISTS {table}_words")

    return migrations.RunPython(create, drop)


def index_full_text(table: str) -> migrations.RunPython:
    """Indexes the column `words`, which holds plain words with a space between them. The database keeps it up."""
    index = f"{table}_index"
    add = f"INSERT INTO {index} (rowid, words) VALUES (new.id, new.words);"
    remove = f"INSERT INTO {index} ({index}, rowid, words) VALUES ('delete', old.id, old.words);"
    triggers = {"INSERT": add, "DELETE": remove, "UPDATE": f"{remove} {add}"}
    undoing = {
        "sqlite": [*(f"DROP TRIGGER IF EXISTS {index}_{on}" for on in triggers), f"DROP TABLE IF EXISTS {index}"],
        "postgresql": [f"ALTER TABLE {table} DROP COLUMN IF EXISTS vector"],
    }
    doing = {
        "sqlite": [
            f"CREATE VIRTUAL TABLE {index} USING fts5 (words, content={table}, content_rowid=id, tokenize=ascii)",
            *(f"CREATE TRIGGER {index}_{on} AFTER {on} ON {table} BEGIN {work} END" for on, work in triggers.items()),
            f"INSERT INTO {index} ({index}) VALUES ('rebuild')",
        ],
        "postgresql": [
            f"ALTER TABLE {table} ADD vector tsvector GENERATED ALWAYS AS (to_tsvector('simple', words)) STORED",
            f"CREATE INDEX {index} ON {table} USING gin (vector)",
        ],
    }

    def drop(apps: Any, editor: Any) -> None:
        for statement in undoing[editor.connection.vendor]:
            editor.execute(statement)

    def create(apps: Any, editor: Any) -> None:
        # A restore drops the table, which on SQLite leaves its index behind.
        drop(apps, editor)
        for statement in doing[editor.connection.vendor]:
            editor.execute(statement)

    return migrations.RunPython(create, drop)


@dataclass(frozen=True)
class Phrase:
    # Each of letters, marks and digits only, so none can be read as an operator.
    words: tuple[str, ...]
    # Whether the last may be the beginning of a longer word.
    is_beginning: bool = False


def holds_phrases(table: str, phrases: Sequence[Phrase], *, leads: bool) -> RawSQL:
    """The condition that a row of a table with `index_full_text` holds them all.

    SQLite knows nothing of how many match, so it is told whether to start from these or from the other conditions.
    """
    if connection.vendor == "postgresql":
        asked = " & ".join(f"({' <-> '.join(phrase.words)}{':*' * phrase.is_beginning})" for phrase in phrases)
        return RawSQL(f"{table}.vector @@ to_tsquery('simple', %s)", [asked], BooleanField())
    asked = " ".join(f'"{" ".join(phrase.words)}"{"*" * phrase.is_beginning}' for phrase in phrases)
    return RawSQL(f"{'' if leads else '+'}{table}.id IN (SELECT rowid FROM {table}_index(%s))", [asked], BooleanField())


def rebuild_full_text(database: sqlite3.Connection) -> None:
    """SQLite only marks a deleted row's words as gone, and keeps them in the index until that is written anew."""
    indexes = database.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5 %'")
    for (index,) in indexes.fetchall():
        database.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
