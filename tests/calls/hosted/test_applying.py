"""Apply and undo, from the pages, on a stand-in for each platform."""

import re

import pytest
from aiohttp import web
from django.urls import reverse

from calls.agents.secrets import AgentSecrets
from calls.hosted.accounts import hosted_agent, secrets_of
from calls.hosted.models import PlatformChange
from calls.hosted.platforms import base
from calls.models import Agent
from tests.support.hosted.base import AGENT_ID, PROMPT
from voicelab.profiles.models import Draft

NEW_PROMPT = "Say <b>less</b>."


@pytest.fixture
def agent(platform_account):
    return hosted_agent(platform_account.workspace_id, platform_account.platform, AGENT_ID, "Front desk")


@pytest.fixture
def draft(agent, hosted):
    settings = {hosted.wait_setting: hosted.quick, "instructions": NEW_PROMPT, "persona": "Ann"}
    return Draft.objects.create(workspace=agent.workspace, name="Quicker", agent=agent.name, settings=settings)


@pytest.fixture
def client(administrator, signed_in):
    return signed_in(administrator)


def preview(client, draft):
    """Its address, its text and its form."""
    address = reverse("hosted:apply", args=[draft.pk, Agent.objects.get().pk])
    page = client.get(address).content.decode()
    return address, page, dict(re.findall(r'name="(draft_revision|fingerprint)" value="(\w*)"', page))


def apply(client, draft):
    address, _, form = preview(client, draft)
    return client.post(address, form)


def test_apply_shows_the_difference_keeps_every_other_field_reads_back_and_can_be_undone(client, draft, hosted):
    *_, rest = before = hosted.settings()
    address, page, form = preview(client, draft)
    assert address in client.get(draft.get_absolute_url()).content.decode()
    assert all(text in page for text in (PROMPT, "Say &lt;b&gt;less", hosted.wait_setting, "has no such setting"))
    assert hosted.settings() == before

    applied = client.post(address, form).url
    assert hosted.settings() == (hosted.quick, NEW_PROMPT, rest)
    assert "Read back and confirmed" in client.get(applied).content.decode()
    assert client.post(address, form).status_code == 409

    assert client.post(applied).status_code == 302
    assert (hosted.settings(), hosted.leftovers) == (before, [])
    assert "already been undone" in client.post(applied).content.decode()
    assert list(PlatformChange.objects.values_list("outcome", flat=True)) == ["confirmed", "confirmed"]


def test_apply_is_refused_if_the_agent_or_the_draft_changed_meanwhile(client, draft, hosted):
    address, _, form = preview(client, draft)
    assert "The draft has changed" in client.post(address, form | {"draft_revision": 9}).content.decode()
    hosted.edit()

    assert "The agent has changed" in client.post(address, form).content.decode()
    assert (hosted.settings()[:2], PlatformChange.objects.count()) == ((hosted.usual, PROMPT), 0)


def test_undo_keeps_a_later_edit_of_another_field_and_is_refused_after_one_of_its_own(client, draft, hosted):
    applied = apply(client, draft).url
    hosted.edit()
    rest = hosted.settings()[2]
    client.post(applied)
    assert hosted.settings() == (hosted.usual, PROMPT, rest)

    applied = apply(client, draft).url
    hosted.edit(wait=(third := "normal" if hosted.platform == "elevenlabs" else 0.5))

    assert "so nothing was undone" in client.post(applied).content.decode()
    assert hosted.settings()[:2] == (third, NEW_PROMPT)


def test_undo_unsets_what_was_not_set_before(client, draft, hosted):
    unset = {
        "vapi": {"interrupt_min_words": 2},
        "retell": {"interruption_sensitivity": 0.5},
        "elevenlabs": {"early_start": True},
    }
    Draft.objects.update(settings=unset[hosted.platform])

    client.post(apply(client, draft).url)

    assert list(PlatformChange.objects.values_list("outcome", flat=True)) == ["confirmed", "confirmed"]
    assert not re.search(r"numWords|0\.5|'speculative_turn': True", str(hosted.settings()))


def test_a_write_that_is_refused_leaves_no_draft_version_and_no_record(client, draft, hosted):
    before = hosted.settings()
    hosted.interfere = lambda request: web.Response(status=400, text="No.") if request.method == "PATCH" else None

    assert "answered HTTP 400: No." in apply(client, draft).content.decode()
    assert (hosted.settings(), hosted.leftovers, PlatformChange.objects.count()) == (before, [], 0)


def test_a_write_that_is_accepted_and_ignored_is_not_called_confirmed(client, draft, hosted):
    hosted.interfere = lambda request: web.json_response({}) if request.method == "PATCH" else None

    page = client.get(apply(client, draft).url).content.decode()

    assert "Read back, and it differs" in page
    assert f"{hosted.wait_setting} reads {hosted.usual}" in page


@pytest.mark.parametrize("hosted", ["retell"], indirect=True)
def test_apply_on_retell_publishes_nobody_elses_draft(client, draft, hosted):
    hosted.create_version({"base_version": 0}, {}, AGENT_ID)["voice_id"] = "half-finished"

    apply(client, draft)

    assert (hosted.agent["version"], hosted.agent["voice_id"], hosted.leftovers) == (2, "anna", [1])


@pytest.mark.parametrize("hosted", ["vapi"], indirect=True)
def test_an_operator_may_look_but_neither_apply_nor_undo(client, draft, hosted, operator, signed_in):
    assert apply(signed_in(operator), draft).status_code == 403
    applied = apply(client, draft).url

    assert signed_in(operator).post(applied).status_code == 403
    assert hosted.settings()[0] == hosted.quick


@pytest.mark.parametrize("hosted", ["vapi"], indirect=True)
def test_a_key_goes_only_to_the_address_that_it_was_saved_with(agent, platform_account, hosted, monkeypatch):
    monkeypatch.setenv("VAPI_API_KEY", "the host's own")
    agent.secrets = AgentSecrets(api_address="http://127.0.0.1:0")
    assert (secrets_of(agent).api_key, secrets_of(agent).api_address) == (hosted.key, hosted.address)

    platform_account.delete()

    assert secrets_of(agent).api_key == ""
    assert secrets_of(Agent(workspace=agent.workspace, address=agent.address)).api_key == "the host's own"


@pytest.mark.parametrize("hosted", ["vapi"], indirect=True)
def test_a_missing_extra_says_what_to_install(client, draft, monkeypatch):
    monkeypatch.setattr(base, "find_spec", lambda name: None)

    assert "uv sync --extra vapi" in preview(client, draft)[1]


@pytest.mark.parametrize("hosted", ["vapi"], indirect=True)
def test_the_api_previews_applies_and_undoes_for_an_administrator_only(api, client, draft, agent, hosted):
    before, route = hosted.settings(), f"/api/drafts/{draft.pk}/apply-to-agent/"
    seen = api.get(route, {"agent": agent.name}).json()
    body = {"agent": agent.name, "draft_revision": seen["draft_revision"], "fingerprint": seen["fingerprint"]}
    assert {"key": hosted.wait_setting, "before": hosted.usual, "after": hosted.quick} in seen["differences"]
    assert (list(seen["lacking"]), api.post(route, body).status_code) == (["persona"], 403)

    applied = client.post(route, body, "application/json").json()
    assert (applied["outcome"], hosted.settings()[:2]) == ("confirmed", (hosted.quick, NEW_PROMPT))
    assert client.post(route, body, "application/json").status_code == 409

    undone = client.post(f"/api/platform-changes/{applied['id']}/undo/").json()
    assert (api.get("/api/platform-changes/").json()["results"], hosted.settings()) == ([undone, applied], before)
    hosted.key = "another"
    assert "refused the API key" in api.get(route, {"agent": agent.name}).json()["detail"]
