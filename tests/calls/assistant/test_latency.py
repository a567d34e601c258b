import logging
from uuid import uuid4

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from calls.assistant.conversations import journal_of
from calls.assistant.latency import ClientHalf, join
from calls.assistant.models import Conversation, VoiceTurn

WORKED_EXAMPLE = {
    "before": {"speech_end_s": 33.4},
    "uploads": [
        {"kind": "take", "bytes": 410_000, "seconds": 12.6, "server_s": 1.5},
        {"kind": "archive", "bytes": 1_300_000, "seconds": 40, "when": "after"},
    ],
    "after": {"first_text_s": 14.1, "first_audio_s": 19.3},
}


@pytest.fixture
def send(chat):
    def send(request_id, half=WORKED_EXAMPLE):
        return chat.http.post("/api/chat/timeline/", json={**chat.fields, "request_id": str(request_id), **half})

    return send


def test_the_halves_are_joined_logged_and_kept_once(chat, send, caplog):
    request_id = uuid4()
    chat.publish(request_id, "received", at_s=0)
    chat.publish(request_id, "compacting", detail="before_reply", at_s=1)
    chat.publish(request_id, "model", at_s=9)
    chat.publish(request_id, "writing", at_s=13.5)

    with caplog.at_level(logging.INFO, "calls.assistant"):
        timeline, again = send(request_id).json(), send(request_id, {}).json()

    assert timeline["figures"] == {
        "transfer_s": 11.1,
        "total_s": 52.7,
        "text_to_audio_s": 5.2,
        "upload_server_s": 1.5,
        "server_to_text_s": 13.5,
        "link_to_text_s": 0.6,
        "compacting_s": 8,
    }
    assert again == timeline == VoiceTurn.objects.get().timeline
    assert ['"total_s":52.7' in line for line in caplog.messages if "[voice-turn]" in line] == [True]


def test_what_was_not_measured_is_null():
    timeline = join(uuid4(), ClientHalf(after={"first_audio_s": 2}), None, timezone.now())

    assert timeline.server is None
    assert timeline.figures.model_dump(exclude_none=True) == {"transfer_s": 0, "upload_server_s": 0}


def test_bad_halves_are_refused_by_field(chat, send):
    assert send(uuid4()).status_code == 404
    assert list(send(uuid4(), {"after": {"done_s": -1}, "text": "hello"}).json()) == ["after.done_s", "text"]


def test_rows_are_rebuilt_from_the_jsonl_past_a_torn_line(chat, send, workspace, capsys):
    chat.publish(uuid4(), "received")
    send(uuid4())
    name = journal_of(workspace.pk, chat.id)
    with default_storage.open(name) as journal:
        whole = journal.read()
    with default_storage.open(name, "wb") as journal:
        journal.write(whole + whole[:50])
    send(uuid4())
    rows = VoiceTurn.objects.order_by("created_at").values("request_id", "timeline", "created_at")
    before = list(rows.all())
    VoiceTurn.objects.all().delete()

    call_command("rebuild_voice_turns")
    call_command("rebuild_voice_turns")

    printed = capsys.readouterr()
    assert (len(before), list(rows.all())) == (2, before)
    assert printed.out == "2 added, 0 already there, 1 skipped.\n0 added, 2 already there, 1 skipped.\n"
    assert "line 2: not a whole timeline" in printed.err
    Conversation.objects.all().delete()
    assert not default_storage.exists(name)
