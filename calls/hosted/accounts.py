"""Which key a hosted agent is reached with, and which row stands for it."""

from django.db import IntegrityError, transaction

from calls.agents.finding import MOST_AGENTS
from calls.agents.secrets import AgentSecrets
from calls.hosted.models import HOSTED_NAMES, PlatformAccount
from calls.hosted.platforms import APIS
from calls.hosted.platforms.base import HostedApi
from calls.models import Agent, Call
from calls.models.agents import MAX_NAME_CHARS
from voicelab.terminal import printable


def is_hosted(address: str) -> bool:
    return address.partition(":")[0] in HOSTED_NAMES


def secrets_of(agent: Agent) -> AgentSecrets:
    """A hosted agent with no key of its own takes its account's, and with it the account's address.

    The environment's key belongs to no workspace, so it serves only a bare address, which only platform staff may give.
    """
    secrets = agent.secrets
    if secrets.api_key or not is_hosted(agent.address):
        return secrets
    platform = agent.address.partition(":")[0]
    if account := PlatformAccount.objects.filter(workspace=agent.workspace_id, platform=platform).first():
        return secrets.model_copy(update={"api_key": account.api_key, "api_address": account.address})
    return secrets if agent.name else AgentSecrets(api_key=APIS[platform].key_in_environment())


def api_of(agent: Agent) -> HostedApi:
    secrets = secrets_of(agent)
    return APIS[agent.address.partition(":")[0]](secrets.api_key, secrets.api_address)


def hosted_agent_of(call: Call) -> Agent | None:
    """The one that the Lab rang for this call, unless it has since been deleted or moved."""
    address = call.snapshot.get("agent_url") or ""
    bare = None if call.snapshot.get("agent") else Agent(workspace_id=call.workspace_id, address=address)
    agent = call.agent or bare
    return agent if agent and agent.address == address and is_hosted(address) else None


def hosted_agent(workspace_id: int, platform: str, agent_id: str, name: str = "") -> Agent | None:
    """Made if new, under the platform's name for it if that is free. None in a workspace that has its fill."""
    agents, address = Agent.objects.filter(workspace=workspace_id), f"{platform}:{agent_id}"
    name = " ".join(printable(name.replace(":", " ")).split())[:MAX_NAME_CHARS].strip()
    by_id = f"{HOSTED_NAMES[platform]} {agent_id}"
    names = [name, f"{name[:80]} ({agent_id[-8:]})", by_id] if name else [by_id]
    for free in names:
        if found := agents.filter(address=address).order_by("pk").first():
            # It was first heard of in a call that gave only its id.
            if name and found.name == by_id and not agents.filter(name=name).exists():
                found.name = name
                found.save(update_fields=["name"])
            return found
        if agents.count() >= MOST_AGENTS:
            break
        try:
            with transaction.atomic():
                return Agent.objects.create(workspace_id=workspace_id, name=free, address=address, platform=platform)
        except IntegrityError:
            continue
    return agents.filter(address=address).first()
