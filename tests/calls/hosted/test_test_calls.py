"""What a test call to a hosted agent must do besides the contract of every transport."""

import asyncio
import threading

import pytest
from aiohttp import web
from django.urls import reverse

from calls.agents.secrets import AgentSecrets
from calls.engines.base import CallFault
from calls.hosted.accounts import hosted_agent
from calls.transports.outgoing.base import Dial, transport_for
from calls.transports.outgoing.probing import probe
from tests.support.far_ends.base import until
from tests.support.hosted.base import AGENT_ID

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
