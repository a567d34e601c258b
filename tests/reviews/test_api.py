import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from calls.models import Call
from reviews.lifecycle.backlog import owe_review, write_review
from reviews.models import PendingReview
from tests.reviews import sample_call
from tests.reviews.stored import finished_call, reviewed_call
from tests.support import CHECKOUT
from voicelab.workspaces.models import Workspace

MANUAL = CHECKOUT / "docs/how-to/report-calls.md"
HELLO = {"type": "caller_said", "at_s": 1.9, "end_s": 3.0, "text": "Hello"}
TRUE_WAITS_S = pytest.approx(sample_call.WAITS_S, abs=0.1)


def upload(name, data):
    return SimpleUploadedFile(name, data)


def review_of(api, call_id):
    write_review(call_id)
    return api.get(f"/api/calls/{call_id}/").json()["review"]


def test_placing_a_call_writes_its_snapshot_and_queues_it(api):
    response = api.post("/api/calls/", {"scenario": "hesitant", "set": {"end_silence_ms": 900}})

    call = response.json()
    assert (response.status_code, call["status"], call["review"]) == (201, "queued", None)
    assert call["snapshot"]["settings"]["end_silence_ms"] == {"value": 900, "source": "draft"}
    assert (call["place_in_line"], api.post("/api/calls/", {}).json()["place_in_line"]) == (1, 2)
    ended = api.post(f"/api/calls/{call['id']}/hang-up/").json()
    assert (ended["status"], ended["place_in_line"]) == ("interrupted", None)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"set": {"end_silence_ms": 9}}, 400, "end_silence_ms must be"),
        ({"set": {"pitchh": 1}}, 400, "pitchh"),
        ({"scenario": "nope"}, 400, "questions"),
        ({"settings": {"end_silence_ms": 900}}, 400, "settings"),
        ({"agent_url": "ws://127.0.0.1:0/"}, 403, "platform staff"),
    ],
)
def test_a_bad_request_names_its_cause_and_places_nothing(api, body, status, cause):
    response = api.post("/api/calls/", body)

    assert (response.status_code, cause in response.text, Call.objects.count()) == (status, True, 0)


def test_calls_are_listed_with_their_scores_within_the_workspace(api, workspace, django_assert_max_num_queries):
    ours, theirs = reviewed_call(workspace), reviewed_call(Workspace.objects.create(name="Other"))

    with django_assert_max_num_queries(6):
        (listed,) = api.get("/api/calls/?status=done").json()["results"]

    whole = api.get(f"/api/calls/{ours.pk}/").json()
    assert listed["score"] == whole["review"]["score"] == ours.reviews.get().score
    assert whole["review"]["findings"][0]["change"]["from"] == 2500
    assert (
        api.get(f"/api/calls/{ours.pk}/recording/", HTTP_ACCEPT="audio/wav", HTTP_RANGE="bytes=0-3").status_code == 206
    )
    assert {api.get(f"/api/calls/{theirs.pk}/{path}").status_code for path in ("", "recording/")} == {404}


@pytest.mark.parametrize("most_ids", [500, 1], ids=["few unreviewed", "many unreviewed"])
def test_a_call_is_done_only_once_it_has_a_review(api, workspace, monkeypatch, most_ids):
    monkeypatch.setattr("reviews.api.views.MOST_IDS_IN_A_QUERY", most_ids)
    call = finished_call(workspace)

    def statuses():
        listed = [api.get(f"/api/calls/?status={status}").json()["results"] for status in ("running", "done")]
        return api.get(f"/api/calls/{call.pk}/").json()["status"], *([row["status"] for row in rows] for rows in listed)

    assert statuses() == ("running", ["running"], [])
    owe_review(call)
    PendingReview.objects.update(timing_only=True)
    write_review(call.pk)
    assert statuses() == ("done", [], ["done"])


def test_a_failure_that_no_event_records_is_still_a_finding(api, opened):
    call_id = api.post(f"{opened}finish/", {"failure": "Crashed."}).json()["id"]
    owe_review(Call.objects.get())

    assert [finding["code"] for finding in review_of(api, call_id)["findings"]] == ["call_failed"]


def test_an_overlap_is_relabelled(api, workspace):
    call = reviewed_call(workspace)
    path, at_s = f"/api/calls/{call.pk}/relabel/", call.reviews.get().read_report().backchannels[0].at_s

    review = api.post(path, {"at_s": at_s, "kind": "interruption"}).json()["review"]

    assert [overlap["judged_by"] for overlap in review["interruptions"]] == ["operator"]
    assert api.post(path, {"at_s": at_s, "kind": "cough"}).status_code == 400


def test_a_file_imported_twice_is_one_call_and_a_bad_one_stops_nothing(api):
    def send(*files):
        body = {"files": list(files), "timing_only": True, "caller_channel": "right"}
        return api.post("/api/calls/import/", body, format="multipart")

    swapped = sample_call.wav(sample_call.tracks()[:, ::-1])
    first = send(
        upload("a.wav", swapped), upload("b.mp3", b""), upload("c.json", json.dumps(sample_call.retell()).encode())
    )
    again = send(upload("renamed.wav", swapped))

    assert (first.status_code, again.status_code, Call.objects.count()) == (201, 200, 2)
    assert first.json()["problems"] == ["b.mp3: the file is empty."]
    (same,) = again.json()["calls"]
    assert (same["id"], same["created"]) == (first.json()["calls"][0]["id"], False)
    assert [reply["wait_s"] for reply in review_of(api, same["id"])["replies"]] == TRUE_WAITS_S
    assert send(upload("b.json", b"{")).status_code == 400


@pytest.fixture
def opened(api):
    return f"/api/calls/{api.post('/api/calls/open/', {'key': 'CA1', 'line': '+14155550100'}).json()['id']}/"


def test_an_outside_agent_may_repeat_every_request(api, opened):
    def send_all():
        recording = {"file": upload("call.wav", sample_call.wav()), "timing_only": True}
        return [
            api.post("/api/calls/open/", {"key": "CA1"}).status_code,
            api.post(f"{opened}events/", {"first_seq": 0, "events": [HELLO]}).status_code,
            api.post(f"{opened}recording/", recording, format="multipart").status_code,
        ]

    assert send_all() == send_all() == [200, 200, 200]
    call = Call.objects.get()
    assert (call.status, call.events.count(), call.snapshot["engine"]) == ("done", 1, "outside")
    assert [reply["wait_s"] for reply in review_of(api, call.pk)["replies"]] == TRUE_WAITS_S


def test_nothing_that_an_outside_agent_sends_is_dropped_silently(api, opened):
    def post_event(seq, **fields):
        return api.post(f"{opened}events/", {"first_seq": seq, "events": [HELLO | fields]})

    def post_recording(data):
        return api.post(f"{opened}recording/", {"file": upload("call.wav", data)}, format="multipart")

    assert post_event(0).json() == {"next_seq": 1}
    assert post_event(0, text="Other").status_code == 409
    assert list(post_event(1, at_s=-1).json()["events"]["0"]) == ["caller_said.at_s"]
    assert "from the recording's start" in post_event(1, at_s=1.79e9).text
    assert "call.wav: it is not audio" in post_recording(b"not audio").text

    assert api.post(f"{opened}finish/", {"failure": "Crashed."}).json()["status"] == "failed"
    assert (post_event(1).status_code, post_recording(sample_call.wav()).status_code) == (409, 409)


def test_the_labs_own_calls_take_no_events_from_outside(api):
    call_id = api.post("/api/calls/", {}).json()["id"]

    assert api.post(f"/api/calls/{call_id}/events/", {"first_seq": 0, "events": [HELLO]}).status_code == 409


def test_the_manuals_example_gets_a_review_from_a_real_lab(lab, tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "call.wav").write_bytes(sample_call.wav())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOICELAB_URL", lab.url)
    monkeypatch.setenv("VOICELAB_TOKEN", lab.token)
    names = {}

    exec(example, names)

    first = names["review"]["replies"][0]
    assert (first["wait_s"], first["unexplained_ms"]) == (pytest.approx(3, abs=0.1), pytest.approx(1500, abs=100))
    assert names["review"]["backchannels"][0]["judged_by"] == "words"
    assert "slow_reply" in capsys.readouterr().out
