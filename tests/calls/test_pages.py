import io

import pytest
import soundfile
from asgiref.sync import async_to_sync
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile

from calls.models import Call, Scenario
from calls.record.records import finish_call
from calls.scenarios.rehearsal import rehearse
from calls.session.dialling import place_test_call
from tests.support.conversation import Conversation
from tests.support.lockstep import tone
from tests.support.written import review_as
from voicelab.directory.models import Line
from voicelab.inference.servers import endpoints_for
from voicelab.profiles.drafts import aim_draft, create_draft
from voicelab.profiles.models import Draft


@pytest.fixture(autouse=True)
def signed_in(client, operator):
    client.force_login(operator)


def test_calling_again_starts_from_the_earlier_calls_choices(client, workspace):
    draft = create_draft(workspace, scope="line", target="+12025550100")
    earlier = place_test_call(workspace, scenario="hesitant", draft=draft)

    for query in (f"like={earlier.pk}", f"draft={draft.pk}"):
        initial = client.get(f"/lab/place-call/?{query}").context["form"].initial
        assert (initial["scenario"], initial["draft"], initial["line"]) == ("hesitant", draft, earlier.line)
    assert client.get("/lab/place-call/?like=nonsense").status_code == 404


@pytest.mark.parametrize(("scope", "target"), [("line", "+12025550101"), ("default", "")])
def test_a_draft_that_was_aimed_elsewhere_is_not_called_on_its_old_line(client, workspace, scope, target):
    draft = create_draft(workspace, scope="line", target="+12025550100")
    earlier = place_test_call(workspace, draft=draft)
    aim_draft(draft, scope, target)

    for query in (f"like={earlier.pk}", f"draft={draft.pk}"):
        assert client.get(f"/lab/place-call/?{query}").context["form"]["line"].value() is None


def test_a_call_outside_a_drafts_aim_is_refused_on_the_page_and_is_never_its_test(client, api, workspace):
    other = Line.objects.create(workspace=workspace, number="+12025550100")
    draft = create_draft(workspace, scope="line", target="+12025550101")

    page = client.post("/lab/place-call/", {"scenario": "questions", "draft": draft.pk, "line": other.pk})
    assert "is aimed at Line +12025550101" in page.text
    for line, is_tested in ((other.number, False), ("", True)):
        call = Call.objects.get(pk=api.post("/api/calls/", {"draft": draft.pk, "line": line}).json()["id"])
        review_as(call, Conversation().turn())
        assert Draft.objects.get().is_tested is is_tested


def test_only_platform_staff_may_name_an_outside_agent(client):
    client.post("/lab/place-call/", {"scenario": "questions", "agent_url": "ws://localhost:9/ws"})

    assert Call.objects.get().snapshot["agent_url"] is None


@pytest.mark.parametrize(
    ("asked", "status", "body"),
    [
        ("", 200, b"0123456789"),
        ("bytes=2-4", 206, b"234"),
        ("bytes=7-", 206, b"789"),
        ("bytes=8-99", 206, b"89"),
        ("bytes=-2", 206, b"89"),
        ("bytes=10-", 416, b""),
        ("lines=1-2", 200, b"0123456789"),
    ],
)
def test_a_recording_is_served_by_range(client, workspace, asked, status, body):
    call = place_test_call(workspace)
    finish_call(call, recording=ContentFile(b"0123456789", "call.html"))

    response = client.get(f"/lab/recordings/{call.pk}/", headers={"Range": asked})

    async def content():
        return b"".join([block async for block in response]) if response.streaming else response.content

    assert (response.status_code, async_to_sync(content)()) == (status, body)
    assert status == 416 or response["Content-Type"] == "application/octet-stream"


def add_scenario(client, **step):
    form = {"name": "mine", "packet_loss_percent": 0, "steps-TOTAL_FORMS": 1, "steps-INITIAL_FORMS": 0}
    step = {"action": "say", "position": 0, "after_ms": 0, **step}
    return client.post("/admin/calls/scenario/add/", form | {f"steps-0-{name}": step[name] for name in step})


def test_a_persons_recording_is_played_in_place_of_synthesised_words(client, workspace):
    flac = io.BytesIO()
    soundfile.write(flac, tone(1.5), 8000, format="FLAC")

    add_scenario(client, recording=SimpleUploadedFile("me.flac", flac.getvalue()), checks="says: [nine, Saturday]")

    script = Scenario.objects.get(name="mine").script()
    [utterance] = async_to_sync(rehearse)(endpoints_for(workspace.pk), script)
    assert len(utterance) == pytest.approx(3 * 16_000, abs=200)
    assert script.steps[0].checks.says == ("nine", "Saturday")
    assert client.get(f"/admin/calls/scenario/{Scenario.objects.get(name='mine').pk}/change/").status_code == 200


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"recording": SimpleUploadedFile("notes.wav", b"not audio")}, "notes.wav: It is not audio"),
        ({"after_ms": 5}, "Give the words to say"),
        ({"action": "press", "text": "abc"}, "Keys are the digits"),
    ],
)
def test_a_step_that_cannot_be_played_is_refused(client, step, message):
    assert message in add_scenario(client, **step).text
    assert not Scenario.objects.filter(name="mine").exists()
