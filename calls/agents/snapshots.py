"""What a call sends an outside agent: only what a layer sets and the agent takes, never the Lab's own defaults."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError

from calls.models import Agent
from calls.record.snapshot import Setting, Snapshot
from calls.record.snapshotting import whom_and_what
from voicelab.directory.models import Contact, Line
from voicelab.profiles.briefs.brief import build_brief
from voicelab.profiles.briefs.resolution import Layers, widest_first
from voicelab.profiles.controls import CONTROLS
from voicelab.profiles.controls.platforms import PLATFORMS, Platform
from voicelab.profiles.layers import Layer, ProfileKey
from voicelab.profiles.models import Draft
from voicelab.profiles.sources import DRAFT

SAME_AS_CONTROL = {
    setting.name: setting.snapshot_key
    for each in PLATFORMS.values()
    for setting in each.parameters
    if setting.same_as_control
}


def agent_snapshot(
    agent: Agent,
    *,
    purpose: str | None = None,
    line: Line | None = None,
    contact: Contact | None = None,
    draft: Draft | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Snapshot:
    """The line and the purpose are the agent's own, unless they are given or the draft is aimed at others."""
    if not agent.takes_settings and (draft or overrides):
        raise takes_no_settings(agent)
    aim = draft.scope if draft else None
    brief = build_brief(
        agent.workspace,
        purpose=purpose or (None if aim == Layer.PURPOSE else agent.purpose),
        line=line or (None if aim == Layer.LINE else agent.line),
        contact=contact,
        draft=draft,
        overrides=overrides,
        facts=(),
    )
    settings, unsupported = settings_for(PLATFORMS.get(agent.platform), brief.layers if agent.takes_settings else {})
    return Snapshot(
        engine="outside",
        agent=agent.name or None,
        agent_url=agent.address or None,
        agent_version=agent.version or None,
        platform=agent.platform or None,
        settings=settings,
        unsupported=unsupported,
        targets=agent.workspace.targets,
        **whom_and_what(brief, draft, is_overridden=bool(overrides)),
    )


def takes_no_settings(agent: Agent) -> ValidationError:
    return ValidationError(
        f"Nothing but audio reaches an agent at a {agent.address.partition(':')[0]}: address, so the Lab cannot change "
        "its settings. Change them in the agent, and compare two addresses or two versions."
    )


def narrowest_layer(line: Line | None, agent: Agent | None) -> ProfileKey:
    """Where a change reaches these calls, and as few others as may be."""
    if line := line or (agent.line if agent else None):
        return ProfileKey(Layer.LINE, line.number)
    return ProfileKey(Layer.PURPOSE, agent.purpose) if agent and agent.purpose else ProfileKey()


def made_for(agent: Agent | None) -> dict[str, Any]:
    """The arguments of `create_draft` that say whom a draft is for."""
    return {"agent": agent.reference, "platform": agent.platform} if agent else {}


def settings_for(platform: Platform | None, layers: Layers) -> tuple[dict[str, Setting], dict[str, str]]:
    """What the agent is sent, under the keys that a review reads; and what it lacks, each with the reason."""
    sent: dict[str, Setting] = {}
    lacking: dict[str, str] = {}
    for source, held in widest_first(layers):
        # Within one layer, a platform's own name wins over the control that stands for it.
        for key, value in sorted(held.items(), key=lambda entry: entry[0] not in CONTROLS):
            try:
                taken = _taken(platform, key, value)
            except ValueError as reason:
                # A live profile also serves other agents, and the Lab's own engines.
                if source == DRAFT or (key in CONTROLS and key != "engine"):
                    lacking[key] = str(reason)
            else:
                lacking.pop(key, None)
                if platform is None and key in SAME_AS_CONTROL:
                    sent.pop(SAME_AS_CONTROL[key], None)
                sent |= {name: Setting(value=item, source=source) for name, item in taken.items()}
    return sent, lacking


def _taken(platform: Platform | None, key: str, value: Any) -> dict[str, Any]:
    if key == "engine":
        raise ValueError("It chooses among the Lab's own engines.")
    if platform is None or key == "instructions":
        return {key: value}
    return dict(setting.as_kept(own) for setting, own in platform.translate(key, value).items())
