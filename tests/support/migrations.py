"""Runs a migration's backfill on rows that a test has put back into their old shape."""

from django.db import connection
from django.db.migrations import RunPython
from django.db.migrations.loader import MigrationLoader


def backfill(app_label, name):
    loader = MigrationLoader(connection)
    migration = loader.get_migration_by_prefix(app_label, name)
    models_then = loader.project_state((app_label, migration.name)).apps
    [step] = (operation for operation in migration.operations if isinstance(operation, RunPython))
    step.code(models_then, None)
