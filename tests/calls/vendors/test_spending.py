import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from calls.models import Call
from calls.phone.models import TwilioAccount
from calls.record.events import Usage
from calls.record.journal import Journal
from calls.record.records import append_events, claim_call, finish_call
from calls.session.dialling import place_test_call
from calls.vendors.models import DailyCap, Price, VendorAccount
from calls.vendors.spending import OverCap, left_today
from tests.support.twilio_side import call_form, connect_account, signed
from voicelab.inference.models import ModelServer
from voicelab.profiles.drafts import create_draft
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import NeedsYouItem, Role

OPENAI = {"engine": "openai_realtime"}


@pytest.fixture
def account(workspace):
    return VendorAccount.objects.create(workspace=workspace, vendor="openai_realtime", api_key="sk-secret")


def test_an_engine_with_no_key_is_refused_before_any_call(workspace):
    with pytest.raises(ValidationError, match="OpenAI Realtime has no API key"):
        place_test_call(workspace, overrides=OPENAI)


def test_the_page_shows_the_likely_cost_and_dials_only_once_it_is_accepted(client, workspace, operator, account):
    client.force_login(operator)
    form = {"scenario": "questions", "draft": create_draft(workspace, settings=OPENAI).pk}

    assert "likely cost $0.30, for about 60 s at an assumed price" in client.post("/lab/place-call/", form).text
    assert not Call.objects.exists()
    client.post("/lab/place-call/", {**form, "accept": ""})

    assert Call.objects.get().likely_cost == pytest.approx(0.3)
    assert "sk-secret" not in str(Call.objects.get().snapshot)


def test_a_control_that_the_engine_lacks_is_named_before_any_call_is_placed(client, workspace, operator, account):
    client.force_login(operator)
    draft = create_draft(workspace, settings={**OPENAI, "interrupt_min_ms": 300})

    page = client.post("/lab/place-call/", {"scenario": "questions", "draft": draft.pk}).text

    assert "interrupt_min_ms is unsupported on this engine" in page
    assert not Call.objects.exists()


def test_calls_that_together_outrun_the_cap_are_ended(workspace, account, transactional_db):
    Price.objects.create(workspace=workspace, service="openai_realtime", output_text_tokens=1)
    DailyCap.objects.create(workspace=workspace, dollars=1)
    calls = [claim_call(place_test_call(workspace, overrides=OPENAI).pk) for _ in range(2)]
    endings = []

    async def spend():
        for call in calls:
            journal = Journal(call)
            journal.note(Usage(at_s=0, output_text_tokens=600_000))
            with suppress(TimeoutError):
                await asyncio.wait_for(journal.keep(lambda *ending: endings.append((call, *ending))), 1)  # noqa: B023
            await journal.finish(Call.Status.DONE, "")

    asyncio.run(spend())

    assert {(call, by) for call, by, _ in endings} == {(calls[1], "fault")}


def test_finished_calls_count_at_their_usage_and_set_the_next_estimate(workspace, account):
    Price.objects.create(workspace=workspace, service="openai_realtime", per_minute="0.10", output_audio_tokens=100)
    first = place_test_call(workspace, overrides=OPENAI)
    append_events(first, [Usage(at_s=1, input_text_tokens=5, output_audio_tokens=1000)] * 2)

    finish_call(first, duration_s=30)

    assert left_today(workspace.pk) == pytest.approx(10 - 0.05 - 0.2)
    assert place_test_call(workspace, overrides=OPENAI).likely_cost == pytest.approx(0.5)


def test_open_calls_count_against_the_cap_and_free_calls_never_do(workspace, account):
    DailyCap.objects.create(workspace=workspace, dollars="0.5")
    place_test_call(workspace, overrides=OPENAI)

    with pytest.raises(OverCap, match=r"Only \$0.20 is left"):
        place_test_call(workspace, overrides=OPENAI)
    assert place_test_call(workspace).likely_cost is None


def test_deleting_todays_calls_refunds_nothing(client, workspace, operator, account):
    add_member(workspace, operator, Role.ADMINISTRATOR)
    client.force_login(operator)
    DailyCap.objects.create(workspace=workspace, dollars=1)
    calls = [place_test_call(workspace, overrides=OPENAI) for _ in range(3)]
    for call in calls:
        finish_call(call, duration_s=80)
    Call.objects.filter(pk=calls[0].pk).update(started_at=timezone.now() - timedelta(days=2))

    everything = {"action": "delete_selected", "_selected_action": [call.pk for call in calls], "post": "yes"}
    client.post("/admin/calls/call/", everything)

    form = {"scenario": "questions", "draft": create_draft(workspace, settings=OPENAI).pk, "accept": ""}
    assert "Only $0.20 is left" in client.post("/lab/place-call/", form).text
    assert not Call.objects.exists()
    assert client.get("/lab/home/").context["usage"][-1].dollars == pytest.approx(1.2)


def test_a_caller_turned_away_by_the_cap_is_brought_to_the_operators_notice(client, workspace, settings):
    settings.PUBLIC_URL = "http://testserver"
    connect_account(workspace)
    DailyCap.objects.create(workspace=workspace, dollars=0)
    form = call_form()

    response = client.post("/twilio/voice/", form, headers=signed("http://testserver/twilio/voice/", form))

    assert b"<Reject" in response.content
    assert NeedsYouItem.objects.get().key == "daily-cap"


def test_a_member_can_neither_read_the_key_nor_set_the_address(client, workspace, operator, account):
    add_member(workspace, operator, Role.ADMINISTRATOR)
    client.force_login(operator)
    page = f"/admin/vendors/vendoraccount/{account.pk}/change/"

    assert "sk-secret" not in client.get(page).text
    client.post(page, {"vendor": "openai_realtime", "model": "newer", "address": "http://localhost:9"})

    assert list(VendorAccount.objects.values_list("api_key", "model", "address")) == [("sk-secret", "newer", "")]


@pytest.mark.parametrize(("cached_price", "dollars"), [("0.40", 3.2 + 0.36), (None, 3.2 + 2.88)])
def test_cached_tokens_have_a_price_of_their_own(workspace, account, cached_price, dollars):
    prices = {"input_audio_tokens": 32, "cached_audio_tokens": cached_price}
    Price.objects.create(workspace=workspace, service="openai_realtime", **prices)
    call = place_test_call(workspace, overrides=OPENAI)
    append_events(call, [Usage(at_s=1, input_audio_tokens=1_000_000, cached_audio_tokens=900_000)])

    finish_call(call, duration_s=30)

    assert 10 - left_today(workspace.pk) == pytest.approx(dollars)


def test_the_cascade_counts_towards_the_cap_only_on_a_paid_server(workspace):
    finish_call(place_test_call(workspace), duration_s=600)
    server = {"dialect": "openai", "address": "https://models.example/v1", "model": "tts", "api_key": "sk-secret"}
    ModelServer.objects.create(workspace=workspace, role="speech", **server)
    call = place_test_call(workspace)
    append_events(call, [Usage(at_s=1, spoken_chars=10_000, transcribed_s=120)])
    finish_call(call, duration_s=60)
    assert left_today(workspace.pk) == pytest.approx(9.9)

    Price.objects.create(workspace=workspace, service="cascade", spoken_chars=15, transcribed_minutes="0.01")
    assert left_today(workspace.pk) == pytest.approx(10 - 0.15 - 0.02)


def test_real_callers_have_their_own_ceiling_and_a_warning_at_half_of_it(client, workspace, settings, account):
    settings.PUBLIC_URL = "http://testserver"
    connect_account(workspace)
    finish_call(place_test_call(workspace, overrides=OPENAI), duration_s=3600)

    def is_answered_after(dollars):
        Call.objects.filter(source="phone").update(status="done", duration_s=0)
        Call.objects.filter(pk__in=Call.objects.filter(source="phone")[:1]).update(duration_s=dollars / 0.03 * 60)
        form = {**call_form(), "CallSid": f"CA{dollars:032}"}
        response = client.post("/twilio/voice/", form, headers=signed("http://testserver/twilio/voice/", form))
        return b"<Reject" not in response.content, sorted(NeedsYouItem.objects.values_list("key", flat=True))

    assert [is_answered_after(dollars) for dollars in (0, 90, 110, 200)] == [
        (True, []),
        (True, []),
        (True, ["daily-cap-near"]),
        (False, ["daily-cap", "daily-cap-near"]),
    ]
    assert left_today(workspace.pk) == pytest.approx(10 - 18)


def test_the_ceiling_is_chosen_when_twilio_is_connected_and_a_saved_cap_stays(admin_client, workspace):
    page = "/admin/phone/twilioaccount/add/"
    assert 'value="200.00"' in admin_client.get(page).text
    DailyCap.objects.create(workspace=workspace, dollars=3)
    assert left_today(workspace.pk, real=True) == 3

    form = {"account_sid": f"AC{'0' * 32}", "auth_token": "secret", "from_number": "+12025550100", "real_dollars": 40}
    admin_client.post(page, form)

    assert TwilioAccount.objects.exists()
    assert (left_today(workspace.pk), left_today(workspace.pk, real=True)) == (3, 40)
