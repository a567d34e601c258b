"""Migrating an empty database takes longer than most tests, so a run does it once and copies the result."""

import shutil

import pytest
from django.conf import settings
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
