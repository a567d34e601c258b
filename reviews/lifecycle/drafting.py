"""Puts a review's recommendation where it can be tried."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.urls import reverse

from calls.agents.snapshots import narrowest_layer, takes_no_settings
from calls.models import Agent, Call
from calls.record.snapshot import Snapshot
from reviews.analysis.recommendations import with_line
from reviews.report import Recommendation
from voicelab.profiles.briefs.brief import build_brief
from voicelab.profiles.controls import ALL_CONTROLS
from voicelab.profiles.controls.platforms import platform_name
from voicelab.profiles.drafts import change_draft, create_draft, dated_name, lock_draft
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Draft
from voicelab.profiles.sources import BUILTIN, DRAFT


def _agent_of(call: Call) -> Agent | None:
    address = call.snapshot.get("agent_url")
    return call.agent or (Agent(workspace=call.workspace, address=address) if address else None)


def takes_drafts(call: Call) -> bool | None:
    """Whether the outside agent that answered takes settings. None if it was no known outside agent."""
    try:
        return agent.takes_settings if (agent := _agent_of(call)) else None
    except ValidationError:
        return False


@transaction.atomic
def put_in_draft(call: Call, change: Recommendation, user: User | None = None) -> Draft:
    """Change the draft that the call tested. Without one, use a draft aimed at the layer that set the value."""
    agent = _agent_of(call)
    if agent and not agent.takes_settings:
        raise takes_no_settings(agent)
    if change.platform and not agent:
        raise ValidationError(f"{change.key} is a setting of {platform_name(change.platform)}; change it there.")
    page = reverse("reviews:call", args=[call.pk])
    draft = call.draft or _draft_for(call, agent, change, page, user)
    lock_draft(draft)
    key, to = change.key, change.to
    if change.added_line:
        # The call's own text may be stale or unknown, so the line is added to what the draft resolves to now.
        key, text = "instructions", build_brief(draft.workspace, draft=draft, facts=()).settings["instructions"]
        present = change.present if agent and text.source == BUILTIN else text.value
        if present is None:
            raise ValidationError("The Lab has not seen this agent's prompt, and would replace it. Add the line there.")
        to = with_line(present, change.added_line)
    return change_draft(draft, {key: to}, user, page)


def _draft_for(call: Call, agent: Agent | None, change: Recommendation, page: str, user: User | None) -> Draft:
    snapshot = call.read_snapshot()
    scope, target = _layer_that_set(snapshot, change.key)
    if agent and scope in (Layer.WORKSPACE, Layer.DEFAULT, Layer.PURPOSE):
        # Other agents may take the wider layers too.
        own = narrowest_layer(call.line, agent)
        scope, target = own if own.scope in Layer(scope).narrower else (scope, target)
    begun = Draft.objects.filter(workspace=call.workspace, scope=scope, target=target, review_ref=page)
    if draft := begun.exclude(applied_revision=F("revision")).first():
        return draft
    # What was set for this call alone comes along, so that the next call differs by the recommendation only.
    tried = {
        name: item.value for name, item in snapshot.settings.items() if item.source == DRAFT and name in ALL_CONTROLS
    }
    return create_draft(
        call.workspace,
        name=dated_name(call.workspace, f"Fixes for {call}"),
        scope=scope,
        target=target,
        settings=tried,
        user=user,
        review_ref=page,
        agent=agent.reference if agent else "",
        platform=change.platform or snapshot.platform or "",
    )


def _layer_that_set(snapshot: Snapshot, key: str) -> tuple[str, str]:
    source = snapshot.settings[key].source if key in snapshot.settings else ""
    targets: dict[str, str | None] = {
        Layer.PURPOSE: snapshot.purpose,
        Layer.LINE: snapshot.line,
        Layer.CONTACT: snapshot.contact,
    }
    if target := targets.get(source):
        return source, target
    return Layer.WORKSPACE if source == Layer.WORKSPACE else Layer.DEFAULT, ""
