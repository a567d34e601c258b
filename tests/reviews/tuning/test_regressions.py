"""A bad call becomes a scenario, and a bad apply raises an alarm."""

import hashlib
import hmac
import json

import pytest
import soundfile
from starlette.responses import Response

from calls.models import Call, Scenario
from calls.snapshot import Snapshot
from reviews.reconcile import ReconciledCall
from reviews.tuning.capturing import steps_of
from reviews.tuning.models import Webhook
from reviews.tuning.watching import watch_applies
from tests.reviews.conversation import Conversation
from tests.reviews.stored import reviewed_call
from tests.reviews.written import written_call
from tests.support.servers import serve_asgi
from voicelab.profiles.applying import apply_draft
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.models import Contact, NeedsYouItem, Profile, Role
from voicelab.profiles.workspaces import add_member


def test_cut_ins_keep_their_place_against_the_voice_and_pauses_their_length():
    talk = Conversation().interruption(2.5).backchannel(stops=False).unanswered(5).turn()

    steps = [(step.action, step.after_ms) for step in steps_of(ReconciledCall(talk.timeline(), Snapshot(), []))]

    assert steps == [("say", 0), ("cut_in", 1000), ("say", 0), ("backchannel", 1000), ("say", 0), ("go_on", 5000)]


def test_one_click_makes_a_scenario_in_the_callers_own_voice_which_goes_when_they_do(client, workspace, operator):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142")
    call = reviewed_call(workspace, contact=contact, label="A bad call")
    client.force_login(operator)

    for _ in range(2):
        client.post(f"/lab/reviews/{call.pk}/scenario/")

    steps = Scenario.objects.get(name="like-a-bad-call").steps.all()
    assert [step.action for step in steps] == ["say", "say", "backchannel"]
    assert all(0.1 < soundfile.info(step.recording.open()).duration < 3 for step in steps)
    assert Scenario.objects.filter(name="like-a-bad-call-2").exists()
    contact.delete()
    assert not Scenario.objects.filter(name__startswith="like").exists()


def live_calls(workspace, wait_s, count=5, **fields):
    for n in range(count):
        written_call(workspace, Conversation().turns(2, wait_s + n / 50), source=Call.Source.EXTERNAL, **fields)


@pytest.mark.parametrize(("wait_s", "fields"), [(0.8, {}), (0.4, {}), (2.4, {"is_test": True})])
def test_live_calls_that_are_no_worse_raise_nothing(workspace, wait_s, fields):
    live_calls(workspace, 0.8)
    apply_draft(create_draft(workspace, settings={"end_silence_ms": 2200}), None)
    live_calls(workspace, wait_s, **fields)

    watch_applies()

    assert not NeedsYouItem.objects.exists()


def test_a_regression_raises_an_item_with_an_undo_button_and_one_signed_webhook(client, workspace, operator):
    statuses, received = iter([503, 200]), []

    async def receiver(scope, receive, send):
        received.append((dict(scope["headers"])[b"voice-lab-signature"].decode(), (await receive())["body"]))
        await Response(status_code=next(statuses))(scope, receive, send)

    live_calls(workspace, 0.8)
    apply_draft(create_draft(workspace, settings={"speed": 1.1}), None)
    change = apply_draft(create_draft(workspace, settings={"end_silence_ms": 2200}), None)
    live_calls(workspace, 2.4)
    with serve_asgi(receiver) as url:
        Webhook.objects.create(workspace=workspace, url=url, secret="shared")
        for _ in range(3):
            watch_applies()

    assert len(received) == 2, "tried again after the refusal, and not after the success"
    signature, body = received[1]
    sent_at, digest = (part.partition("=")[2] for part in signature.split(","))
    assert digest == hmac.new(b"shared", f"{sent_at}.".encode() + body, hashlib.sha256).hexdigest()
    assert json.loads(body)["comparison"]["verdict"] == "worse"
    add_member(workspace, operator, Role.ADMINISTRATOR)
    client.force_login(operator)
    assert f'action="{change.get_absolute_url()}"' in client.get("/lab/needs-you/").text
    assert client.get("/admin/tuning/webhook/").status_code == 403
    client.post(change.get_absolute_url())
    watch_applies()
    assert (Profile.objects.get().settings, NeedsYouItem.objects.count()) == ({"speed": 1.1}, 0)
