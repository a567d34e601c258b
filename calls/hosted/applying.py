"""Writes a draft's settings to a hosted agent, for all its callers, and undoes that. Each may raise a PlatformFault."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.cache import caches
from django.core.exceptions import ValidationError

from calls.hosted.accounts import api_of, is_hosted
from calls.hosted.models import PlatformChange
from calls.hosted.platforms.base import Changes, HostedApi, LiveAgent
from calls.hosted.platforms.faults import NoConnection, PlatformFailed, PlatformFault
from calls.models import Agent
from voicelab.profiles.controls.platforms import Platform
from voicelab.profiles.editing import Conflict
from voicelab.profiles.models import Draft
from voicelab.workspaces.access import Right, require_user_role

LONGEST_APPLY_S = 180


@dataclass(frozen=True)
class HostedPreview:
    live: LiveAgent
    changes: Changes
    # What the draft sets and the platform lacks, each with the reason.
    lacking: dict[str, str]


def preview(draft: Draft, agent: Agent) -> HostedPreview:
    with _connected(agent) as (api, live):
        return HostedPreview(live, _changes(api.platform, draft, live), dict(_lacking(api.platform, draft)))


def apply_to_agent(
    draft: Draft, agent: Agent, *, draft_revision: int, fingerprint: str, user: User | None = None
) -> PlatformChange:
    """Raises Conflict unless the draft and the agent are as they were previewed."""
    require_user_role(user, draft.workspace_id, Right.CHANGE_LIVE)
    if draft.revision != draft_revision:
        raise Conflict("The draft has changed since you looked. Nothing was applied; here is the difference now.")
    with _one_at_a_time(agent), _connected(agent) as (api, live):
        if live.fingerprint != fingerprint:
            raise Conflict(
                f"The agent has changed on {api.platform.name} since you looked. Nothing was applied; here is the "
                "difference now."
            )
        if not (changes := _changes(api.platform, draft, live)):
            raise ValidationError("The agent already has all that this draft sets.")
        return _write(api, live, changes, agent=agent, draft=draft, user=user)


def undo_change(change: PlatformChange, user: User | None = None) -> PlatformChange:
    """Puts back only what the change wrote. Raises Conflict if any of that has been given a third value since."""
    require_user_role(user, change.workspace_id, Right.CHANGE_LIVE)
    if change.agent.address != change.address:
        raise Conflict("The agent has another address now, so nothing was undone.")
    with _one_at_a_time(change.agent), _connected(change.agent) as (api, live):
        if PlatformChange.objects.filter(undoes=change, outcome=PlatformChange.Outcome.CONFIRMED).exists():
            raise Conflict("This has already been undone.")
        if not (moved := _differing(api.platform, change.before, live)):
            raise Conflict("The agent already has its earlier values.")
        if since := sorted(moved.keys() & _differing(api.platform, change.after, live).keys()):
            raise Conflict(f"{', '.join(since)} changed on {api.platform.name} after this, so nothing was undone.")
        PlatformChange.objects.filter(undoes=change).update(undoes=None)
        return _write(api, live, moved, agent=change.agent, draft=change.draft, undoes=change, user=user)


def _write(api: HostedApi, live: LiveAgent, changes: Changes, *, agent: Agent, **fields: Any) -> PlatformChange:
    before = {name: live.settings[name] for name in changes}
    change = PlatformChange.objects.create(
        workspace_id=agent.workspace_id, agent=agent, address=agent.address, before=before, after=changes, **fields
    )
    refusal = None
    try:
        api.change_agent(live, changes)
    except PlatformFault as fault:
        # It may have been carried out, wholly or in part, all the same.
        refusal = fault
    try:
        now = api.live_agent(live.id)
    except PlatformFault as fault:
        if refusal and not isinstance(refusal, NoConnection | PlatformFailed):
            change.delete()
            raise refusal from None
        change.note = f"{refusal or fault} Look at the agent on {api.platform.name} to see whether it has the change."
    else:
        if refusal and not _differing(api.platform, before, now):
            change.delete()
            raise refusal
        untouched = {name: value for name, value in live.settings.items() if name not in changes}
        wrong = _differing(api.platform, {**untouched, **changes}, now)
        change.version = now.version[:100]
        change.outcome = PlatformChange.Outcome.DIFFERS if wrong else PlatformChange.Outcome.CONFIRMED
        change.note = " ".join(f"{name} reads {str(now.settings[name])[:80]}." for name in wrong)
    change.save()
    return change


def _changes(platform: Platform, draft: Draft, live: LiveAgent) -> Changes:
    return _differing(platform, platform.own_settings(draft.settings), live)


def _differing(platform: Platform, wanted: Changes, live: LiveAgent) -> Changes:
    """A setting that is not set is at its default, or else off or empty."""

    def in_effect(values: Mapping[str, object], name: str) -> object:
        return (platform.setting(name).default if values[name] is None else values[name]) or None

    return {name: value for name, value in wanted.items() if in_effect(wanted, name) != in_effect(live.settings, name)}


def _lacking(platform: Platform, draft: Draft) -> Iterator[tuple[str, str]]:
    for key, value in draft.settings.items():
        try:
            platform.translate(key, value)
        except ValueError as reason:
            yield key, str(reason)


@contextmanager
def _connected(agent: Agent) -> Iterator[tuple[HostedApi, LiveAgent]]:
    if not is_hosted(agent.address):
        raise ValidationError("Only an agent on Vapi, Retell or ElevenLabs is changed from the Lab.")
    with api_of(agent) as api:
        yield api, api.live_agent(agent.address.partition(":")[2])


@contextmanager
def _one_at_a_time(agent: Agent) -> Iterator[None]:
    """No platform can refuse a write to an agent that has changed, so two applies must not both pass the check."""
    key = f"applying:{agent.workspace_id}:{agent.address}"
    if not caches["shared"].add(key, True, LONGEST_APPLY_S):
        raise Conflict("Somebody is changing this agent at this moment. Try again.")
    try:
        yield
    finally:
        caches["shared"].delete(key)
