"""Checks on stored calls, through the real transcribers and a stand-in judge."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections
from starlette.responses import JSONResponse

from calls.models import Call
from calls.record.snapshotting import take_snapshot
from calls.scenarios.script import Script
from reviews.ingest.importing import ImportOptions, import_uploads
from reviews.lifecycle import backlog, opinions
from reviews.lifecycle.backlog import owe_review, write_review
from reviews.lifecycle.writing import latest_report
from reviews.models import Opinion, PendingReview
from tests.calls.assistant.stand_ins import ChatServer
from tests.reviews import sample_call
from tests.reviews.stored import finished_call, reviewed_call
from tests.support.servers import serve_asgi
from tests.support.waiting import wait_until
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role, Workspace

QUESTION = {"question": "Did it give the opening time?", "counts": True}


def checked_by(workspace, **checks):
    script = Script(name="test", steps=(), checks=checks)
    return take_snapshot(workspace).model_copy(update={"scenario": script.model_dump(mode="json")})


def review_again(call):
    owe_review(call)
    write_review(call.pk)
    return latest_report(call.pk)


@pytest.fixture
def judge(settings):
    server = ChatServer()
    with serve_asgi(server.app) as url:
        settings.JUDGE_URL, settings.JUDGE_MODEL = f"{url}/v1", "large"
        yield server


@pytest.mark.both_modes
def test_standing_checks_are_heard_in_the_audio_and_shown(client, operator, workspace, model_server):
    workspace.target_values = {"always_says": ["open at 9"], "never_says": ["car park", "<b>refund"]}
    call = finished_call(workspace, events=[])

    report = review_again(call)

    assert [check.passed for check in report.checks] == [True, False, True]
    assert "Heard again by" in report.checks[1].evidence
    assert call.reviews.get().verdict == "fail"
    add_member(workspace, operator, Role.OPERATOR)
    client.force_login(operator)
    page = client.get(call.reviews.get().get_absolute_url()).text
    assert "2 of 3 checks passed, 1 failed." in page
    assert "never says “&lt;b&gt;refund”" in page


@pytest.mark.both_modes
def test_a_ruling_is_asked_for_until_it_is_given_and_then_kept(workspace, judge):
    judge.answers = [JSONResponse({}, 400), [json.dumps({"quotes": ["We open at nine."], "answer": "yes"})]]
    call = reviewed_call(workspace, snapshot=checked_by(workspace, judge=QUESTION))
    assert (latest_report(call.pk).verdict, latest_report(call.pk).checks[0].passed) == ("fail", None)

    report = review_again(call)

    assert (report.verdict, report.checks[0].opinion_of) == ("pass", "large")
    assert (review_again(call), len(judge.requests)) == (report, 2)


def test_the_smallest_model_neither_judges_nor_gives_opinions(workspace):
    call = reviewed_call(workspace, snapshot=checked_by(workspace, judge=QUESTION))

    opinions.request_opinion(call)
    opinions.write_opinion(call.pk)

    (check,) = latest_report(call.pk).checks
    assert check.passed is None
    assert "SmolLM2-135M-Instruct is too small" in check.evidence
    assert (Opinion.objects.get().text, Opinion.objects.get().failure) == ("", check.evidence)


def test_an_opinion_names_the_model_and_leaves_the_review_alone(workspace, judge):
    call = reviewed_call(workspace)
    before = latest_report(call.pk)

    opinions.request_opinion(call)
    opinions.write_opinion(call.pk)

    assert (Opinion.objects.get().text, Opinion.objects.get().model) == ("Noted.", "large")
    assert latest_report(call.pk) == before


@pytest.mark.django_db(transaction=True)
def test_a_review_keeps_its_lease_while_the_judge_thinks(workspace, judge, monkeypatch):
    monkeypatch.setattr(backlog, "LEASE", timedelta(seconds=0.2))
    judge.answers = [[answered := threading.Event(), "Unsure."]]
    call = finished_call(workspace, snapshot=checked_by(workspace, judge=QUESTION))
    owe_review(call, timing_only=True)

    with ThreadPoolExecutor(1) as worker:
        worker.submit(write_review, call.pk)
        wait_until(lambda: judge.requests, "the question")
        first = PendingReview.objects.get().lease_until
        try:
            wait_until(lambda: PendingReview.objects.get().lease_until != first, "a renewal")
        finally:
            answered.set()
        worker.submit(connections.close_all)

    assert latest_report(call.pk).checks[0].opinion_of == "large"


def test_an_imported_call_meets_only_its_own_workspaces_standing_checks(api, workspace):
    def imported(into):
        file = SimpleUploadedFile("call.json", json.dumps(sample_call.vapi()).encode())
        import_uploads(into, [file], ImportOptions())
        return review_again(Call.objects.get(workspace=into))

    workspace.target_values = {"never_says": ["open at 9"]}
    workspace.save()

    assert imported(workspace).verdict == "fail"
    assert imported(Workspace.objects.create(name="Another")).verdict == "unchecked"
    assert [call["verdict"] for call in api.get("/api/calls/").json()["results"]] == ["fail"]
