import os
import re
import stat
import tomllib

import pytest
from django.conf import settings
from django.core.management import get_commands

from tests.support import CHECKOUT
from tests.support.lab import Lab
from voicelab.storage.home import Home


@pytest.fixture
def fresh(tmp_path):
    return Lab(tmp_path / "my home? 100%25 #1")


@pytest.mark.parametrize("arguments", [[], ["--help"], ["up", "--help"], ["review", "--help"]])
def test_asking_for_help_stores_nothing(fresh, arguments):
    assert "usage: voicelab" in fresh.run(*arguments).stdout
    assert not fresh.home.exists()


def test_the_help_page_describes_every_command(fresh):
    page = fresh.run("--help").stdout

    ours = {name for name, app in get_commands().items() if app in settings.LAB_APPS}
    assert set(re.findall(r"^  (\w+) +\w", page, re.MULTILINE)) == ours


def test_models_pages_and_tasks_load_without_the_heavy_libraries(fresh):
    heavy = ["av", "boto3", "ctranslate2", "google.genai", "onnxruntime", "openai", "scipy", "twilio.rest"]
    load = "import sys, voicelab.urls; from voicelab.runtime.celery import app; app.loader.import_default_modules()"
    code = f"{load}; print([name for name in {heavy} if name in sys.modules])"

    assert fresh.run("shell", "--no-imports", "-c", code).stdout == "[]\n"


def test_commands_racing_on_a_fresh_home_share_one_private_key_and_administrator(fresh):
    racers = [fresh.spawn("token"), fresh.spawn("migrate", "--skip-checks", "-v0"), fresh.spawn("token")]

    assert [racer.wait() for racer in racers] == [0, 0, 0], fresh.output
    assert len(set(fresh.output.split())) == 2
    assert fresh.query("SELECT username FROM auth_user") == [("admin",)]
    assert stat.S_IMODE(fresh.home.stat().st_mode) == 0o700
    assert stat.S_IMODE((fresh.home / "secret-key").stat().st_mode) == 0o600


def test_a_home_that_cannot_be_made_says_what_to_do(fresh):
    fresh.home.write_text("a file is in the way")

    assert "Set VOICELAB_HOME" in fresh.run("token", check=False).stderr


def test_what_a_lab_keeps_in_a_folder_that_others_can_read_is_private(fresh):
    fresh.home.mkdir(mode=0o755)
    (fresh.home / "notes.txt").touch(mode=0o644)

    fresh.run("diffsettings")

    readable = {path.name for path in fresh.home.iterdir() if path.stat().st_mode & 0o077}
    assert readable == {"notes.txt"}
    assert {"media", "voicelab.sqlite3"} < {path.name for path in fresh.home.iterdir()}


@pytest.mark.parametrize("part", [".", "voicelab.sqlite3", "media", "run"])
def test_a_read_only_home_is_named_in_one_line(fresh, part):
    Home(fresh.home).create()
    (fresh.home / part).chmod(0o500)
    if os.geteuid() == 0:
        fresh.command = ("setpriv", "--bounding-set=-dac_override", *fresh.command)

    refused = fresh.run("token", check=False)

    assert refused.stderr.count("\n") == 1
    assert f"Cannot keep data in {fresh.home}" in refused.stderr


def test_a_lost_secret_key_is_reported(fresh):
    Home(fresh.home).create()
    (fresh.home / "secret-key").unlink()

    assert "secret-key was missing" in fresh.run("diffsettings").stderr


def test_the_version_is_the_projects(fresh):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]

    assert fresh.run("--version").stdout == f"{project['version']}\n"


def test_the_deployment_checks_are_clean_behind_https(tmp_path):
    deployed = Lab(tmp_path / "home", PUBLIC_URL="https://lab.example.com")

    assert "no issues (0 silenced)" in deployed.run("check", "--deploy", "--fail-level", "WARNING").stdout


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "STORAGE_URL", "PUBLIC_URL"])
def test_a_wrong_url_is_named_in_one_line(tmp_path, name):
    refused = Lab(tmp_path / "home", **{name: "localhost:1234"}).run("up", check=False)

    assert refused.stderr.count("\n") == 1
    assert f"{name} must look like" in refused.stderr
