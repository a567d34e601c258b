"""The database's tables as they stand, whichever version made them, and how they are changed."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.management import CommandError
from django.db import OperationalError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models.functions import Cast
from filelock import FileLock

from voicelab.storage.home import Home
from voicelab.version import VERSION

# An app's label and the migration's name.
Migration = tuple[str, str]

POSTGRES_LOCK_ID = int.from_bytes(b"voicelab")
CHANGES_A_TABLE = re.compile(r"\b(ALTER|DROP|CREATE) (TABLE|(UNIQUE )?INDEX)\b")


class SchemaError(CommandError):
    pass


def known_migrations() -> set[Migration]:
    return set(MigrationLoader(None).graph.nodes)


def applied_migrations() -> set[Migration]:
    """Refuses a database that this version would damage."""
    try:
        applied = set(MigrationRecorder(connection).applied_migrations())
    except OperationalError as error:
        raise SchemaError(f"Cannot open the database. Check that it is running, and DATABASE_URL: {error}") from error
    # Another program's tables may share the database.
    applied = {(label, name) for label, name in applied if label in current_apps.app_configs}
    if unknown := applied - known_migrations():
        raise SchemaError(
            f"A newer Voice Lab than this one ({VERSION}) has upgraded the database, with {'.'.join(min(unknown))}. "
            "Upgrade Voice Lab."
        )
    return applied


def pending_migrations() -> set[Migration]:
    return known_migrations() - applied_migrations()


def database_made_at() -> datetime | None:
    recorder = MigrationRecorder(connection)
    return min(recorder.migration_qs.values_list("applied", flat=True), default=None) if recorder.has_table() else None


def stored_apps() -> Apps:
    """The models that fit the tables, which are an earlier version's until the database is migrated."""
    applied, graph = applied_migrations(), MigrationLoader(None).graph
    return current_apps if applied == set(graph.nodes) else graph.make_state(sorted(applied)).apps


def tables_of(apps: Apps) -> list[type[models.Model]]:
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


def filled_values(apps: Apps, kind: type[models.Field[Any, Any]]) -> Iterator[models.QuerySet[Any, Any]]:
    """For each field of this kind, its values that are not empty, as the database holds them."""
    for model in tables_of(apps):
        for field in model._meta.concrete_fields:
            if isinstance(field, kind):
                filled = model._base_manager.filter(**{f"{field.name}__isnull": False}).exclude(**{field.name: ""})
                yield filled.order_by().values_list(as_text(field), flat=True)


def as_text(field: models.Field[Any, Any]) -> Cast:
    """A column's own text, which is neither parsed nor decrypted."""
    return Cast(field.name, models.TextField())


def schema_lock() -> FileLock:
    """Held by the one command of this home that may change the tables. Its holder can take it again."""
    home = Home(settings.VOICELAB_HOME)
    home.run.mkdir(mode=0o700, exist_ok=True)
    return FileLock(home.run / "schema.lock", is_singleton=True)


@contextmanager
def changing_schema() -> Iterator[None]:
    """One transaction, so that a command which fails or is killed leaves the database as it was."""
    # SQLite can change tables in a transaction only if its checks of foreign keys were put off beforehand.
    with schema_lock(), connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor != "postgresql":
            yield
            return
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [POSTGRES_LOCK_ID])
        with connection.execute_wrapper(_check_rows_before_changing_tables):
            yield


def _check_rows_before_changing_tables(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
    """PostgreSQL will not change a table while checks of its rows wait for the commit."""
    if CHANGES_A_TABLE.search(sql):
        connection.check_constraints()
    return execute(sql, *arguments)


def apply_migrations(wanted: Collection[Migration]) -> None:
    """Those of them that are not yet applied. Call it while `changing_schema`."""
    executor = MigrationExecutor(connection)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate([], [step for step in pending if (step[0].app_label, step[0].name) in wanted])


def drop_tables() -> None:
    """Call it while `changing_schema`."""
    with connection.schema_editor() as editor:
        for model in tables_of(stored_apps()):
            if not model._meta.auto_created:
                editor.delete_model(model)
    MigrationRecorder(connection).migration_qs.filter(app__in=current_apps.app_configs).delete()
