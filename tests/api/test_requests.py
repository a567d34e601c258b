"""What every route does with a request, tried on one or two of them."""

from uuid import uuid4

import pytest

from calls.assistant.models import Conversation
from calls.models import Call
from voicelab.directory.finding import get_or_create_line
from voicelab.profiles.drafts import create_draft
from voicelab.workspaces.models import Workspace

TURN = {"conversation_id": str(uuid4()), "request_id": str(uuid4()), "text": "Hello"}


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("chat", {**TURN, "privat": True}, "privat"),
        ("chat", {**TURN, "private": 0}, "private"),
        ("chat", {**TURN, "conversation_id": 7}, "conversation_id"),
        ("chat/timeline", {"conversation_id": str(uuid4()), "request_id": str(uuid4()), "private": "no"}, "private"),
        ("runs/tune", {"max_calls": "3"}, "max_calls"),
        ("runs/tune", {"draft": 1.5}, "draft"),
        ("runs/suite", {"scenarios": [7]}, "scenarios"),
        ("runs/suite", {"thresholds": {"min_score": True}}, "thresholds"),
    ],
)
def test_a_misspelt_field_or_a_value_of_the_wrong_type_is_refused_by_name(api, path, body, field):
    response = api.post(f"/api/{path}/", body)

    assert (response.status_code, list(response.json())) == (400, [field])
    assert not Call.objects.exists()
    assert not Conversation.objects.exists()


def test_a_whole_number_may_be_written_with_a_point(api):
    call_id = api.post("/api/calls/open/", {}).json()["id"]
    usage = {"type": "usage", "at_s": 1, "input_text_tokens": 12.0}

    assert api.post(f"/api/calls/{call_id}/events/", {"first_seq": 0.0, "events": [usage]}).status_code == 200
    assert Call.objects.get().events.get().body["input_text_tokens"] == 12


def test_a_form_is_refused_because_it_cannot_hold_settings(api):
    response = api.post("/api/calls/", {"set": '{"end_silence_ms": 900}'}, format="multipart")

    assert (response.status_code, Call.objects.count()) == (415, 0)


def test_a_draft_is_named_by_number_or_string_and_only_within_the_workspace(api, workspace):
    ours, theirs = (create_draft(each, user=None) for each in (workspace, Workspace.objects.create(name="Other")))

    assert [api.post("/api/calls/", {"draft": pk}).status_code for pk in (ours.pk, str(ours.pk))] == [201, 201]
    for pk in (theirs.pk, 10**30):
        for response in (api.post("/api/calls/", {"draft": pk}), api.get(f"/api/resolve/?draft={pk}")):
            assert response.json() == {"draft": [f"This workspace has none with the id {pk}."]}


def test_a_plus_that_was_not_escaped_still_marks_a_country_code(api, workspace):
    # Without its plus, this number in Singapore is also a number in California.
    line = get_or_create_line(workspace, "+6562345678")
    create_draft(workspace, scope="line", target=line.number, user=None)

    assert api.get(f"/api/drafts/?scope=line&target={line.number}").json()["count"] == 1
    assert api.get(f"/api/what-if/?line={line.number}").status_code == 200


def test_a_client_that_accepts_only_xml_gets_its_report_and_its_refusals(api):
    run_id = api.post("/api/runs/suite/", {}).json()["id"]

    found, lost = (api.get(f"/api/runs/{pk}/junit/", HTTP_ACCEPT="application/xml") for pk in (run_id, run_id + 1))

    assert (found.status_code, found["Content-Type"]) == (200, "application/xml")
    assert (lost.status_code, lost["Content-Type"]) == (404, "application/json")
