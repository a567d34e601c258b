"""A bad apply raises an alarm."""

import hashlib
import hmac
import json

import pytest
from django.utils import timezone
from starlette.responses import Response

from calls.models import Agent, Call
from calls.record.snapshot import Snapshot
from reviews.alerts.models import Delivery, Destination
from reviews.alerts.sending import deliver_owed
from reviews.tuning.watching import watch_applies
from tests.support.conversation import Conversation
from tests.support.servers import serve_asgi
from tests.support.written import written_call
from voicelab.directory.models import Contact
from voicelab.profiles.applying import apply_draft
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Profile
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import NeedsYouItem, Role


def live_calls(workspace, wait_s, count=5, **fields):
    for n in range(count):
        written_call(workspace, Conversation().turns(2, wait_s + n / 50), source=Call.Source.EXTERNAL, **fields)


@pytest.mark.parametrize(("wait_s", "fields"), [(0.8, {}), (0.4, {}), (2.8, {"is_test": True})])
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
    live_calls(workspace, 2.8)
    with serve_asgi(receiver) as url:
        Destination.objects.create(workspace=workspace, address=url, secret="shared")
        for _ in range(3):
            watch_applies()
            Delivery.objects.update(due_at=timezone.now())
            deliver_owed()

    assert len(received) == 2, "tried again after the refusal, and not after the success"
    signature, body = received[1]
    sent_at, digest = (part.partition("=")[2] for part in signature.split(","))
    assert digest == hmac.new(b"shared", f"{sent_at}.".encode() + body, hashlib.sha256).hexdigest()
    assert json.loads(body)["comparison"]["verdict"] == "worse"
    add_member(workspace, operator, Role.ADMINISTRATOR)
    client.force_login(operator)
    assert f'action="{change.get_absolute_url()}"' in client.get("/lab/needs-you/").text
    assert client.get("/admin/alerts/destination/").status_code == 403
    client.post(change.get_absolute_url())
    watch_applies()
    assert (Profile.objects.get().settings, NeedsYouItem.objects.count()) == ({"speed": 1.1}, 0)


def test_a_regression_on_a_contacts_profile_goes_with_the_contact(workspace):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142")
    live_calls(workspace, 0.8, contact=contact)
    apply_draft(create_draft(workspace, scope="contact", target=contact.number, settings={"speed": 1.1}), None)
    live_calls(workspace, 2.8, contact=contact)
    watch_applies()
    assert contact.number in NeedsYouItem.objects.get().title

    contact.delete()

    assert not NeedsYouItem.objects.exists()


@pytest.mark.parametrize(
    ("scope", "target", "goes_on"),
    [
        ("contact", "+12025550142", True),
        ("line", "+12025550100", True),
        ("default", "", False),
        ("workspace", "", False),
    ],
)
def test_only_an_edit_that_touches_the_watched_calls_ends_the_watch(
    client, workspace, operator, scope, target, goes_on
):
    live_calls(workspace, 0.8)
    apply_draft(create_draft(workspace, settings={"end_silence_ms": 2200}), None)
    put_profile(workspace, scope, target, {"speed": 1.1})
    live_calls(workspace, 2.8)

    watch_applies()

    client.force_login(operator)
    assert ("Live calls got worse" in client.get("/lab/needs-you/").text) == goes_on


def test_an_apply_is_not_blamed_for_a_contact_whose_own_profile_changed_since(workspace):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142")
    live_calls(workspace, 0.8)
    apply_draft(create_draft(workspace, settings={"speed": 1.1}), None)
    put_profile(workspace, "contact", contact.number, {"end_silence_ms": 2200})
    live_calls(workspace, 2.8, contact=contact)

    watch_applies()

    assert not NeedsYouItem.objects.exists()


def test_a_longer_wait_that_cured_cut_ins_is_shown_as_a_trade_off_with_no_offer_to_undo(workspace):
    for _ in range(5):
        written_call(workspace, Conversation().turns(2, 0.5).cut_in(0.6).cut_in(0.6), source=Call.Source.EXTERNAL)
    change = apply_draft(create_draft(workspace, settings={"end_silence_ms": 1400}), None)
    live_calls(workspace, 1.4)

    watch_applies()

    item = NeedsYouItem.objects.get()
    assert (item.key, change.watch.regression) == (f"trade_off:{change.pk}", None)
    assert "gained on cut-ins" in item.detail
    assert "lost on median wait" in item.detail


def test_live_calls_that_begin_to_fail_a_standing_check_are_a_regression(workspace):
    snapshot = Snapshot(targets={"always_says": ["is recorded"]})

    def five_calls(words):
        for _ in range(5):
            written_call(workspace, Conversation(logged=True).turn(answer=words), snapshot, source=Call.Source.EXTERNAL)

    five_calls("This call is recorded.")
    five_calls("This call is recorded.")
    apply_draft(create_draft(workspace, settings={"instructions": "Be brief."}), None)
    five_calls("Hello.")

    watch_applies()

    assert "lost on pass rate, from 1 to 0" in NeedsYouItem.objects.get(key__startswith="regression").detail


def test_one_agents_gain_does_not_hide_anothers_regression(workspace):
    desk, shop = (Agent.objects.create(workspace=workspace, name=name) for name in ("desk", "shop"))
    live_calls(workspace, 2.8, agent=desk)
    live_calls(workspace, 0.8, agent=shop)
    apply_draft(create_draft(workspace, settings={"speed": 1.1}), None)
    live_calls(workspace, 0.8, agent=desk)
    live_calls(workspace, 2.8, agent=shop)

    watch_applies()

    assert NeedsYouItem.objects.get().title.startswith("Live calls of shop got worse")
