"""Erases files that were stored for a row which never came, as when an import is killed.

The storage is never searched, since another database may share it. A process notes each name before it saves the file,
and the notes are read once it has ended, when it can write no more rows. So only what this database's own processes
saved is ever erased, and only if no row names it.
"""

import hashlib
import logging
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import FileSystemStorage, Storage, default_storage
from django.db import Error as DatabaseError
from django.db import connection, models, transaction

from voicelab.storage.home import Home
from voicelab.storage.scratch import PREFIX, abandoned_folders, discard, hold_folder
from voicelab.storage.tables import SchemaError, database_made_at, filled_values, schema_lock, stored_apps, tables_of

logger = logging.getLogger(__name__)

NOTES = "names"


class NotingStorage(Storage):
    """Whatever is saved through it must come to be named by a FileField."""

    def _save(self, name: str, content: Any) -> str:
        with (_own_folder(_notes_root(), os.getpid()) / NOTES).open("ab") as notes:
            notes.write(b"\0" + name.encode() + b"\n")
        return str(super()._save(name, content))  # type: ignore[misc]


class FolderStorage(NotingStorage, FileSystemStorage):
    pass


def erase_orphans() -> None:
    """What cannot be settled now is left for the next time."""
    try:
        for folder in abandoned_folders(_notes_root()):
            _settle(folder)
            discard(folder)
    except (OSError, DatabaseError, SchemaError) as error:
        logger.warning("Files that a stopped process may have left will be looked at again: %s", error)


def _settle(folder: Path) -> None:
    names, made_at = _names_in([folder / NOTES]), database_made_at()
    # Older notes are about another database that was once at this address, and may be put back.
    if not names or made_at is None or (folder / NOTES).stat().st_mtime < made_at.timestamp():
        return
    names = set(filter(default_storage.exists, _unnamed(names, stored_apps())))
    if not names:
        return
    # A name can be used again, by a process that is still to write its row, or by a restore.
    names -= _names_in(set(folder.parent.glob(f"{PREFIX}*/{NOTES}")) - {folder / NOTES})
    with schema_lock():
        apps = stored_apps()
        _wait_for_commits(apps)
        for name in _unnamed(names, apps):
            default_storage.delete(name)


def _unnamed(names: set[str], apps: Apps) -> set[str]:
    return names.difference(*(values.iterator() for values in filled_values(apps, models.FileField)))


def _wait_for_commits(apps: Apps) -> None:
    """PostgreSQL may still be carrying out the commit of a client that has died."""
    if connection.vendor != "postgresql":
        return
    for model in tables_of(apps):
        if any(isinstance(field, models.FileField) for field in model._meta.concrete_fields):
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("SET LOCAL lock_timeout = '1s'")
                cursor.execute(f"LOCK TABLE {connection.ops.quote_name(model._meta.db_table)} IN SHARE MODE")


def _names_in(files: Iterable[Path]) -> set[str]:
    """A note that a full disk cut short has no ending, and its file was never begun."""
    notes = (note for file in files if file.exists() for note in file.read_bytes().split(b"\0"))
    return {note[:-1].decode() for note in notes if note.endswith(b"\n")}


def _notes_root() -> Path:
    """One for each pair of a database and a storage, since a home can be pointed at others."""
    database, storage = connection.settings_dict, settings.STORAGES["default"].get("OPTIONS", {})
    addresses = [database[part] for part in ("HOST", "PORT", "NAME")]
    addresses += [storage.get(part) for part in ("endpoint_url", "bucket_name", "location")]
    return Home(settings.VOICELAB_HOME).run / "saved" / hashlib.sha256(repr(addresses).encode()).hexdigest()[:16]


@cache
def _own_folder(root: Path, process_id: int) -> Path:
    """Held for the rest of the process's life. A forked child has one of its own."""
    root.mkdir(parents=True, exist_ok=True)
    return hold_folder(root)[0]
