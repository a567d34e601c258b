"""A whole Lab in one ZIP file, whichever database and storage it came from or goes to."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps.registry import Apps
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, models, transaction
from pydantic import ConfigDict

from voicelab.frozen import Frozen
from voicelab.storage import tables
from voicelab.storage.dumps import dump_lines, dumped_models, load_lines
from voicelab.storage.orphans import erase_orphans
from voicelab.storage.scratch import whole_file
from voicelab.storage.secrets import EncryptedTextField, encrypted_anew
from voicelab.version import VERSION

MANIFEST = "manifest.json"
ROWS = "rows.jsonl"
FILES = "files/"
BLOCK_BYTES = 1024**2
# Every row that matters belongs to one or the other.
ROOT_MODELS = ("auth.User", "profiles.Workspace")


class BackupError(CommandError):
    pass


class Manifest(Frozen):
    # Other versions write other fields.
    model_config = ConfigDict(extra="ignore")

    # Of the program that wrote it. The first did not say.
    version: str = "0.1.0"
    # These, and not the version, give the shape of its rows.
    migrations: list[str]
    rows: int
    files: int
    # Named by a row but gone from storage, as when retention deletes a recording during the backup.
    missing_files: list[str]
    saved_keys: int
    # Of those, how many were under a secret key that the Lab no longer had.
    unreadable_keys: int = 0


def write_backup(target: Path) -> Manifest:
    """Safe while the Lab runs, and migrates nothing. The file appears once it is whole, for its owner alone."""
    if not tables.applied_migrations():
        raise BackupError(f"This database is empty. Check DATABASE_URL and VOICELAB_HOME ({settings.VOICELAB_HOME}).")
    with whole_file(target) as partial, ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        return _fill(archive)


def _fill(archive: ZipFile) -> Manifest:
    with _snapshot():
        migrations, apps = tables.applied_migrations(), tables.stored_apps()
        with TextIOWrapper(archive.open(ROWS, "w", force_zip64=True), "utf-8") as text:
            text.writelines(dump_lines(apps))
        rows = sum(model._base_manager.count() for model in dumped_models(apps))
        names = {name for values in tables.filled_values(apps, models.FileField) for name in values}
        keys = [key for values in tables.filled_values(apps, EncryptedTextField) for key in values]
    missing = [name for name in sorted(names) if not _add_file(archive, name)]
    manifest = Manifest(
        version=VERSION,
        migrations=sorted(map(".".join, migrations)),
        rows=rows,
        files=len(names) - len(missing),
        missing_files=missing,
        saved_keys=len(keys),
        unreadable_keys=sum(encrypted_anew(key) is None for key in keys),
    )
    archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


def restore_backup(source: Path, *, without_keys: bool = False) -> Manifest:
    """Load it into tables of its own version, and upgrade those. If that fails or is killed, they stay empty."""
    with ZipFile(source) as archive, tables.schema_lock():
        manifest = Manifest.model_validate_json(archive.read(MANIFEST))
        _make_empty_tables(manifest)
        erase_orphans()  # Such as those of an earlier try.
        with tables.changing_schema():
            apps = tables.stored_apps()
            _load_rows(apps, archive)
            _settle_unreadable_keys(apps, without_keys)
            for name in archive.namelist():
                if name.startswith(FILES):
                    _restore_file(archive, name)
            tables.apply_migrations(tables.known_migrations())
            ContentType.objects.clear_cache()
            emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
    return manifest


def _make_empty_tables(manifest: Manifest) -> None:
    wanted = {migration for migration in tables.known_migrations() if ".".join(migration) in manifest.migrations}
    if len(wanted) < len(manifest.migrations):
        raise BackupError(
            f"Voice Lab {manifest.version} made this backup, with tables that this one ({VERSION}) does not know. "
            "Upgrade Voice Lab."
        )
    applied = tables.applied_migrations()
    with tables.changing_schema():
        roots = [model for model in dumped_models(tables.stored_apps()) if model._meta.label in ROOT_MODELS]
        if any(model._base_manager.exists() for model in roots):
            raise BackupError(
                "This Lab already has data, and a restore never overwrites any. "
                "Point VOICELAB_HOME at a new folder, or DATABASE_URL at an empty database."
            )
        if applied - wanted:
            tables.drop_tables()
        tables.apply_migrations(wanted)


def _load_rows(apps: Apps, archive: ZipFile) -> None:
    tables = dumped_models(apps)
    with connection.cursor() as cursor:
        # Such as the permissions that `migrate` made, with ids of its own. The backup's rows refer to the backup's.
        for model in tables:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        with archive.open(ROWS) as member:
            load_lines(apps, TextIOWrapper(member, "utf-8"))
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
    connection.check_constraints()


def _settle_unreadable_keys(apps: Apps, without_keys: bool) -> None:
    unreadable = 0
    for model in dumped_models(apps):
        for field in model._meta.concrete_fields:
            if isinstance(field, EncryptedTextField):
                keys = model._base_manager.values_list("pk", tables.as_text(field))
                lost = [pk for pk, key in keys if key and encrypted_anew(key) is None]
                unreadable += model._base_manager.filter(pk__in=lost).update(**{field.name: ""})
    if unreadable and not without_keys:
        raise BackupError(
            f"The backup's saved keys ({unreadable}) are encrypted under another SECRET_KEY. "
            "Set SECRET_KEY to the old Lab's (the file secret-key in its home), "
            "or pass --without-keys and enter them again afterwards."
        )


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query inside sees the same moment, and no writer is kept waiting."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        cursor.execute("BEGIN")  # `atomic` would take SQLite's write lock.
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _add_file(archive: ZipFile, name: str) -> bool:
    try:
        stored = default_storage.open(name)
    except FileNotFoundError:
        return False
    with stored, archive.open(FILES + name, "w", force_zip64=True) as member:
        shutil.copyfileobj(stored, member)
    return True


def _restore_file(archive: ZipFile, member_name: str) -> None:
    name = member_name.removeprefix(FILES)
    # The old Lab may still share this storage, as when only the database moves. Its files are left alone.
    if default_storage.exists(name):
        with default_storage.open(name) as stored, archive.open(member_name) as member:
            if not _begins_with(member, stored):
                raise BackupError(
                    f"The storage already holds a different {name}. Remove it, or restore to empty storage."
                )
            if not member.read(1):
                return
        default_storage.delete(name)  # An interrupted restore wrote only the start of it.
    with archive.open(member_name) as member:
        default_storage.save(name, File(member))


def _begins_with(whole: IO[bytes], start: IO[bytes]) -> bool:
    return all(whole.read(len(block)) == block for block in iter(lambda: start.read(BLOCK_BYTES), b""))
