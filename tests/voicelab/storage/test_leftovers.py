"""What a killed process leaves is cleared away, and nothing else is."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from calls.models import Call
from tests.reviews import sample_call
from voicelab.storage.home import Home
from voicelab.tasks import tidy_home
from voicelab.workspaces.tokens import issue_token

# The real command, on the tests' database, which stops for good once a function has returned a given number of times.
STOPPING = """
import os, sys, django, voicelab.settings as settings
settings.DATABASES["default"]["NAME"] = {database!r}
os.environ["DJANGO_SETTINGS_MODULE"] = "voicelab.settings"
django.setup()
import {module} as module
real, returned = module.{function}, []
def stopping(*arguments, **options):
    returned.append(real(*arguments, **options))
    if len(returned) == {times}:
        print(returned[-1], flush=True)
        input()
    return returned[-1]
module.{function} = stopping
from voicelab.cli import main
main()
"""
IMPORT_EACH = """
from django.test import Client
for path in {paths!r}:
    Client(headers={{"Authorization": "Bearer {token}", "Host": "localhost"}}).post(
        "/api/calls/import/", {{"files": open(path, "rb")}}
    )
"""


@contextmanager
def killed_afterwards(*arguments, after, times=1):
    module, _, function = after.partition(":")
    code = STOPPING.format(database=connection.settings_dict["NAME"], module=module, function=function, times=times)
    command = [sys.executable, "-c", code, *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL


def scratch_files():
    return [path for path in Home(settings.VOICELAB_HOME).scratch.rglob("*") if path.is_file()]


def test_a_killed_imports_audio_goes_once_it_is_dead_and_not_before(
    transactional_db, workspace, operator, tmp_path, monkeypatch
):
    paths = [str(tmp_path / name) for name in ("whole.wav", "cut-short.wav")]
    for path, audio in zip(paths, (sample_call.tracks(), sample_call.tracks() / 2), strict=True):
        Path(path).write_bytes(sample_call.wav(audio))
    with monkeypatch.context() as another_lab:
        another_lab.setattr(settings, "VOICELAB_HOME", tmp_path / "another home")
        foreign = default_storage.save("recordings/of-another-lab.wav", ContentFile(b"audio"))
    code = IMPORT_EACH.format(paths=paths, token=issue_token(workspace, operator))
    save = "django.core.files.storage:Storage.save"

    with killed_afterwards("shell", "--no-imports", "-c", code, after=save, times=2) as unfinished:
        tidy_home()
        assert default_storage.exists(unfinished)
        assert "cut-short.wav" in [path.name for path in scratch_files()]
    tidy_home()

    assert not default_storage.exists(unfinished)
    assert scratch_files() == []
    assert default_storage.exists(Call.objects.get().recording.name)
    assert default_storage.exists(foreign)


def test_files_are_not_judged_by_a_database_that_took_the_place_of_theirs(transactional_db):
    code = "from django.core.files import base, storage; storage.default_storage.save('a.wav', base.ContentFile(b'a'))"
    with killed_afterwards("shell", "--no-imports", "-c", code, after="django.core.files.storage:Storage.save") as name:
        pass
    MigrationRecorder(connection).migration_qs.update(applied=timezone.now())

    tidy_home()

    assert default_storage.exists(name)


def test_a_killed_backup_leaves_nothing(transactional_db, tmp_path):
    with killed_afterwards("backup", tmp_path / "lab.zip", after="voicelab.storage.backups:_fill"):
        tidy_home()
        assert list(tmp_path.iterdir())

    tidy_home()

    assert list(tmp_path.iterdir()) == []
