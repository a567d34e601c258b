"""Placing, claiming, journalling and closing calls."""

import asyncio
from datetime import timedelta
from uuid import uuid4

import pytest
import soundfile
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import OperationalError
from django.utils import timezone

from calls.assistant.models import Conversation
from calls.models import Call, UnwantedFile
from calls.models.calls import SnapshotChanged
from calls.record import journal
from calls.record.events import Notice
from calls.record.records import append_events, claim_call, events_of, finish_call
from calls.record.retention import erase_expired
from calls.record.unwanted_files import erase_leftovers
from calls.session import dialling
from calls.session.dialling import place_test_call
from calls.session.sharing import hold_scripted_call
from calls.transports.base import Frame
from tests.support.lockstep import tone
from voicelab.audio.pcm import silence
from voicelab.directory.models import Contact, Line
from voicelab.profiles.drafts import change_draft, create_draft
from voicelab.profiles.editing import put_profile
from voicelab.web.network import LOOPBACK, free_port
from voicelab.workspaces.models import Workspace


def test_the_snapshot_has_each_values_layer_and_outlives_later_edits(workspace):
    put_profile(workspace, "line", "+12025550100", {"end_silence_ms": 900, "speed": 1.2})
    draft = create_draft(workspace, scope="line", target="+12025550100", settings={"speed": 0.9})

    call = place_test_call(workspace, draft=draft)
    revision = draft.revision
    change_draft(draft, {"speed": 1.4})

    snapshot = Call.objects.get().read_snapshot()
    assert {key: snapshot.settings[key].source for key in ("end_silence_ms", "speed", "voice")} == {
        "end_silence_ms": "line",
        "speed": "draft",
        "voice": "builtin",
    }
    assert (snapshot.value("speed"), snapshot.draft.revision, call.line.number) == (0.9, revision, "+12025550100")
    assert snapshot.instructions_chars == len(snapshot.instructions) > 0
    assert len(snapshot.scenario["steps"]) >= 5


def test_a_snapshot_cannot_be_changed(workspace):
    call = place_test_call(workspace)
    call.snapshot["engine"] = "another"

    with pytest.raises(SnapshotChanged):
        call.save()
    with pytest.raises(SnapshotChanged):
        Call.objects.update(snapshot={})


def test_evidence_of_another_language_brings_a_transcriber_that_hears_it(workspace):
    tamil = Contact.objects.create(workspace=workspace, number="+12025550142", language="ta")

    models = [place_test_call(workspace, contact=c).snapshot["models"]["transcription"] for c in (None, tamil)]

    assert models == ["whisper-tiny.en", "whisper-base"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overrides": {"end_silence_ms": 9}}, "end_silence_ms must be .*100.*5,?000"),
        ({"overrides": {"end_silence": 500}}, "not a control"),
        ({"scenario": "nope"}, "Choose from: backchannels, dictated-number, hesitant"),
        ({"agent": "http://localhost/ws"}, "ws://"),
        ({"agent": "ws://user:secret@localhost/ws"}, "no password"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(workspace, options, message):
    with pytest.raises(ValidationError, match=message):
        place_test_call(workspace, **options)
    assert not Call.objects.exists()


def test_a_call_is_claimed_once_and_waits_its_turn(workspace):
    first, second = place_test_call(workspace), place_test_call(workspace)
    assert dialling.place_in_line(second) == 2

    assert claim_call(first.pk) == first
    assert claim_call(first.pk) is None
    assert dialling.place_in_line(second) == 1


def test_a_cancelled_call_is_never_dialled(workspace):
    call = place_test_call(workspace)

    dialling.hang_up(call)

    assert (call.status, claim_call(call.pk)) == ("interrupted", None)


def test_an_event_written_twice_is_kept_once(workspace):
    call, events = place_test_call(workspace), [Notice(at_s=n, text="") for n in range(3)]

    append_events(call, events[:2])
    append_events(call, events[1:], first_seq=1)

    assert events_of(call) == events


def test_the_journal_loses_nothing_while_the_database_is_away(workspace, transactional_db, monkeypatch):
    call = claim_call(place_test_call(workspace).pk)
    outages = iter([True, True])

    def flaky(*args, **kwargs):
        if next(outages, False):
            raise OperationalError("the database is restarting")
        append_events(*args, **kwargs)

    monkeypatch.setattr(journal, "append_events", flaky)
    monkeypatch.setattr(journal, "FLUSH_EVERY_S", 0.01)

    async def record():
        book = journal.Journal(call)
        book.record(Frame(tone(1), silence(16_000)))
        book.note(Notice(at_s=1, text="ke\0pt"))
        await book.finish(Call.Status.DONE, "")

    asyncio.run(record())

    call.refresh_from_db()
    caller, voice = soundfile.read(call.recording.open())[0].T
    assert (caller, voice.any()) == (pytest.approx(tone(1), abs=1e-4), False)
    assert events_of(call) == [Notice(at_s=1, text="kept")]


def test_an_unreachable_model_server_fails_the_call_and_says_so(workspace, transactional_db, settings):
    settings.MODEL_SERVER_URL = f"http://{LOOPBACK}:{free_port()}/v1"
    call = place_test_call(workspace)

    hold_scripted_call(call.pk)

    call.refresh_from_db()
    assert call.status == "failed"
    assert "voicelab up" in call.failure
    assert call.snapshot["instructions"]


def test_deleting_a_contact_deletes_their_calls_and_audio(workspace, django_capture_on_commit_callbacks):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142")
    call = place_test_call(workspace, contact=contact)
    finish_call(call, recording=ContentFile(b"audio", "call.wav"))
    assert default_storage.exists(call.recording.name)

    with django_capture_on_commit_callbacks(execute=True):
        contact.delete()

    assert not Call.objects.exists()
    assert not default_storage.exists(call.recording.name)


def test_audio_that_storage_could_not_delete_at_once_is_deleted_later(
    workspace, monkeypatch, django_capture_on_commit_callbacks
):
    call = place_test_call(workspace)
    finish_call(call, recording=ContentFile(b"audio", "call.wav"))

    def refuse(name):
        raise ConnectionRefusedError

    with monkeypatch.context() as patch, django_capture_on_commit_callbacks(execute=True):
        patch.setattr(default_storage, "delete", refuse)
        Call.objects.all().delete()
    assert default_storage.exists(call.recording.name)

    erase_leftovers()

    assert not default_storage.exists(call.recording.name)
    assert not UnwantedFile.objects.exists()


def test_retention_erases_only_what_is_older_than_its_own_workspace_allows(workspace):
    keeps_all = Workspace.objects.create(name="Keeps all")
    Workspace.objects.filter(pk=workspace.pk).update(keep_days=30)
    calls = [place_test_call(owner) for owner in (workspace, workspace, keeps_all)]
    for call, age_days in zip(calls, (31, 29, 400), strict=True):
        then = timezone.now() - timedelta(days=age_days)
        finish_call(call)
        Call.objects.filter(pk=call.pk).update(ended_at=then)
        chat = Conversation.objects.create(pk=uuid4(), workspace=call.workspace)
        Conversation.objects.filter(pk=chat.pk).update(active_at=then)

    erase_expired()

    assert set(Call.objects.all()) == set(calls[1:])
    assert Conversation.objects.count() == 2


def test_the_demo_loads_and_calls_once_and_only_its_own_line_is_mistuned(workspace):
    workspace.is_demo = True
    workspace.save()
    call_command("demo", call=False)
    call_command("demo")
    call_command("demo")

    first = Call.objects.get()
    assert "mistuned" in first.line.name
    assert first.read_snapshot().value("end_silence_ms") == 3000
    assert place_test_call(workspace).read_snapshot().value("end_silence_ms") == 500
    Line.objects.all().delete()
    call_command("demo")
    assert not Line.objects.exists()
