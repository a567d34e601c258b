"""What a test call to a hosted agent must do besides the contract of every transport."""

import asyncio
import threading
from contextlib import ExitStack
from datetime import timedelta

import pytest
from aiohttp import web
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

from calls.agents.secrets import AgentSecrets
from calls.engines.base import CallFault
from calls.hosted.accounts import api_of, hosted_agent
from calls.hosted.platforms.base import TEST_CALL_MARK
from calls.hosted.platforms.retell import COPY_MARK
from calls.models import Call
from calls.record.events import Ended, KnownAs
from calls.record.records import LEASE, claim_call
from calls.session import sweeping
from calls.session.dialling import place_test_call
from calls.transports.outgoing.base import Dial, transport_for
from calls.transports.outgoing.probing import probe
from calls.vendors.models import DailyCap, Price
from calls.vendors.spending import OverCap
from reviews.lifecycle import hosted_stages
from reviews.lifecycle.backlog import owe_review, write_review
from reviews.lifecycle.writing import latest_report
from reviews.tuning.runs.starting import start_tuning
from tests.support.conversation import Conversation
from tests.support.far_ends.base import until
from tests.support.hosted.base import AGENT_ID, MODEL_MS
from tests.support.written import review_as
from voicelab.runtime.celery import app

ONLY_ELEVENLABS = pytest.mark.parametrize("hosted", ["elevenlabs"], indirect=True)


def dial(hosted, agent_id=AGENT_ID):
    return Dial(
        f"{hosted.platform}:{agent_id}", AgentSecrets(**hosted.secrets), "call-1", {"instructions": "Be brief."}
    )


async def test_a_wrong_id_and_a_busy_account_are_named_and_leave_nothing(hosted):
    busy = {"status": 429, "headers": {"Retry-After": "30"}}
    hosted.interfere = lambda request: (
        web.Response(**busy) if request.path.endswith(("/call", "phone-call", "signed-url")) else None
    )

    with pytest.raises(CallFault, match="has nothing with that id"):
        await probe(dial(hosted, "nobody"))
    with pytest.raises(CallFault, match="is busy"):
        await probe(dial(hosted))

    await until(lambda: not hosted.leftovers)
    assert hosted.asked["create_call"] == 1


@ONLY_ELEVENLABS
async def test_a_call_that_is_cancelled_while_its_branch_is_made_still_archives_it(hosted):
    cancelled, transport = threading.Event(), transport_for(dial(hosted))
    hosted.interfere = lambda request: None if request.method != "POST" or cancelled.wait(30) else web.Response()
    connecting = asyncio.create_task(transport.connect())
    await until(lambda: hosted.asked["create_branch"])

    connecting.cancel()
    await asyncio.wait([connecting])
    cancelled.set()
    await transport.close()

    await until(lambda: hosted.branches and not hosted.leftovers)


@ONLY_ELEVENLABS
async def test_a_dead_workers_branch_is_archived_by_a_later_call_and_no_other_branch_is(hosted):
    for name, is_old in (("voicelab-test-dead", True), ("voicelab-test-running", False), ("theirs", True)):
        branch = {"parent_version_id": hosted.version, "name": name, "description": "", "conversation_config": {}}
        made = hosted.create_branch(branch, {}, AGENT_ID)
        hosted.branches[made["created_branch_id"]]["created_at"] -= 86_400 * is_old
    transport = transport_for(dial(hosted))

    await transport.connect()
    await transport.close()

    await until(lambda: hosted.leftovers == ["voicelab-test-running", "theirs"])


@ONLY_ELEVENLABS
def test_test_connection_calls_a_saved_agent_with_its_accounts_key(platform_account, hosted, admin_client):
    agent = hosted_agent(platform_account.workspace_id, hosted.platform, AGENT_ID)
    form = {"name": agent.name, "address": agent.address, "calls_at_once": 1}

    tried = admin_client.post(f"{reverse('admin:calls_agent_changelist')}{agent.pk}/test/", form).json()

    assert (tried["ok"], "ElevenLabs, version version-1" in tried["message"]) == (True, True)
    assert (hosted.pongs, hosted.branches) == ([1], {})


@pytest.fixture
def agent(platform_account):
    return hosted_agent(platform_account.workspace_id, platform_account.platform, AGENT_ID)


@pytest.mark.parametrize("hosted", ["retell", "elevenlabs"], indirect=True)
def test_what_a_killed_worker_made_goes_when_its_call_is_swept_and_no_other_calls_does(
    agent, hosted, monkeypatch, django_capture_on_commit_callbacks
):
    dead, alive = (claim_call(place_test_call(agent.workspace, agent=agent).pk) for _ in range(2))
    with api_of(agent) as api:
        changes = api.platform.own_settings({"instructions": "Be brief."})
        for call in (dead, alive):
            api.prepare_call(api.live_agent(AGENT_ID), changes, {TEST_CALL_MARK: str(call.pk)}, ExitStack())
    _, in_use = hosted.leftovers
    Call.objects.filter(pk=dead.pk).update(lease_until=timezone.now() - LEASE)
    monkeypatch.setattr(sweeping, "LAST_CHANCE", timedelta(0))
    monkeypatch.setattr(app, "send_task", lambda name, given, **_: "hosted" in name and import_string(name)(*given))

    with django_capture_on_commit_callbacks(execute=True):
        sweeping.sweep()

    assert hosted.leftovers == [in_use]


@pytest.mark.parametrize("hosted", ["retell"], indirect=True)
async def test_an_old_copy_of_an_llm_is_deleted_by_a_later_call_and_no_other_llm_is(hosted):
    for variables in ({COPY_MARK: "dead"}, {TEST_CALL_MARK: "theirs"}):
        theirs = hosted.create_llm({"default_dynamic_variables": variables}, {})
        theirs["last_modification_timestamp"] = 1
    transport = transport_for(dial(hosted))

    await transport.connect()
    await transport.close()

    await until(lambda: hosted.leftovers == [theirs["llm_id"]])


@pytest.mark.parametrize("hosted", ["vapi"], indirect=True)
def test_hosted_calls_count_towards_the_daily_cap_and_a_run_needs_no_budget(agent):
    cost = start_tuning(agent.workspace, agent=agent).steps.get().call.likely_cost
    DailyCap.objects.create(workspace=agent.workspace, dollars=round(cost + 0.01, 2))

    with pytest.raises(OverCap, match="at an assumed price"):
        place_test_call(agent.workspace, agent=agent)
    Price.objects.create(workspace=agent.workspace, service="vapi", per_minute=0)
    assert place_test_call(agent.workspace, agent=agent).likely_cost is None


def reviewed(agent, hosted, talk, **reported):
    """The platform's clock is 2.3 s ahead, and it has not finished with the call when it is first asked."""

    async def its_id():
        transport = transport_for(dial(hosted))
        await transport.connect()
        try:
            async for received in transport.receive():
                if isinstance(received, KnownAs):
                    return received
        finally:
            await transport.close()

    talk.log(asyncio.run(its_id()), Ended(at_s=talk.timeline().duration_s, by="caller"))
    spoken = sorted((s.start_s, s.end_s, side is talk.caller) for side in (talk.caller, talk.voice) for s in side)
    lines = [(by_caller, at_s + 2.3, end_s + 2.3, "Words.") for at_s, end_s, by_caller in spoken]
    known = hosted.test_call
    vars(known).update(lines=lines, is_finished=False, **reported)
    hosted.interfere = lambda request: setattr(known, "is_finished", hosted.asked["get_call"] > 1)
    call = review_as(place_test_call(agent.workspace, agent=agent), talk)
    for _ in range(2):
        owe_review(call)
        write_review(call.pk)
    return latest_report(call.pk)


def test_the_platforms_stages_join_the_review_once(agent, hosted, monkeypatch):
    monkeypatch.setattr(hosted_stages, "ASK_EVERY_S", 0)

    report = reviewed(agent, hosted, Conversation().turns(3, 1.2), wait_ms=1100)

    assert [(reply.wait_s, reply.stages_ms["first_token"], reply.reported_by) for reply in report.replies] == [
        (1.2, MODEL_MS, hosted.platform)
    ] * 3
    assert (report.score, hosted.asked["get_call"]) == (100, 2)


@pytest.mark.parametrize("hosted", ["vapi"], indirect=True)
def test_its_tool_calls_are_moved_to_the_recordings_clock(agent, hosted, monkeypatch):
    monkeypatch.setattr(hosted_stages, "ASK_EVERY_S", 0)
    talk = Conversation().turns(3, 1.2)
    called_s = talk.caller[1].end_s + 0.5

    report = reviewed(agent, hosted, talk, wait_ms=1100, tools=[(called_s + 2.3, "find_slot")])

    assert [(tool.name, tool.at_s) for tool in report.tool_calls] == [("find_slot", pytest.approx(called_s, abs=0.01))]
    assert [reply.kind for reply in report.replies] == ["reply", "tool", "reply"]


@pytest.mark.parametrize("hosted", ["vapi"], indirect=True)
def test_a_platform_that_is_late_with_its_stages_costs_the_call_only_those(agent, hosted, monkeypatch):
    monkeypatch.setattr(hosted_stages, "REPORTED_WITHIN", timedelta(0))

    report = reviewed(agent, hosted, Conversation().turns(3, 1.2))

    assert (report.score, "The stages are not known" in report.model_dump_json()) == (100, True)
