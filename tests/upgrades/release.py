"""What a released version left behind, and how to tell whether any of it was lost. Knows tables only by name."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

ARCHIVES = sorted((Path(__file__).parent / "releases").glob("*.tar.xz"))
COUNTS = ("ignored_interruptions", "false_stops", "cut_ins", "unheard_callers", "interruptions", "backchannels")
# The one old value that a migration may replace in each of these. The tests of that migration say with what.
REPLACED = [
    ("calls_call/started_at", None),
    *((f"reviews_review/{count}", 0) for count in COUNTS),
    ("overview_triage/dismissed_through_id", 3),
    *(("calls_scenariostep/expected_words", words) for words in ("", "nine")),
    ("tuning_watch/webhook_attempts_left", 0),
    ("tuning_run/plan/is_scheduled", False),
]
RENAMED = {
    "rerank_comparison/heartbeat_at": "lease_until",
    "rerank_knowledgestate/leased_until": "lease_until",
    "tuning_webhook/url": "address",
}
MOVED = {"tuning_webhook": "alerts_destination"}


class Release:
    """An unpacked archive: a home, its backup, the same rows as a dump of PostgreSQL, and what its API answered."""

    def __init__(self, archive, folder):
        shutil.unpack_archive(archive, folder)
        self.home, self.backup = folder / "home", folder / "backup.zip"
        self.postgresql_dump = (folder / "postgresql.sql").read_text()
        self.secret_key = (self.home / "secret-key").read_text()
        answers = json.loads((folder / "answers.json").read_text())
        self.token, self.saved_key, self.answers = answers["token"], answers["key"], answers["api"]
        with closing(sqlite3.connect(self.home / "voicelab.sqlite3")) as database:
            names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            tables = {name for (name,) in names} - {"sqlite_sequence", "django_migrations", "django_session"}
            self.keys = {table: _primary_key(database, table) for table in tables}
            self.rows = {table: self._rows_of(table, database.cursor()) for table in tables}

    def _rows_of(self, table, cursor, now_named=None):
        cursor.execute(f"SELECT * FROM {now_named or table}")
        columns = [RENAMED.get(f"{table}/{column[0]}", column[0]) for column in cursor.description]
        rows = [dict(zip(columns, map(_comparable, row), strict=True)) for row in cursor.fetchall()]
        return {row[self.keys[table]]: row for row in rows}

    def lost_from(self, cursor, moved=MOVED):
        """By column or table, an example of a value or row that this database no longer holds."""
        found = {table: self._rows_of(table, cursor, moved.get(table)) for table in self.rows}
        return {
            path: (before, now)
            for table, rows in self.rows.items()
            for key, row in rows.items()
            for path, before, now in differences(found[table].get(key, "no such row"), row, table)
            if (path, before) not in REPLACED
        }


def differences(now, before, path=""):
    """Where `now` lacks or contradicts `before`. It may have more fields."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key, value in before.items():
            yield from differences(now.get(key, "no such field"), value, f"{path}/{key}")
    elif isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        for new, old in zip(now, before, strict=True):
            yield from differences(new, old, f"{path}[]")
    elif now != before:
        yield path, before, now


def _primary_key(database, table):
    return database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [table]).fetchone()[0]


def _comparable(value):
    """The same from either kind of database."""
    match value:
        case UUID():
            return value.hex
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)
        case Decimal():
            return float(value)
        case str() if value.startswith("gAAAA"):
            return "a ciphertext, which differs each time"
        case str() if value.startswith(("{", "[")):
            with suppress(ValueError):
                return json.loads(value)
    return value
