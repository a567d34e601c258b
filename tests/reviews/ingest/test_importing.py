"""Importing into the Lab: each call is stored once, at its own time, with the caller on the left."""

import hashlib
import io
import json
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile
from asgiref.sync import async_to_sync
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape

from calls.models import Call
from calls.record.recordings import folder_of
from calls.record.records import events_of
from reviews.lifecycle import backlog
from reviews.models import Hearing, Intake, Review
from reviews.tuning.capturing import scenario_from
from tests.reviews import sample_call
from tests.reviews.ingest.test_unpacking import zipped
from tests.reviews.stored import finished_call, reviewed_call
from tests.support.migrations import backfill
from voicelab.runtime.celery import app
from voicelab.workspaces.models import Workspace
from voicelab.workspaces.tokens import issue_token

TRUE_WAITS_S = pytest.approx(sample_call.WAITS_S, abs=0.1)
STARTED_AT = datetime.fromtimestamp(sample_call.EPOCH_S, UTC)
BY_ID = "shop-call_retell_0001-stereo.wav"


@pytest.fixture
def send(api, django_capture_on_commit_callbacks, monkeypatch):
    """Imports files, given by name as bytes or as JSON, and gives the answer's calls."""
    monkeypatch.setattr(app, "send_task", lambda *_, **__: None)

    def send(files, **options):
        contents = (data if isinstance(data, bytes) else json.dumps(data).encode() for data in files.values())
        uploads = list(map(SimpleUploadedFile, files, contents))
        body = {"files": uploads, "paths": list(files), "timing_only": True, **options}
        with django_capture_on_commit_callbacks(execute=True):
            answer = api.post("/api/calls/import/", body, format="multipart").json()
        assert answer["problems"] == []
        return answer["calls"]

    return send


@pytest.fixture
def review(api, django_capture_on_commit_callbacks):
    def review(call):
        with django_capture_on_commit_callbacks(execute=True):
            backlog.write_review(call["id"])
        return api.get(f"/api/calls/{call['id']}/").json()["review"]

    return review


def waits_s(report):
    return [reply["wait_s"] for reply in report["replies"]]


def agent_on_the_left():
    return sample_call.wav(sample_call.tracks()[:, ::-1])


def downloaded_left(api, call):
    async def body(response):
        return b"".join([chunk async for chunk in response])

    response = api.get(f"/api/calls/{call['id']}/recording/", HTTP_ACCEPT="audio/flac")
    return soundfile.read(io.BytesIO(async_to_sync(body)(response)))[0][:, 0]


@pytest.mark.parametrize("platform", sample_call.PLATFORMS)
def test_a_call_is_listed_and_charted_when_it_took_place(api, send, review, platform):
    undated = {"messages": [{"role": "bot", "message": "Hello", "secondsFromStart": 0}], "startedAt": "soon"}
    (recent,), (old,) = send({"new.json": undated}), send({"old.json": sample_call.in_full(platform)})
    review(old)

    listed = api.get("/api/calls/").json()["results"]

    assert [call["id"] for call in listed] == [recent["id"], old["id"]]
    assert listed[0]["started_at"] == listed[0]["created_at"]
    assert datetime.fromisoformat(listed[1]["started_at"]) == Review.objects.get().called_at == STARTED_AT


@pytest.mark.parametrize(
    ("first", "then", "changes"),
    [
        (["audio"], ["audio", "export"], ["export added"]),
        (["audio"], ["export"], ["export added"]),
        (["export"], ["audio"], ["recording added"]),
        (["export"], ["audio", "export"], ["recording added"]),
        (["audio", "export"], ["export"], []),
        (["audio", "export"], ["audio"], []),
    ],
    ids=str,
)
def test_a_calls_files_make_one_call_in_whatever_order_they_come(api, send, review, first, then, changes):
    parts = {"audio": (BY_ID, sample_call.wav()), "export": ("calls.json", [sample_call.in_full("retell")])}
    (call,) = send(dict(map(parts.get, first)))
    review(call)

    (again,) = send(dict(map(parts.get, then)))

    assert (again["id"], again["created"], again["changes"]) == (call["id"], False, changes)
    assert api.get(f"/api/calls/{call['id']}/").json()["status"] == ("running" if changes else "done")
    report = review(again)
    assert (waits_s(report), len(report["tool_calls"])) == (TRUE_WAITS_S, 1)
    stored = Call.objects.get()
    assert (stored.label, stored.started_at, stored.snapshot["platform"]) == (BY_ID, STARTED_AT, "retell")


def test_a_later_export_replaces_the_earlier_and_joins_a_call_that_was_counted_twice(send, review):
    (recorded,), _ = send({"a.wav": sample_call.wav()}), send({"b.json": sample_call.retell()})

    (merged,) = send({"a.wav": sample_call.wav(), "a.json": sample_call.retell()})
    (later,) = send({"webhooks.json": [sample_call.in_full("retell")] * 2})

    assert (merged["changes"], later["changes"]) == (["export added", "two calls merged"], ["export replaced"])
    assert str(Call.objects.get().pk) == recorded["id"]
    assert review(later)["platform_account"]["evaluation"] == "unsuccessful"


@pytest.mark.parametrize("arrival", ["afterwards", "in one log", "in a log with audio", "merging two calls"])
def test_an_export_without_the_transcript_never_takes_the_place_of_one_with_it(send, arrival):
    whole = sample_call.in_full("retell")
    listed = {name: value for name, value in whole.items() if not name.startswith("transcript")}
    batches = {
        "afterwards": [{"a.json": whole}, {"list.json": listed}],
        "in one log": [{"log.json": [whole, listed]}],
        "in a log with audio": [{"log.json": [whole, listed], BY_ID: sample_call.wav()}],
        "merging two calls": [
            {"b.json": whole},
            {"a.wav": sample_call.wav()},
            {"a.wav": sample_call.wav(), "a.json": listed},
        ],
    }

    for files in batches[arrival]:
        send(files)

    assert Call.objects.filter(events__body__type="caller_said").distinct().count() == 1


@pytest.mark.parametrize("in_one_log", [False, True])
@pytest.mark.parametrize("lacking", ["endedReason", "performanceMetrics", "analysis"])
def test_a_webhook_that_comes_late_takes_nothing_from_the_report_of_the_calls_end(send, lacking, in_one_log):
    report = sample_call.in_full("vapi")
    late = json.loads(json.dumps(report).replace(f'"{lacking}"', '"other"'))
    send({"report.json": report})
    whole = events_of(Call.objects.get())
    Call.objects.all().delete()

    for files in [{"log.json": [report, late]}] if in_one_log else [{"report.json": report}, {"late.json": late}]:
        send(files)

    assert events_of(Call.objects.get()) == whole


def test_damage_is_reported_although_the_stored_copy_has_none(send, review):
    soundfile.write(flac := io.BytesIO(), *soundfile.read(io.BytesIO(sample_call.wav())), format="FLAC")
    content = bytearray(flac.getvalue())
    content[len(content) // 2] ^= 0xFF

    (call,) = send({"call.flac": bytes(content)})

    assert "damaged_audio" in [finding["code"] for finding in review(call)["findings"]]


def test_one_id_at_two_times_or_in_two_workspaces_is_two_calls(api, send, admin_user):
    export = sample_call.in_full("retell")
    send({"a.json": export})
    send({"a.json": export | {"start_timestamp": export["start_timestamp"] + 3_600_000}})
    api.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(Workspace.objects.create(name='Other'), admin_user)}")

    assert [call["created"] for call in send({BY_ID: sample_call.wav(), "a.json": export})] == [True]
    assert Call.objects.count() == 3


def test_calls_with_the_same_words_and_short_ids_stay_apart(send):
    exports = {"calls.json": [sample_call.vapi() | {"id": number} for number in range(3)]}

    assert [call["created"] for call in send(exports) + send(exports)] == [True] * 3 + [False] * 3


def test_new_options_are_applied_and_defaults_undo_nothing(send, review, settings):
    settings.MODEL_SERVER_URL = "http://127.0.0.1:0/v1"
    files = {"a.wav": agent_on_the_left()}
    review(*send(files, caller_channel="left"))

    (call,) = send(files, caller_channel="right", platform="pipecat", timing_only=False)

    report = review(call)
    assert call["changes"] == ["sides set", "transcription added", "platform set"]
    assert (report["caller_channel"], waits_s(report)) == ("right", TRUE_WAITS_S)
    assert any("transcription failed" in notice for notice in report["notices"])
    assert Call.objects.get().snapshot["platform"] == "pipecat"
    assert [call["changes"] for call in send(files)] == [[]]


def test_a_zip_of_folders_is_imported(send):
    quiet = sample_call.wav(sample_call.tracks() / 2)
    files = {
        "a/recording.wav": sample_call.wav(),
        "a/call.json": json.dumps(sample_call.vapi()),
        "b/recording.wav": quiet,
    }

    send({"calls.zip": zipped(files)})

    assert {call.label: call.snapshot["platform"] for call in Call.objects.all()} == {
        "calls.zip/a/recording.wav": "vapi",
        "calls.zip/b/recording.wav": None,
    }


def test_one_click_swaps_the_sides_and_all_that_reads_the_recording_follows(api, client, operator, send, review):
    (call,) = send({"a.wav": agent_on_the_left()}, caller_channel="left")
    review(call)
    client.force_login(operator)
    caller, voice = sample_call.tracks().T
    assert 'value="right">Swap the sides' in client.get(call["url"]).text

    waiting = client.post(reverse("reviews:sides", args=[call["id"]]), {"caller_channel": "right"}, follow=True)
    report = review(call)

    assert "The review will appear here" in waiting.text
    assert (report["caller_channel"], report["sides"]["chosen_by"], waits_s(report)) == ("right", "given", TRUE_WAITS_S)
    assert np.allclose(downloaded_left(api, call), caller, atol=0.001)
    stored, (caller_peaks, _) = Call.objects.get(), Hearing.objects.get().peaks
    assert max(caller_peaks[-len(caller_peaks) // 5 :]) == 0
    assert np.abs(soundfile.read(scenario_from(stored).steps.first().recording.open())[0]).max() > 0.05
    assert len(default_storage.listdir(folder_of(stored))[1]) == 1

    api.post(f"/api/calls/{call['id']}/sides/", {"caller_channel": "left"})
    assert review(call)["caller_channel"] == "left"
    assert np.allclose(downloaded_left(api, call), voice, atol=0.001)


def test_the_sides_are_found_by_default_and_the_page_says_why(api, client, operator, send, review):
    (call,) = send({"a.wav": agent_on_the_left(), "a.json": sample_call.vapi()})
    client.force_login(operator)

    report = review(call)

    assert (report["caller_channel"], report["sides"]["chosen_by"]) == ("right", "evidence")
    assert np.allclose(downloaded_left(api, call), sample_call.tracks()[:, 0], atol=0.001)
    assert escape(report["sides"]["explanation"]) in client.get(call["url"]).text


def test_side_files_that_do_not_line_up_get_no_timings_once_they_are_stored_as_one(send, review):
    caller, voice = sample_call.tracks().T
    files = {
        "a-caller.wav": sample_call.wav(caller[: len(caller) // 2]),
        "a-voice.wav": sample_call.wav(np.tile(voice, 3)),
    }

    report = review(*send(files))

    assert (report["score"], report["summary"]["median_wait_s"]) == (None, None)
    assert "tracks_misaligned" in [finding["code"] for finding in report["findings"]]


def test_a_swap_during_a_review_is_not_lost(api, send, review, monkeypatch):
    (call,) = send({"a.wav": agent_on_the_left()}, caller_channel="left")
    listen = backlog.listen_to_call

    def listen_during_a_swap(*arguments, **options):
        api.post(f"/api/calls/{call['id']}/sides/", {"caller_channel": "right"})
        return listen(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(backlog, "listen_to_call", listen_during_a_swap)
        assert review(call) is None
    assert waits_s(review(call)) == TRUE_WAITS_S


def test_the_labs_own_calls_have_no_sides_to_choose(api, workspace):
    call = reviewed_call(workspace)

    assert api.post(f"/api/calls/{call.pk}/sides/", {"caller_channel": "right"}).status_code == 400
    report = api.get(f"/api/calls/{call.pk}/").json()["review"]
    assert (report["caller_channel"], report["sides"]) == ("left", None)


def test_calls_imported_by_the_first_release_are_found_again_and_stay_as_they_were(send, review):
    audio, export = agent_on_the_left(), sample_call.in_full("vapi")
    (recorded,), (exported,) = send({"a.wav": audio}, caller_channel="right"), send({"b.json": export})
    review(recorded)
    old_key = hashlib.sha256(hashlib.sha256(audio).digest() + b"right").hexdigest()
    Call.objects.filter(pk=recorded["id"]).update(import_key=f"import:{old_key}")
    Call.objects.filter(pk=exported["id"]).update(import_key="import:old", started_at=timezone.now())
    Intake.objects.all().delete()

    backfill("reviews", "0007")

    assert send({"a.wav": audio}, caller_channel="right") == [recorded | {"created": False}]
    assert send({"b.json": export}) == [exported | {"created": False, "changes": ["export replaced"]}]
    assert Call.objects.get(pk=exported["id"]).started_at == STARTED_AT
    assert [call["changes"] for call in send({"a.wav": audio}, timing_only=False)] == [["transcription added"]]
    Intake.objects.update(timing_only=True)
    assert waits_s(review(recorded)) == TRUE_WAITS_S


def test_a_test_calls_review_is_queued_ahead_of_imports(
    send, workspace, monkeypatch, django_capture_on_commit_callbacks
):
    priorities = {}
    monkeypatch.setattr(app, "send_task", lambda _, args, priority: priorities.update({args[0]: priority or 0}))

    (imported,) = send({"a.json": sample_call.vapi()})
    with django_capture_on_commit_callbacks(execute=True):
        test_call = finished_call(workspace)

    assert priorities[str(test_call.pk)] < priorities[imported["id"]]


def test_the_work_to_import_a_call_does_not_grow_with_the_calls_already_in(send, workspace):
    def work_to_import(name):
        """Steps of SQLite's machine, or rows that PostgreSQL read."""
        files = {f"{name}.json": [sample_call.in_full("retell") | {"call_id": f"{name}-{n:08}"} for n in range(5)]}
        if connection.vendor == "sqlite":
            steps = []
            connection.connection.set_progress_handler(lambda: steps.append(1), 10)
            send(files)
            connection.connection.set_progress_handler(None, 0)
            return len(steps)
        read = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
        with connection.cursor() as cursor:
            before = cursor.execute(read).fetchone()[0]
            send(files)
            return int(cursor.execute(read).fetchone()[0] - before)

    def add_calls(numbers):
        calls = Call.objects.bulk_create(Call(workspace=workspace, snapshot={}, import_key=n) for n in numbers)
        Intake.objects.bulk_create(Intake(workspace=workspace, call=call, export_key=call.import_key) for call in calls)
        if connection.vendor == "postgresql":
            connection.cursor().execute("ANALYZE calls_call, reviews_intake")

    add_calls(range(100))
    among_few = work_to_import("first")
    add_calls(range(100, 2000))

    assert work_to_import("second") < 1.2 * among_few
