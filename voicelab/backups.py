"""A whole Lab in one ZIP file, whichever database and storage it came from or goes to."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.contrib.auth.models import Permission, User
from django.contrib.contenttypes.models import ContentType
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.recorder import MigrationRecorder

from voicelab.dumps import dump_lines, dumped_models, load_lines
from voicelab.frozen import Frozen
from voicelab.profiles.models import Workspace
from voicelab.secrets import EncryptedTextField, key_fingerprints

MANIFEST = "manifest.json"
ROWS = "rows.jsonl"
FILES = "files/"


class BackupError(Exception):
    pass


class Manifest(Frozen):
    migrations: list[str]
    rows: int
    files: int
    # Named by a row but gone from storage, as when retention deletes a recording during the backup.
    missing_files: list[str]
    saved_keys: int
    secret_key_fingerprint: str


def write_backup(target: Path) -> Manifest:
    """Safe while the Lab runs. The file appears only once it is whole, and only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder, "partial.zip")
        partial.touch(mode=0o600)
        with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            manifest = _fill(archive)
        partial.replace(target)
    return manifest


def _fill(archive: ZipFile) -> Manifest:
    with _snapshot():
        with TextIOWrapper(archive.open(ROWS, "w", force_zip64=True), "utf-8") as text:
            text.writelines(dump_lines())
        rows = sum(model._base_manager.count() for model in dumped_models())
        names = {name for values in _filled(models.FileField) for name in values}
        saved_keys = sum(values.count() for values in _filled(EncryptedTextField))
    missing = [name for name in sorted(names) if not _add_file(archive, name)]
    manifest = Manifest(
        migrations=_applied_migrations(),
        rows=rows,
        files=len(names) - len(missing),
        missing_files=missing,
        saved_keys=saved_keys,
        secret_key_fingerprint=key_fingerprints()[0],
    )
    archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


def restore_backup(source: Path, *, without_keys: bool = False) -> Manifest:
    """Fill an empty, migrated database. If anything fails, it stays empty."""
    with ZipFile(source) as archive:
        manifest = Manifest.model_validate_json(archive.read(MANIFEST))
        _require_fit(manifest, without_keys)
        with transaction.atomic():
            # `migrate` made these, with ids of its own. The backup's rows refer to the backup's ids.
            Permission.objects.all().delete()
            ContentType.objects.all().delete()
            with archive.open(ROWS) as member:
                load_lines(TextIOWrapper(member, "utf-8"))
            with connection.cursor() as cursor:
                for statement in connection.ops.sequence_reset_sql(no_style(), dumped_models()):
                    cursor.execute(statement)
            for name in archive.namelist():
                if name.startswith(FILES):
                    _restore_file(archive, name)
    ContentType.objects.clear_cache()
    return manifest


def _require_fit(manifest: Manifest, without_keys: bool) -> None:
    if Workspace.objects.exists() or User.objects.exists():
        raise BackupError(
            "This Lab already has data, and a restore never overwrites any. "
            "Point VOICELAB_HOME at a new folder, or DATABASE_URL at an empty database."
        )
    if manifest.migrations != _applied_migrations():
        raise BackupError("Another version of Voice Lab made this backup. Restore it with that version, then upgrade.")
    if manifest.saved_keys and manifest.secret_key_fingerprint not in key_fingerprints() and not without_keys:
        raise BackupError(
            f"The backup's saved keys ({manifest.saved_keys}) are encrypted under another SECRET_KEY. "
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


def _filled(kind: type[models.Field[Any, Any]]) -> Iterator[models.QuerySet[Any, Any]]:
    """For each field of this kind, its values that are not empty."""
    for model in dumped_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, kind):
                filled = model._base_manager.filter(**{f"{field.name}__isnull": False}).exclude(**{field.name: ""})
                yield filled.values_list(field.name, flat=True)


def _applied_migrations() -> list[str]:
    return sorted(f"{app}.{name}" for app, name in MigrationRecorder(connection).applied_migrations())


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
        if _digest(default_storage.open(name)) == _digest(archive.open(member_name)):
            return
        raise BackupError(f"The storage already holds a different {name}. Remove it, or restore to empty storage.")
    with archive.open(member_name) as member:
        default_storage.save(name, File(member))


def _digest(file: Any) -> bytes:
    with file:
        return hashlib.file_digest(file, "sha256").digest()
