"""Calls come in from a stand-in for each platform. The tests play the workers, and move the clock between turns."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web
from django.core.management import CommandError, call_command
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from calls.hosted.models import PlatformAccount
from calls.hosted.platforms import base
from calls.models import Agent, Call
from reviews.arrivals import fetching, pulling, scheduling
from reviews.arrivals.models import Arrival
from reviews.models import PendingReview
from tests.support.hosted.base import AGENT_ID, WEBHOOK_SECRET, short_wav
from voicelab.workspaces.models import NeedsYouItem, Workspace

ONLY_VAPI = pytest.mark.parametrize("hosted", ["vapi"], indirect=True)


@pytest.fixture(autouse=True)
def _small_pages(monkeypatch):
    monkeypatch.setattr(base, "PAGE_SIZE", 4)


def let_time_pass(account):
    a_moment_ago = timezone.now() - timedelta(seconds=1)
    Arrival.objects.exclude(lease_until=None).update(lease_until=a_moment_ago)
    accounts = PlatformAccount.objects.filter(pk=account.pk)
    accounts.update(lease_until=None, listed_until=F("listed_until") - scheduling.PULL_EVERY)


def pull(account, turns=1):
    for _ in range(turns):
        let_time_pass(account)
        pulling.pull(account.pk)
    account.refresh_from_db()


def post(account, body, headers):
    address = reverse("arrivals:webhook", args=[account.pk])
    return Client(enforce_csrf_checks=True).post(address, body, "application/json", headers=headers).status_code


def deliver(account, hosted, call):
    assert post(account, *hosted.webhook(call)) == 200
    fetching.fetch_now(account.arrivals.get(key=call.id).pk)


def stored_ids(account):
    return sorted(call.label.split()[-1] for call in Call.objects.filter(workspace=account.workspace))


def test_every_call_is_stored_once_however_the_platform_pages_repeats_reorders_throttles_and_fails(
    platform_account, hosted
):
    # Some begin in the same millisecond, and more of them than a page holds.
    calls = hosted.add_calls(9) + hosted.add_calls(6, ago_s=3604, apart_s=0)
    hosted.add_calls(1, ago_s=8 * 24 * 3600)
    hosted.add_calls(1, variables={"voicelab_call_id": "one of the Lab's own"})
    hosted.misbehave()

    for call in hosted.chaos.choices(calls, k=6):
        deliver(platform_account, hosted, call)
    for _ in range(40):
        pull(platform_account)
        if not (platform_account.failing_since or Arrival.objects.exclude(lease_until=None)):
            break

    assert stored_ids(platform_account) == sorted(call.id for call in calls)
    assert hosted.asked["list_calls"] >= 4
    for call in Call.objects.select_related("agent"):
        assert call.started_at == datetime.fromtimestamp(hosted.calls[call.label.split()[-1]].started_s, UTC)
        assert (call.agent.address, call.agent_version) == (f"{hosted.platform}:{AGENT_ID}", hosted.version)
        assert "campaign=spring" in call.read_snapshot().tags
        assert call.recording
    assert list(Agent.objects.values_list("name", flat=True)) == ["Front desk main"]
    assert (PendingReview.objects.count(), hosted.keys_seen_by_storage) == (len(calls), 0)
    assert not NeedsYouItem.objects.exists()
    assert not Arrival.objects.exclude(told="")


def test_a_pull_resumes_at_the_page_where_it_stopped(platform_account, hosted):
    calls = hosted.add_calls(10)
    hosted.interfere = lambda _: (
        web.Response(status=429, headers={"Retry-After": "120"}) if hosted.asked["list_calls"] == 3 else None
    )

    pull(platform_account)
    pulling.pull(platform_account.pk)
    assert platform_account.lease_until > timezone.now() + timedelta(seconds=100)
    assert hosted.asked["list_calls"] == 3
    hosted.interfere = lambda _: None
    pull(platform_account)

    # Vapi's pages overlap by a call, so it has four.
    assert hosted.asked["list_calls"] == 4 + (hosted.platform == "vapi")
    assert (len(stored_ids(platform_account)), hosted.asked["get_call"]) == (len(calls), len(calls))


@pytest.mark.parametrize("hosted", ["retell"], indirect=True)
def test_a_cursor_that_has_expired_starts_the_listing_again(platform_account, hosted):
    hosted.add_calls(2)
    now = timezone.now()
    PlatformAccount.objects.update(listing_since=now - timedelta(days=1), listing_until=now, cursor="expired")

    pull(platform_account, turns=2)

    assert len(stored_ids(platform_account)) == 2


def test_a_call_that_is_running_or_awaits_its_recording_is_completed_later(platform_account, hosted):
    [running], [silent] = hosted.add_calls(1, is_finished=False), hosted.add_calls(1, audio=None)

    pull(platform_account)
    assert (stored_ids(platform_account), Call.objects.get().recording.name) == ([silent.id], "")
    running.is_finished, silent.audio = True, b""
    pull(platform_account)

    assert [bool(call.recording) for call in Call.objects.all()] == [True, True]


def test_a_call_carries_its_agents_settings_only_if_they_have_not_changed_since(platform_account, hosted):
    hosted.add_calls(1)
    pull(platform_account)
    assert Call.objects.get().read_snapshot().value(hosted.wait_setting) == hosted.usual

    hosted.edit(wait=hosted.quick)
    [earlier] = hosted.add_calls(1, ago_s=60)
    pull(platform_account)

    settings = Call.objects.get(label__endswith=earlier.id).read_snapshot().settings
    assert hosted.wait_setting not in settings or settings[hosted.wait_setting].source == "builtin"


@ONLY_VAPI
def test_two_calls_with_the_same_audio_stay_two_and_a_deleted_one_stays_deleted(platform_account, hosted):
    first, second = hosted.add_calls(2, ago_s=60, audio=short_wav(0))
    pull(platform_account)
    assert [bool(call.recording) for call in Call.objects.all()] == [True, True]

    Call.objects.get(label__endswith=first.id).delete()
    pull(platform_account)
    for _ in range(2):
        deliver(platform_account, hosted, first)

    assert stored_ids(platform_account) == [second.id]


def test_a_forged_stale_or_altered_webhook_is_refused(platform_account, hosted):
    [call] = hosted.add_calls(1)
    body, headers = hosted.webhook(call)
    refused = [
        hosted.webhook(call, secret="another-secret"),
        hosted.webhook(call, ago_s=3600),
        hosted.webhook(call, ago_s=-3600),
        (body.replace(b"Hello", b"Jello"), headers),
        (body, {}),
        (body, dict.fromkeys(headers, "t=é,v0=é")),
    ]

    assert [post(platform_account, *webhook) for webhook in refused] == [403] * len(refused)
    assert not Arrival.objects.exists()


@ONLY_VAPI
def test_vapi_may_send_its_secret_as_a_token_but_an_account_without_one_takes_no_webhook(platform_account, hosted):
    body, _ = hosted.webhook(*hosted.add_calls(1))
    token = {"Authorization": f"Bearer {WEBHOOK_SECRET}"}
    assert post(platform_account, body, {"X-Vapi-Secret": WEBHOOK_SECRET}) == post(platform_account, body, token) == 200
    assert post(platform_account, b'{"message": {"type": "status-update"}}', token) == 200
    assert post(platform_account, body.replace(b"call-0", b"../c"), token) == post(platform_account, b"{", token) == 400

    PlatformAccount.objects.update(webhook_secret="")

    assert post(platform_account, body, {"X-Vapi-Secret": ""}) == 403


def test_a_call_that_the_platform_does_not_retain_is_stored_from_its_webhook(platform_account, hosted):
    [call] = hosted.add_calls(1)
    assert post(platform_account, *hosted.webhook(call)) == 200
    hosted.calls.clear()

    pull(platform_account)

    assert stored_ids(platform_account) == [call.id]


def test_a_refused_key_raises_one_alert_which_goes_when_it_works_again(platform_account, hosted):
    hosted.add_calls(1)
    key, hosted.key = hosted.key, "a new key"

    pull(platform_account, turns=2)
    [alert] = NeedsYouItem.objects.all()
    assert "refused the API key" in alert.detail
    assert key not in alert.detail
    hosted.key = key
    pull(platform_account)

    assert (NeedsYouItem.objects.count(), Call.objects.count()) == (0, 1)


@ONLY_VAPI
def test_webhooks_wait_while_the_platform_throttles_and_slow_progress_raises_no_alert(platform_account, hosted):
    first, second = hosted.add_calls(2)
    busy = {"status": 429, "headers": {"Retry-After": "60"}}
    hosted.interfere = lambda _: web.Response(**busy)
    for call in (first, second):
        deliver(platform_account, hosted, call)
    assert hosted.asked == {"get_call": 1}

    PlatformAccount.objects.update(failing_since=timezone.now() - timedelta(hours=1))
    hosted.interfere = lambda _: web.Response(**busy) if hosted.asked["get_call"] > 2 else None
    pull(platform_account)

    assert (Call.objects.count(), NeedsYouItem.objects.count()) == (1, 0)


@ONLY_VAPI
def test_a_webhook_that_comes_during_the_fetch_causes_another(platform_account, hosted, monkeypatch):
    [call], store = hosted.add_calls(1), fetching.import_source

    def store_as_a_webhook_comes(*arguments):
        monkeypatch.setattr(fetching, "import_source", store)
        call.lines = [*call.lines, (False, 0.2, 0.25, "Goodbye.")]
        deliver(platform_account, hosted, call)
        return store(*arguments)

    monkeypatch.setattr(fetching, "import_source", store_as_a_webhook_comes)
    pull(platform_account)

    assert Call.objects.get().events.filter(body__text="Goodbye.").exists()
    assert hosted.asked["get_audio"] == 1


@ONLY_VAPI
def test_a_redirect_of_the_api_is_not_followed_and_raises_an_alert_once_it_lasts(platform_account, hosted):
    link = hosted.link_to(*hosted.add_calls(1))
    hosted.interfere = lambda _: web.Response(status=307, headers={"Location": link})

    pull(platform_account)
    assert not NeedsYouItem.objects.exists()
    PlatformAccount.objects.update(failing_since=timezone.now() - timedelta(minutes=16))
    pull(platform_account)

    assert "redirect" in NeedsYouItem.objects.get().detail
    assert hosted.keys_seen_by_storage == 0


@ONLY_VAPI
def test_a_recording_that_is_kept_inside_the_labs_network_is_not_fetched(platform_account, hosted):
    link = hosted.link_to(*hosted.add_calls(1)).replace("http://127.0.0.1", "https://localhost")
    redirect = {"status": 302, "headers": {"Location": link}}
    hosted.interfere = lambda request: web.Response(**redirect) if "recording" in request.path else None

    pull(platform_account)

    assert "not public HTTPS" in Arrival.objects.get().problem
    assert not Call.objects.get().recording


@ONLY_VAPI
def test_a_call_that_always_fails_holds_up_no_other_and_is_named_in_the_end(platform_account, hosted):
    bad, good = hosted.add_calls(2)
    hosted.interfere = lambda request: web.Response(status=500) if bad.id in request.path else None

    pull(platform_account, turns=fetching.MOST_ATTEMPTS)
    assert stored_ids(platform_account) == [good.id]
    assert bad.id in NeedsYouItem.objects.get().detail
    hosted.interfere = lambda _: None
    scheduling.start_again(platform_account, from_history=False)
    pull(platform_account)

    assert (Call.objects.count(), NeedsYouItem.objects.count()) == (2, 0)


@ONLY_VAPI
def test_a_second_workspace_and_a_second_connection_each_get_the_calls_once(platform_account, hosted):
    hosted.add_calls(2)
    pull(platform_account)
    workspace = platform_account.workspace
    platform_account.delete()

    for owner in (workspace, Workspace.objects.create(name="Second")):
        account = PlatformAccount.objects.create(
            workspace=owner, platform="vapi", api_key=hosted.key, address=hosted.address
        )
        pull(account)
        assert len(stored_ids(account)) == 2


def test_a_webhooks_body_can_be_imported_as_json_and_the_pull_adds_its_audio(platform_account, hosted, api):
    body, _ = hosted.webhook(*hosted.add_calls(1))

    statuses = [api.post("/api/calls/import/", body, content_type="application/json").status_code for _ in range(2)]
    assert (statuses, Call.objects.get().agent_version) == ([201, 200], hosted.version)
    pull(platform_account)

    call = Call.objects.get()
    assert (bool(call.recording), call.agent.name) == (True, "Front desk main")
    assert api.post("/api/calls/import/", {"hello": 1}).status_code == 400


@ONLY_VAPI
def test_an_administrator_connects_an_account_and_never_sees_its_key_again(
    hosted, administrator, operator, signed_in, monkeypatch
):
    monkeypatch.setenv("VAPI_BASE_URL", hosted.address)
    client, add = signed_in(administrator), reverse("admin:hosted_platformaccount_add")
    form = {
        "platform": "vapi",
        "api_key": hosted.key,
        "history_days": 7,
        "brings_calls": "on",
        "address": hosted.address,
    }
    test = add.replace("add/", "test/")

    assert client.post(test, form).json() == {"ok": True, "message": "The key works, and Vapi has 1 agent under it."}
    assert "refused the API key" in client.post(test, form | {"api_key": "wrong"}).json()["message"]
    assert signed_in(operator).post(add, form).status_code == 403
    assert client.post(add, form).status_code == 302
    account = PlatformAccount.objects.get()
    hosted.add_calls(1, ago_s=10 * 24 * 3600)
    pull(account)
    assert client.post(account.get_absolute_url(), form | {"api_key": "", "history_days": 30}).status_code == 302
    pull(account)

    page = client.get(account.get_absolute_url()).content.decode()
    assert (account.address, hosted.key in page, "1 brought in, 0 waiting" in page) == ("", False, True)


def test_review_fetches_an_agents_recent_calls_with_no_database(hosted, monkeypatch, capsys):
    monkeypatch.setenv(f"{hosted.platform.upper()}_BASE_URL", hosted.address)
    recent = hosted.add_calls(5, audio=None)
    hosted.add_calls(1, ago_s=3 * 3600)
    hosted.add_calls(1, is_finished=False)
    command = ["review", f"{hosted.platform}:{AGENT_ID}", "--last", "2h", "--timing-only", "--json"]
    with pytest.raises(CommandError, match=f"set {hosted.platform.upper()}_API_KEY"):
        call_command(*command)
    monkeypatch.setenv(f"{hosted.platform.upper()}_API_KEY", hosted.key)
    with pytest.raises(CommandError, match="has nothing with that id"):
        call_command("review", f"{hosted.platform}:nobody")

    call_command(*command)

    files = [json.loads(line)["file"] for line in capsys.readouterr().out.splitlines()]
    assert files == [f"{hosted.platform}:{call.id}" for call in reversed(recent)]
