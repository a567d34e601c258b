"""Saving an agent, using it by name, and what its calls are sent."""

import json

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from rest_framework.test import APIClient

from calls.agents.secrets import AgentSecrets
from calls.engines.base import CallFault
from calls.engines.outside import OutsideAgent
from calls.models import Agent, Call
from calls.session.dialling import place_test_call
from tests.support.lockstep import tone
from tests.support.stand_in_agent import FixedDelayAgent
from tests.support.threads import in_thread
from voicelab.directory.finding import get_or_create_line
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.tokens import issue_token

ADDRESS = "ws://127.0.0.1:9/ws"
LINE = "+12025550100"
KEY = "Bearer very-secret"
FORM = {"name": "desk", "address": ADDRESS, "calls_at_once": 20}
MIN_DELAY = "turn_handling.endpointing.min_delay"


@pytest.fixture
def staff_api(workspace, admin_user):
    return APIClient(headers={"Authorization": f"Bearer {issue_token(workspace, admin_user)}"})


def sent(call):
    return {key: item["value"] for key, item in call.snapshot["settings"].items()}


def test_only_staff_save_an_address_and_an_operator_calls_it_by_name(api, admin_api, staff_api):
    body = {"name": "desk", "address": ADDRESS, "version": "v1", "secrets": {"headers": {"Authorization": KEY}}}

    assert [client.post("/api/agents/", body).status_code for client in (api, admin_api, staff_api)] == [403, 403, 201]
    placed = api.post("/api/calls/", {"agent": "desk"})

    assert (placed.json()["agent"], placed.json()["agent_version"]) == ("desk", "v1")
    assert api.post("/api/calls/", {"agent": ADDRESS}).status_code == 403
    assert "The saved ones are: desk" in api.post("/api/calls/", {"agent": "dusk"}).text
    listed = api.get("/api/agents/")
    assert listed.json()["results"][0]["secrets"] == ["headers"]
    with connection.cursor() as cursor:
        cursor.execute("SELECT sealed_secrets FROM calls_agent")
        assert "very-secret" not in listed.text + placed.text + cursor.fetchone()[0]


def test_saving_again_changes_what_is_given_and_sends_no_secret_to_a_new_address(staff_api):
    staff_api.post("/api/agents/", {"name": "desk", "address": ADDRESS, "secrets": {"password": KEY}})

    assert staff_api.post("/api/agents/", {"name": "desk", "version": "v2"}).status_code == 200
    assert staff_api.post("/api/agents/", {"name": "desk", "address": "ws://127.0.0.1:8/"}).status_code == 400
    agent = Agent.objects.get()
    assert (agent.address, agent.version, agent.secrets.password) == (ADDRESS, "v2", KEY)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"name": "a:b"}, "no colon"),
        ({"name": "a", "address": "ws://me:very-secret@127.0.0.1/"}, "no password"),
        ({"name": "a", "address": "tel:911"}, "tel:+14155550100"),
        ({"name": "a", "secrets": {"headers": {"A": "very-secret\r\nB: c"}}}, "one line"),
        ({"name": "a", "secrets": {"headers": {"A b": "very-secret"}}}, "header's name"),
    ],
)
def test_a_bad_agent_is_refused_with_the_cause_and_no_secret(staff_api, body, cause):
    answer = staff_api.post("/api/agents/", body)

    assert (answer.status_code, cause in answer.text, "very-secret" in answer.text) == (400, True, False)
    assert not Agent.objects.exists()


def test_the_form_keeps_hides_and_forgets_secrets_and_members_only_read_it(admin_client, administrator, signed_in):
    admin_client.post("/admin/calls/agent/add/", FORM | {"headers": json.dumps({"A": KEY}), "password": "other-secret"})
    page = f"/admin/calls/agent/{Agent.objects.get().pk}/change/"
    member = signed_in(administrator)

    admin_client.post(page, FORM | {"forget": "password"})

    assert Agent.objects.get().secrets == AgentSecrets(headers={"A": KEY})
    assert "very-secret" not in admin_client.get(page).text
    assert ADDRESS in member.get(page).text
    assert [member.post(url, FORM).status_code for url in (page, "/admin/calls/agent/test/")] == [403, 403]


def test_test_connection_calls_what_is_in_the_form_with_its_secrets(workspace, admin_client, dead_address):
    agent = FixedDelayAgent(tone(0.2), 100, greets=True)
    with in_thread(agent) as url:
        tried = admin_client.post("/admin/calls/agent/test/", FORM | {"address": url, "parameters": '{"shop": "7"}'})
    dead = admin_client.post("/admin/calls/agent/test/", FORM | {"address": dead_address.replace("http", "ws")})

    assert tried.json() == {"ok": True, "message": "It answered and spoke. It reported 1 of its settings."}
    assert agent.received[1]["start"]["customParameters"]["shop"] == "7"
    assert (dead.json()["ok"], "could not be reached" in dead.json()["message"]) == (False, True)
    assert not Agent.objects.exists()


def test_an_agent_is_sent_what_its_layers_set_and_none_of_the_labs_defaults(workspace):
    assert sent(place_test_call(workspace, agent=ADDRESS)) == {}
    Agent.objects.create(workspace=workspace, name="desk", address=ADDRESS, line=get_or_create_line(workspace, LINE))
    put_profile(workspace, "default", "", {"speed": 1.1, "engine": "cascade"}, None)
    put_profile(workspace, "line", LINE, {"end_silence_ms": 900}, None)

    call = place_test_call(workspace, agent="desk", overrides={"speed": 1.2})

    assert (sent(call), call.snapshot["unsupported"]) == ({"speed": 1.2, "end_silence_ms": 900}, {})
    assert place_test_call(workspace, agent=ADDRESS).agent == call.agent


@pytest.mark.parametrize(
    ("platform", "live", "draft", "expected", "lacking"),
    [
        ("livekit", {"end_silence_ms": 900}, {MIN_DELAY: 0.4}, {"end_silence_ms": 400}, []),
        ("livekit", {MIN_DELAY: 0.4, "responsiveness": 0.5}, {"end_silence_ms": 900}, {"end_silence_ms": 900}, []),
        ("livekit", {}, {"speed": 1.1, "responsiveness": 0.5}, {}, ["responsiveness", "speed"]),
        ("retell", {}, {"end_silence_ms": 900, "responsiveness": 0.5}, {"responsiveness": 0.5}, ["end_silence_ms"]),
        ("vapi", {}, {"interrupt_min_ms": 900}, {}, ["interrupt_min_ms"]),
        ("", {"end_silence_ms": 900}, {MIN_DELAY: 0.4}, {MIN_DELAY: 0.4}, []),
    ],
)
def test_a_platform_takes_its_own_names_and_says_what_it_lacks(workspace, platform, live, draft, expected, lacking):
    agent = Agent.objects.create(workspace=workspace, name="desk", address=ADDRESS, platform=platform)
    put_profile(workspace, "default", "", live, None)

    call = place_test_call(workspace, agent=agent, draft=create_draft(workspace, settings=draft))

    assert (sent(call), sorted(call.snapshot["unsupported"])) == (expected, lacking)


def test_what_cannot_be_called_or_changed_is_refused_before_anything_is_stored(workspace):
    Agent.objects.create(workspace=workspace, name="unlisted")
    Agent.objects.create(workspace=workspace, name="desk phone", address="tel:+12025550188")
    for options, cause in [
        ({"agent": "unlisted"}, "no address"),
        ({"agent": "sip:desk@127.0.0.1", "overrides": {"speed": 1.1}}, "compare two addresses"),
        ({"agent": "tel:+12025550177"}, "have saved"),
        ({"agent": "desk phone"}, "PUBLIC_URL"),
    ]:
        with pytest.raises(ValidationError, match=cause):
            place_test_call(workspace, **options)

    assert not Call.objects.exists()


def test_a_waiting_call_is_not_dialled_once_its_agent_has_moved(workspace):
    agent = Agent.objects.create(workspace=workspace, name="desk", address=ADDRESS)
    place_test_call(workspace, agent=agent)
    Agent.objects.update(address="ws://127.0.0.1:8/")
    call = Call.objects.get()

    with pytest.raises(CallFault, match="deleted or moved"):
        OutsideAgent.build(call, call.read_snapshot())


def test_an_agent_that_opens_a_call_is_known_by_its_name_and_given_no_default(workspace, api):
    put_profile(workspace, "default", "", {"end_silence_ms": 900}, None)

    opened = [api.post("/api/calls/open/", {"agent": "desk", "version": v}).json() for v in ("v1", "v2")]

    assert [(call["agent"], call["agent_version"]) for call in opened] == [("desk", "v1"), ("desk", "v2")]
    assert list(opened[0]["snapshot"]["settings"]) == ["end_silence_ms"]
    assert Agent.objects.get().address == ""
