import json
import stat
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from calls.models import Call, RecordingPart
from voicelab.inference.models import ModelServer
from voicelab.workspaces.models import Workspace

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def call(workspace, operator):
    call = Call.objects.create(workspace=workspace, label="Zoë\u2028's\ncall", snapshot={"a": 0}, placed_by=operator)
    call.recording.save("call.wav", ContentFile(b"audio"))
    RecordingPart.objects.create(workspace=workspace, call=call, seq=0, pcm=b"\x00\xff")
    ModelServer.objects.create(workspace=workspace, role="chat", dialect="vllm", api_key="sk-private")
    return call


@pytest.fixture
def backup(call, tmp_path):
    call_command("backup", tmp_path / "lab.zip")
    return tmp_path / "lab.zip"


def empty_the_database():
    call_command("flush", interactive=False)


def test_a_restore_brings_back_exact_rows_files_and_keys(call, backup):
    before = list(Call.objects.values())
    empty_the_database()
    default_storage.delete(call.recording.name)

    call_command("restore", backup)

    assert list(Call.objects.values()) == before
    assert Call.objects.get().recording.read() == b"audio"
    assert bytes(RecordingPart.objects.get().pcm) == b"\x00\xff"
    assert ModelServer.objects.get().api_key == "sk-private"
    assert Workspace.objects.create(name="Newer").pk > call.workspace_id


def test_a_key_is_readable_in_neither_the_database_nor_the_backup(backup, settings):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT api_key FROM {ModelServer._meta.db_table}")
        assert "sk-private" not in cursor.fetchone()[0]
    with ZipFile(backup) as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert b"sk-private" not in everything
    assert settings.SECRET_KEY.encode() not in everything
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_keys_under_another_secret_are_dropped_only_when_asked(backup, settings):
    empty_the_database()
    settings.SECRET_KEY = "another"

    with pytest.raises(CommandError, match="another SECRET_KEY"):
        call_command("restore", backup)
    call_command("restore", backup, without_keys=True)

    assert ModelServer.objects.get().api_key == ""


def test_nothing_is_ever_overwritten(call, backup):
    with pytest.raises(CommandError, match="already exists"):
        call_command("backup", backup)
    with pytest.raises(CommandError, match="already has data"):
        call_command("restore", backup)

    empty_the_database()
    default_storage.delete(call.recording.name)
    default_storage.save(call.recording.name, ContentFile(b"other audio"))
    with pytest.raises(CommandError, match="holds a different"):
        call_command("restore", backup)
    assert not User.objects.exists()


def test_a_backup_cut_short_is_refused(backup):
    backup.write_bytes(backup.read_bytes()[:-100])

    with pytest.raises(CommandError, match="is damaged"):
        call_command("restore", backup)


def test_keys_whose_secret_is_lost_stay_in_the_backup_for_when_it_is_found(call, tmp_path, settings, capsys):
    secret_key, settings.SECRET_KEY = settings.SECRET_KEY, "made anew"
    call_command("backup", tmp_path / "lab.zip")
    said = capsys.readouterr()
    empty_the_database()

    with pytest.raises(CommandError, match="another SECRET_KEY"):
        call_command("restore", tmp_path / "lab.zip")
    settings.SECRET_KEY_FALLBACKS = [secret_key]
    call_command("restore", tmp_path / "lab.zip")

    assert "1 of the 1 saved keys cannot be read" in said.err
    assert "Saved keys stay" not in said.out
    settings.SECRET_KEY_FALLBACKS = []
    assert ModelServer.objects.get().api_key == "sk-private"


def test_a_restore_that_stopped_inside_a_file_can_be_run_again(call, backup, monkeypatch):
    save = default_storage.save

    def stop_half_way(name, content):
        save(name, ContentFile(content.read(2)))
        raise KeyboardInterrupt

    empty_the_database()
    default_storage.delete(call.recording.name)
    with monkeypatch.context() as patched:
        patched.setattr(default_storage, "save", stop_half_way)
        with pytest.raises(KeyboardInterrupt):
            call_command("restore", backup)

    call_command("restore", backup)

    assert Call.objects.get().recording.read() == b"audio"


def test_a_newer_versions_backup_is_refused_by_name(backup, tmp_path):
    with ZipFile(backup) as archive, ZipFile(tmp_path / "newer.zip", "w") as newer:
        manifest = json.loads(archive.read("manifest.json"))
        manifest |= {"version": "9.0.0", "novel": True, "migrations": [*manifest["migrations"], "calls.9000_later"]}
        newer.writestr("manifest.json", json.dumps(manifest))

    with pytest.raises(CommandError, match=r"Voice Lab 9\.0\.0 made this backup"):
        call_command("restore", tmp_path / "newer.zip")


@pytest.mark.parametrize("command", [["token"], ["migrate"], ["backup", "never-written.zip"]])
def test_a_newer_versions_database_is_left_alone(command):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("calls", "9000_later")
    try:
        with pytest.raises(CommandError, match="A newer Voice Lab"):
            call_command(*command)
    finally:
        recorder.record_unapplied("calls", "9000_later")
