"""A released version's home and database, opened by today's commands."""

import json
import os
import sqlite3
import stat
import time
from contextlib import closing
from zipfile import ZipFile

import psycopg

from tests.support.backends import Postgres
from tests.support.lab import Lab
from voicelab.runtime.processes.locks import try_to_own
from voicelab.storage.home import Home
from voicelab.version import VERSION

PRINT_THE_KEY = "from django.apps import apps; print(apps.get_model('rerank.ModelServer').objects.get().api_key)"
DELETE_THE_CONTACT = "from django.apps import apps; apps.get_model('profiles.Contact').objects.get().delete()"
REMEMBERED_OF_THE_CONTACT = b"Bartholomew"


def lost_from_file(release, path, **options):
    with closing(sqlite3.connect(path)) as database:
        return release.lost_from(database.cursor(), **options)


def migrations_in(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT count(*) FROM django_migrations").fetchone()[0]


def holders_of(words, folder):
    return {path.name for path in folder.rglob("*") if path.is_file() and words in path.read_bytes()}


def test_a_home_opens_whole_and_its_copy_is_kept_until_a_contact_is_deleted(release):
    lab, home = Lab(release.home), Home(release.home)
    before = migrations_in(home.database)

    upgrade = lab.run("token")

    assert str(home.copy_before_upgrade) in upgrade.stderr
    assert len(upgrade.stdout.split()) == 1
    assert lost_from_file(release, home.database) == lost_from_file(release, home.copy_before_upgrade, moved={}) == {}
    assert migrations_in(home.copy_before_upgrade) == before < migrations_in(home.database)
    assert lab.query("SELECT count(*) FROM django_session") == [(1,)]
    assert lab.query("SELECT DISTINCT result LIKE '{%' FROM tuning_run WHERE status = 'done'") == [(1,)]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in home.path.iterdir()} == {0}
    assert holders_of(REMEMBERED_OF_THE_CONTACT, home.path) == {home.database.name, home.copy_before_upgrade.name}

    used = lab.run("shell", "--no-imports", "-c", f"{PRINT_THE_KEY}; {DELETE_THE_CONTACT}")

    assert used.stdout.strip() == release.saved_key
    assert holders_of(REMEMBERED_OF_THE_CONTACT, home.path) == set()


def test_an_upgrade_that_fails_part_of_the_way_changes_nothing(release):
    lab, home = Lab(release.home), Home(release.home)
    lab.query("CREATE TABLE reviews_intake (in_the_way)")
    tables, migrations = lab.query("SELECT sql FROM sqlite_master"), migrations_in(home.database)

    failed = lab.run("migrate", check=False)

    assert "OK" in failed.stdout
    assert "reviews_intake" in failed.stderr
    assert (lab.query("SELECT sql FROM sqlite_master"), migrations_in(home.database)) == (tables, migrations)


def test_the_copy_is_erased_after_a_week(tmp_path):
    home = Home(tmp_path)
    for days_old, is_kept in ((6.9, True), (7.1, False)):
        home.copy_before_upgrade.touch()
        os.utime(home.copy_before_upgrade, (time.time() - days_old * 86_400,) * 2)

        home.create()

        assert home.copy_before_upgrade.exists() == is_kept


def test_a_home_in_use_is_backed_up_as_it_is_and_is_not_upgraded(release, tmp_path):
    lab, home = Lab(release.home), Home(release.home)
    home.create()
    before = migrations_in(home.database)

    with try_to_own(home, "the earlier `voicelab up`"):
        lab.run("backup", tmp_path / "today.zip")
        refused = lab.run("token", check=False)

    assert "the earlier `voicelab up`" in refused.stderr
    assert migrations_in(home.database) == before
    with ZipFile(tmp_path / "today.zip") as today, ZipFile(release.backup) as then:
        manifests = [json.loads(archive.read("manifest.json")) for archive in (today, then)]
        assert manifests[0]["version"] == VERSION
        assert manifests[0]["migrations"] == manifests[1]["migrations"]
        assert today.namelist() == then.namelist()
    copy = Lab(tmp_path / "copy", SECRET_KEY=release.secret_key)
    copy.run("restore", tmp_path / "today.zip")
    assert lost_from_file(release, Home(copy.home).database) == {}


def test_a_postgresql_database_opens_whole(release):
    with Postgres() as server:
        url = server.new_url()
        with psycopg.connect(url) as database:
            database.execute(release.postgresql_dump)
        lab = Lab(release.home, DATABASE_URL=url)

        lab.run("migrate")

        with psycopg.connect(url) as database:
            assert release.lost_from(database.cursor()) == {}
        assert lab.run("shell", "--no-imports", "-c", PRINT_THE_KEY).stdout.strip() == release.saved_key
