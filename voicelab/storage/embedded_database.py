"""The SQLite file: a copy to go back to after an upgrade, and no trace in it of what was deleted.

SQLite zeroes a deleted row, but keeps earlier versions of its page in the write-ahead log, and stray copies of it in
pages that it has rearranged. Only rewriting the file removes those. Its `user_version` counts the deletions that are
waiting for that, so the count commits with them.
"""

import logging
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection

from voicelab.runtime.commits import after_commit
from voicelab.storage.home import Home
from voicelab.storage.scratch import whole_file
from voicelab.storage.word_index import rebuild_full_text

logger = logging.getLogger(__name__)

# A rewrite keeps every writer waiting, so a larger file is rewritten only as the Lab starts.
LARGEST_REWRITTEN_IN_USE_BYTES = 128 * 1024**2
PATIENCE_S = 1

_this_thread = threading.local()


def keep_copy() -> Path | None:
    """Of what is committed, in place of any earlier copy. None for PostgreSQL."""
    if connection.vendor != "sqlite":
        return None
    copy = Home(settings.VOICELAB_HOME).copy_before_upgrade
    with closing(_connect()) as database, whole_file(copy) as partial:
        database.execute("VACUUM INTO ?", [str(partial)])
    return copy


def note_deletion(*, scrub_at_once: bool = False) -> None:
    """Call it in the transaction that deletes someone's words."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        count = cursor.execute("PRAGMA user_version").fetchone()[0] + 1
        cursor.execute(f"PRAGMA user_version = {count}")
    if scrub_at_once:
        # Of many deleted together, only the last does the work.
        _this_thread.last_count = count
        after_commit(lambda: scrub() if _this_thread.last_count == count else None)


def scrub(*, any_size: bool = False) -> None:
    """While another process is reading the old pages, as a backup does, this is left for the next time."""
    if connection.vendor != "sqlite":
        return
    with closing(_connect()) as database:
        try:
            count = _number(database, "user_version")
            if not count or not _empty_log(database):
                return
            size_bytes = _number(database, "page_count") * _number(database, "page_size")
            if any_size or size_bytes <= LARGEST_REWRITTEN_IN_USE_BYTES:
                rebuild_full_text(database)
                database.execute("VACUUM")
                if _empty_log(database):
                    _clear_count(database, count)
        except sqlite3.OperationalError as error:
            logger.warning("Traces of deleted rows are still in the database's file, for now: %s", error)


def _clear_count(database: sqlite3.Connection, scrubbed: int) -> None:
    database.execute("BEGIN IMMEDIATE")
    if _number(database, "user_version") == scrubbed:
        database.execute("PRAGMA user_version = 0")
    database.commit()


def _empty_log(database: sqlite3.Connection) -> bool:
    is_busy = _number(database, "wal_checkpoint(TRUNCATE)")
    return not is_busy


def _number(database: sqlite3.Connection, pragma: str) -> int:
    return int(database.execute(f"PRAGMA {pragma}").fetchone()[0])


def _connect() -> sqlite3.Connection:
    """Django's own connection may be in a transaction, or half-way through a query."""
    return sqlite3.connect(connection.settings_dict["NAME"], timeout=PATIENCE_S, isolation_level=None)
