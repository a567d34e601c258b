"""From what a user or a platform calls an agent to its row, and from a call to the others of its agent."""

import reprlib

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q

from calls.models import Agent, Call
from calls.models.agents import MAX_ADDRESS_CHARS, MAX_NAME_CHARS, NAME_RULE
from voicelab.profiles.controls import ENGINE_NAMES
from voicelab.workspaces.models import Workspace

NAMES_LISTED = 20
MOST_AGENTS = 1000
STAFF_ONLY = "Only platform staff, signed in or on the command line, may call an address. Use a saved agent's name."


def find_agent(workspace: Workspace, text: str, *, may_give_address: bool = True) -> Agent:
    """By its name, or by an address. An address that was not saved gives an unsaved agent."""
    agents = Agent.objects.filter(workspace=workspace).select_related("line")
    if ":" not in text:
        if text.isprintable() and (found := agents.filter(name=text).first()):
            return found
        known = ", ".join(agents.values_list("name", flat=True)[:NAMES_LISTED]) or "none"
        raise ValidationError(
            f"There is no agent named {reprlib.repr(text)}. The saved ones are: {known}. "
            "An address begins with its scheme, such as ws://."
        )
    if not may_give_address:
        raise PermissionDenied(STAFF_ONLY)
    if len(text) > MAX_ADDRESS_CHARS:
        raise ValidationError(f"An agent's address may have {MAX_ADDRESS_CHARS} characters at most.")
    bare = Agent(workspace=workspace, address=text)
    bare.clean()
    if saved := agent_at(workspace, text):
        return saved
    if bare.is_phone_number:
        raise ValidationError("The Lab rings only numbers that platform staff have saved. Add it under Agents.")
    return bare


def agent_at(workspace: Workspace, address: str) -> Agent | None:
    """The one saved agent with this address."""
    found = list(Agent.objects.filter(workspace=workspace, address=address)[:NAMES_LISTED])
    if len(found) > 1:
        raise ValidationError(f"Several agents have that address. Name one: {', '.join(map(str, found))}.")
    return found[0] if found else None


def agent_named(workspace: Workspace, name: str, platform: str = "") -> Agent:
    """For a call that the agent held by itself. A new name makes an agent that has no address."""
    NAME_RULE(name := name[:MAX_NAME_CHARS].strip())
    agents = Agent.objects.filter(workspace=workspace)
    if found := agents.filter(name=name).first():
        return found
    if agents.count() >= MOST_AGENTS:
        raise ValidationError(f"The workspace has {MOST_AGENTS:,} agents. Name an agent the same on all its calls.")
    return agents.get_or_create(workspace=workspace, name=name, defaults={"platform": platform})[0]


def of_agent(agent: Agent | None, path: str = "") -> Q:
    """The calls of this agent or, with None, of the Lab's own engines. `path` leads to the call, as in "call__"."""
    if agent is None:
        return Q(**{f"{path}engine__in": list(ENGINE_NAMES)})
    if agent.pk:
        return Q(**{f"{path}agent": agent})
    return Q(**{f"{path}agent": None, f"{path}snapshot__agent_url": agent.address})


def of_agent_named(workspace: Workspace, name: str) -> Q:
    """By its key, from which PostgreSQL can tell a busy agent from a quiet one."""
    return Q(agent__in=list(Agent.objects.filter(workspace=workspace, name=name).values_list("pk", flat=True)))


def same_agent(call: Call, path: str = "") -> Q:
    """The calls that the same agent answered. Those whose agent is unknown count as one more agent's."""
    if call.agent_id:
        return Q(**{f"{path}agent": call.agent_id})
    if call.engine in ENGINE_NAMES:
        return of_agent(None, path)
    # The snapshot still names an agent that has been deleted.
    for key in ("agent", "agent_url"):
        if known := call.snapshot.get(key):
            return Q(**{f"{path}agent": None, f"{path}snapshot__{key}": known})
    return Q(**{f"{path}agent": None, f"{path}source__in": (Call.Source.IMPORT, Call.Source.EXTERNAL)})
