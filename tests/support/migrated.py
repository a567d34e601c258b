"""Migrating an empty database takes longer than most tests, so a run does it once and copies the result."""

import shutil

import pytest
from django.conf import settings
from django.db.backends.postgresql.operations import DatabaseOperations
from filelock import FileLock

from tests.support.lab import Lab
from tests.support.scheduling import is_worker
from voicelab.storage.home import Home


@pytest.fixture(scope="session")
def migrated_home(request, tmp_path_factory):
    """A home that has its tables and nothing in them. Copy it; never change it."""
    own = tmp_path_factory.getbasetemp()
    home = (own.parent if is_worker(request.config) else own) / "migrated"
    with FileLock(home.with_suffix(".lock")):
        if not home.exists():
            partial = Lab(home.with_suffix(".partial"))
            partial.run("migrate", "--skip-checks")
            partial.home.rename(home)
    return home


@pytest.fixture(scope="session")
def django_db_keepdb():
    return settings.DATABASES["default"]["ENGINE"].endswith("sqlite3")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix, django_db_keepdb, request):
    if django_db_keepdb:
        template = Home(request.getfixturevalue("migrated_home")).database
        shutil.copyfile(template, settings.DATABASES["default"]["TEST"]["NAME"])


@pytest.fixture(scope="session", autouse=True)
def _empty_tables_by_deleting():
    """After each test that commits, PostgreSQL's TRUNCATE would make a new file for every table and index."""
    truncating = DatabaseOperations.sql_flush

    def sql_flush(operations, style, tables, **options):
        if options.get("reset_sequences"):
            return truncating(operations, style, tables, **options)
        return [f"DELETE FROM {operations.quote_name(table)};" for table in tables]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DatabaseOperations, "sql_flush", sql_flush)
        yield
