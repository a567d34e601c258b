"""Places test calls, keeps them in line and hangs them up."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from calls.agents.dials import dial_for
from calls.agents.finding import find_agent
from calls.agents.snapshots import agent_snapshot
from calls.models import Agent, Call, Scenario
from calls.record.records import finish_call, open_call
from calls.record.snapshotting import take_snapshot
from calls.scenarios.listening.persona import NO_CAPABLE_MODEL, persona_endpoint
from calls.scenarios.script import Script
from calls.scenarios.shipped import DEFAULT_SCENARIO, find_scenario
from calls.session.caveats import BeforeDialling, Caveats
from voicelab.directory.models import Contact, Line
from voicelab.profiles.models import Draft
from voicelab.runtime.commits import queue_task
from voicelab.workspaces.models import Workspace

# The broker may lose a message, so a call still unclaimed after this long is offered again.
OFFER_LEASE = timedelta(seconds=30)
MOST_QUEUED_CALLS = 200


def place_test_call(
    workspace: Workspace,
    *,
    scenario: Script | Scenario | str = DEFAULT_SCENARIO,
    draft: Draft | None = None,
    overrides: Mapping[str, Any] | None = None,
    purpose: str | None = None,
    line: Line | None = None,
    contact: Contact | None = None,
    agent: Agent | str | None = None,
    side_by_side: bool = False,
    user: User | None = None,
    label: str = "",
    before_dialling: BeforeDialling = lambda caveats: None,
) -> Call:
    """Write the record and queue the call. Raises ValidationError, naming the cause, before anything is stored.

    `agent` may be a name or an address. The caller must have checked that the user may give an address.
    """
    found = find_scenario(workspace, scenario) if isinstance(scenario, str) else scenario
    script = found.script() if isinstance(found, Scenario) else found
    check_playable(workspace, script)
    if waiting_calls().filter(workspace=workspace).count() >= MOST_QUEUED_CALLS:
        raise ValidationError(f"{MOST_QUEUED_CALLS} calls are already waiting. Let some finish first.")
    agent = find_agent(workspace, agent) if isinstance(agent, str) else agent
    if agent:
        if agent.scheme.is_narrowband:
            # Record only what the line carries, or a final "s" that the agent never hears would shorten its wait.
            script = script.model_copy(update={"condition": script.condition.model_copy(update={"phone_band": True})})
        # What would keep it from being dialled is said now.
        dial_for(agent)
        snapshot = agent_snapshot(agent, purpose=purpose, line=line, contact=contact, draft=draft, overrides=overrides)
    else:
        snapshot = take_snapshot(
            workspace, purpose=purpose, line=line, contact=contact, draft=draft, overrides=overrides
        )
    snapshot = snapshot.model_copy(update={"scenario": script.model_dump(mode="json")})
    before_dialling(Caveats.of(workspace.pk, snapshot, Call.Source.SCRIPTED))
    call = open_call(
        workspace,
        snapshot,
        source=Call.Source.SCRIPTED,
        status=Call.Status.QUEUED,
        lease=OFFER_LEASE,
        is_test=True,
        label=label or (f"{script.name} · {draft.name}" if draft else script.name),
        agent=agent if agent and agent.pk else None,
        side_by_side=side_by_side,
        draft=draft,
        placed_by=user,
    )
    offer(call.pk)
    return call


def check_playable(workspace: Workspace, script: Script) -> None:
    if not (script.steps or script.listens):
        raise ValidationError({"scenario": f"The scenario {script.name!r} has no steps."})
    if script.goal and not (script.answers or persona_endpoint(workspace.pk)):
        raise ValidationError({"scenario": f"{script.name}: {NO_CAPABLE_MODEL} Add one, or give it answers."})


def offer(call_id: UUID) -> None:
    queue_task("calls.tasks.dial", str(call_id))


def hang_up(call: Call) -> None:
    """End a call for an operator. One that has not been dialled never will be."""
    Call.objects.filter(pk=call.pk, status__in=Call.OPEN).update(hang_up_requested=True)
    if Call.objects.filter(pk=call.pk, status=Call.Status.QUEUED).update(status=Call.Status.RUNNING):
        finish_call(call, Call.Status.INTERRUPTED, failure="Cancelled before it was dialled.")


def place_in_line(call: Call) -> int | None:
    """1 for the next call to be dialled; None for a call that is not waiting."""
    if (call.status, call.source) != (Call.Status.QUEUED, Call.Source.SCRIPTED):
        return None
    return waiting_calls().filter(created_at__lt=call.created_at).count() + 1


def waiting_calls() -> QuerySet[Call]:
    return Call.objects.filter(status=Call.Status.QUEUED, source=Call.Source.SCRIPTED)
