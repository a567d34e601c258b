"""Every finished call is reviewed once, and its reviews can be recomputed without its audio."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.utils import timezone

from calls.models import Call
from calls.record.events import StepPlayed
from calls.record.records import finish_call, open_call
from calls.record.snapshotting import take_snapshot
from reviews.lifecycle import backlog
from reviews.lifecycle.writing import latest_report, relabel_overlap
from reviews.models import FindingRow, Hearing, PendingReview, Review
from reviews.timeline import OverlapKind
from tests.reviews import sample_call
from tests.reviews.stored import finished_call, reviewed_call, sample_events
from voicelab.profiles.editing import put_profile
from voicelab.runtime.celery import app


@pytest.fixture
def sent(monkeypatch):
    """The calls offered to the review queue."""
    call_ids = []
    monkeypatch.setattr(app, "send_task", lambda name, args, **_: call_ids.extend(args))
    return call_ids


@pytest.fixture
def no_model_server(settings):
    settings.MODEL_SERVER_URL = "http://127.0.0.1:0/v1"


def let_leases_end():
    PendingReview.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def test_finishing_a_call_queues_its_review(workspace, sent, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        call = finished_call(workspace)

    assert sent == [str(call.pk)]
    assert latest_report(call.pk) is None


def test_a_review_keeps_its_figures_and_findings_as_columns(workspace):
    call = reviewed_call(workspace)

    review, report = call.reviews.get(), latest_report(call.pk)
    assert (review.score, review.slow_replies, review.backchannels) == (report.score, 1, 1)
    assert review.waits_s == pytest.approx(sample_call.WAITS_S, abs=0.1)
    assert FindingRow.objects.get(setting="end_silence_ms", code="slow_reply").review == review


def test_a_task_delivered_twice_reviews_once(workspace):
    call = reviewed_call(workspace)
    written_at = call.reviews.get().reviewed_at

    backlog.write_review(call.pk)

    assert call.reviews.get().reviewed_at == written_at


def test_the_sweeper_finds_a_call_whose_signal_was_lost(workspace, sent, django_capture_on_commit_callbacks):
    lost, _done = finished_call(workspace), reviewed_call(workspace)
    open_call(workspace, take_snapshot(workspace), source=Call.Source.SCRIPTED)

    with django_capture_on_commit_callbacks(execute=True):
        backlog.sweep()
        backlog.sweep()

    assert sent == [str(lost.pk)]


def test_a_dead_workers_review_is_taken_over_once_its_lease_ends(
    workspace, sent, monkeypatch, django_capture_on_commit_callbacks
):
    call = finished_call(workspace)
    backlog.owe_review(call, timing_only=True)
    with monkeypatch.context() as patch:
        patch.setattr(backlog, "listen_to_call", lambda *_, **__: (_ for _ in ()).throw(SystemExit))
        with pytest.raises(SystemExit):
            backlog.write_review(call.pk)

    backlog.write_review(call.pk)
    assert not call.reviews.exists()

    let_leases_end()
    with django_capture_on_commit_callbacks(execute=True):
        backlog.sweep()
    backlog.write_review(*sent)
    assert call.reviews.get().score is not None


def test_a_call_that_keeps_killing_its_worker_is_given_up_with_a_reason(workspace):
    call = finished_call(workspace)
    backlog.owe_review(call)
    PendingReview.objects.update(attempts=backlog.MOST_ATTEMPTS)
    Hearing.objects.create(workspace=workspace, call=call, heard={"duration_s": "unreadable"}, peaks=[])

    backlog.write_review(call.pk)

    assert "failed 5 times" in latest_report(call.pk).notices[0]
    assert not PendingReview.objects.exists()


def test_storage_that_is_away_for_long_delays_a_review_and_does_not_spoil_it(workspace, monkeypatch):
    call = finished_call(workspace)
    backlog.owe_review(call, timing_only=True)

    def refuse(*_):
        raise ConnectionRefusedError

    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "open", refuse)
        for _ in range(backlog.MOST_ATTEMPTS + 1):
            backlog.write_review(call.pk)
    assert not call.reviews.exists()

    backlog.write_review(call.pk)
    assert call.reviews.get().score is not None


def test_a_call_with_no_usable_recording_is_reviewed_without_a_score(workspace):
    failed = open_call(workspace, take_snapshot(workspace), source=Call.Source.SCRIPTED)
    finish_call(failed, Call.Status.FAILED, failure="No answer.")
    backlog.owe_review(failed)
    backlog.write_review(failed.pk)

    damaged = reviewed_call(workspace, audio=b"not audio")

    assert [latest_report(call.pk).score for call in (failed, damaged)] == [None, None]
    assert "no recording" in latest_report(failed.pk).notices[0]
    assert "could not be read" in latest_report(damaged.pk).notices[0]


def test_a_transcription_server_that_is_down_costs_only_the_words(workspace, no_model_server):
    call = finished_call(workspace)
    backlog.owe_review(call)

    backlog.write_review(call.pk)

    report = latest_report(call.pk)
    assert report.summary.slow_replies == 1
    assert "judged by sound alone" in report.notices[0]


def test_a_scripted_callers_words_come_from_its_script(workspace, no_model_server):
    at_s = sample_call.BACKCHANNEL_S
    step = StepPlayed(at_s=at_s, end_s=at_s + 0.4, step=0, action="cut_in", text="Stop.")
    call = finished_call(workspace, events=[*sample_events(), step])
    backlog.owe_review(call)

    backlog.write_review(call.pk)

    report = latest_report(call.pk)
    assert [(overlap.text, overlap.judged_by) for overlap in report.interruptions] == [("Stop.", "words")]
    assert report.notices == ()


def test_reviewing_again_keeps_the_old_review_and_ignores_later_settings(workspace):
    call = reviewed_call(workspace)
    before = latest_report(call.pk)
    Review.objects.update(rules_version=0)
    put_profile(workspace, "default", "", {"end_silence_ms": 900}, None)
    call.recording.storage.delete(call.recording.name)

    backlog.request_review(call)
    backlog.write_review(call.pk)

    assert latest_report(call.pk).model_dump_json() == before.model_dump_json()
    assert sorted(call.reviews.values_list("rules_version", "is_latest")) == [(0, False), (before.rules_version, True)]
    assert FindingRow.objects.count() == len(before.findings)


def test_relabelling_an_overlap_recomputes_the_review_and_can_be_undone(workspace):
    call = reviewed_call(workspace)
    before = latest_report(call.pk)
    at_s = before.backchannels[0].at_s

    assert relabel_overlap(call, at_s, OverlapKind.INTERRUPTION).ignored_interruptions == 1
    assert "an operator relabelled 1" in latest_report(call.pk).notices[0]

    relabel_overlap(call, at_s, None)
    assert latest_report(call.pk) == before
    with pytest.raises(ValidationError, match="no overlap at 1"):
        relabel_overlap(call, 1.0, OverlapKind.NOISE)
