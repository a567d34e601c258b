"""The replay over a workspace's stored calls, and the draft that it suggests."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse

from calls.agents.finding import of_agent
from calls.agents.snapshots import agent_snapshot, made_for, narrowest_layer
from calls.models import Agent, Call
from reviews.analysis.in_force import known_value
from reviews.models import Hearing, Review
from reviews.replay.grid import REPLAYED, WhatIf, what_if
from reviews.replay.material import MATERIAL, Material, pooled
from reviews.tuning.models import Prediction
from voicelab.directory.models import Line
from voicelab.profiles.briefs.resolution import Resolved, resolve
from voicelab.profiles.controls import EngineKind
from voicelab.profiles.drafts import create_draft, dated_name
from voicelab.profiles.layers import Layer, ProfileKey
from voicelab.profiles.models import Draft, Profile
from voicelab.workspaces.models import Workspace
from voicelab.workspaces.targets import Targets

MOST_CALLS = 200
MOST_PROFILES = 8


@dataclass(frozen=True)
class Forecast:
    """A replay of the calls whose turn-taking one profile decides, so that a change to it would reach them all."""

    layer: ProfileKey
    replayed: WhatIf
    agent: Agent | None = None


@dataclass(frozen=True)
class PastCall:
    engine: str
    material: Material
    # Those that it came through, widest first.
    layers: tuple[ProfileKey, ...]


def material_from(call_ids: Iterable[UUID]) -> Material:
    stored = Hearing.objects.filter(call__in=list(call_ids)).values_list("material", flat=True)
    return pooled(map(MATERIAL.validate_json, stored))


def predict(workspace: Workspace, line: Line | None = None, agent: Agent | None = None) -> list[Forecast]:
    """Replays the latest calls, of one line or of all, against the live settings.

    The profile with the most to gain comes first, and only it has a grid. Raises ValidationError for an outside
    agent whose window is unknown.
    """
    calls = _latest_calls(workspace, line, agent)
    if agent:
        return [_for_outside_agent(agent, line, calls)]
    chosen = _layers(line.purpose, line.number) if line else _layers()
    targets = {layer.target for layers in (chosen, *(call.layers for call in calls)) for layer in layers}
    profiles = Profile.objects.filter(workspace=workspace, scope__in=Layer.values, target__in=targets)
    live = {ProfileKey(profile.scope, profile.target): profile.settings for profile in profiles}
    groups = _by_deciding_layer(calls, chosen[-1], live)
    if line or not groups:
        groups = {chosen[-1]: groups.get(chosen[-1], [])}

    def forecast(layer: ProfileKey, *, with_grid: bool = False) -> Forecast:
        # A profile inherits from the wider ones that its calls come through; the latest call stands for them.
        layers = chosen if layer == chosen[-1] else groups[layer][0].layers
        settings = resolve({each.scope: live.get(each, {}) for each in layers[: layers.index(layer) + 1]})
        return Forecast(layer, _replay(groups[layer], settings, workspace.targets, with_grid=with_grid))

    ranked = sorted(
        map(forecast, groups), key=lambda f: (not f.replayed.changes, -f.replayed.gain_s, -f.replayed.calls)
    )
    return [forecast(ranked[0].layer, with_grid=True), *ranked[1:MOST_PROFILES]]


def _for_outside_agent(agent: Agent, line: Line | None, calls: Sequence[PastCall]) -> Forecast:
    """Against what its layers set or else what it last reported, and never against the Lab's own defaults."""
    instead = "so nothing is predicted. Compare two of its addresses or two of its versions instead."
    if not agent.takes_settings:
        raise ValidationError(f"The agent “{agent}” takes no settings, {instead}")
    today = dict(next((call.material.usual for call in calls if call.material.usual), ()))
    if calls and "end_silence_ms" not in today:
        raise ValidationError(
            f"The agent “{agent}” has not reported the length of its silence window on a call with no draft, {instead}"
        )
    live = agent_snapshot(agent, line=line).model_copy(update={"agent_url": None})
    today |= {key: value for key in today if (value := known_value(live, key)) is not None}
    material = pooled(call.material for call in calls)
    if "interrupt_min_ms" not in today:
        material = replace(material, sounds=())
    silence_ms, threshold_ms = (today.get(key, 0) for key in REPLAYED)
    replayed = what_if(material, silence_ms, threshold_ms, live.targets, is_cascade=False)
    return Forecast(narrowest_layer(line, agent), replayed, agent)


def _layers(purpose: str = "", line: str | None = None, contact: str | None = None) -> tuple[ProfileKey, ...]:
    narrower = {Layer.PURPOSE: purpose, Layer.LINE: line, Layer.CONTACT: contact}
    return (
        ProfileKey(Layer.WORKSPACE),
        ProfileKey(),
        *(ProfileKey(scope, target) for scope, target in narrower.items() if target),
    )


def _latest_calls(workspace: Workspace, line: Line | None, agent: Agent | None) -> list[PastCall]:
    reviews = Review.objects.current().filter(workspace=workspace, **({"line": line} if line else {}))
    with_overlap = reviews.filter(of_agent(agent, "call__"), call__hearing__isnull=False).exclude(interruptions=None)
    columns = ("call__engine", "call__hearing__material", "purpose", "line__number", "call__contact__number")
    return [
        PastCall(engine, MATERIAL.validate_json(material), _layers(*audience))
        for engine, material, *audience in with_overlap.values_list(*columns)[:MOST_CALLS]
    ]


def _by_deciding_layer(
    calls: Sequence[PastCall], widest: ProfileKey, live: Mapping[ProfileKey, Mapping[str, object]]
) -> dict[ProfileKey, list[PastCall]]:
    """Each call under its narrowest profile that overrides `widest` in a replayed setting, or else under that."""
    narrower = Layer(widest.scope).narrower
    overriding = {layer for layer, settings in live.items() if layer.scope in narrower and settings.keys() & REPLAYED}
    groups = defaultdict(list)
    for call in calls:
        groups[next((layer for layer in reversed(call.layers) if layer in overriding), widest)].append(call)
    return groups


def _replay(
    calls: Sequence[PastCall], settings: Mapping[str, Resolved], targets: Targets, *, with_grid: bool
) -> WhatIf:
    today = {key: setting.value for key, setting in settings.items()}
    own = pooled(call.material for call in calls if call.engine == today["engine"])
    others = pooled(call.material for call in calls if call.engine != today["engine"])
    # Another engine's callers are evidence, but its speed is not.
    material = pooled([own, replace(others, paces=())])
    if today["engine"] != EngineKind.CASCADE or not today["interruptions_enabled"]:
        # The threshold decides nothing there, so nothing is predicted of it.
        material = replace(material, sounds=())
    return what_if(material, int(today["end_silence_ms"]), int(today["interrupt_min_ms"]), targets, with_grid=with_grid)


@transaction.atomic
def draft_the_best(workspace: Workspace, forecast: Forecast, user: User | None) -> Draft:
    replayed = forecast.replayed
    if not replayed.changes:
        raise ValidationError(f"The replay suggests no change, from {replayed.evidence}.")
    draft = create_draft(
        workspace,
        name=dated_name(workspace, f"Best trade-off for {forecast.agent or forecast.layer.name}"),
        scope=forecast.layer.scope,
        target=forecast.layer.target,
        settings=replayed.changes,
        user=user,
        review_ref=reverse("tuning:what_if"),
        **made_for(forecast.agent),
    )
    stored = replayed.model_copy(update={"grid": ()}).model_dump(mode="json")
    Prediction.objects.create(workspace=workspace, draft=draft, what_if=stored)
    return draft


def prediction_for(call: Call) -> WhatIf | None:
    """What was predicted of this call, if it ran under the very settings that the prediction was about."""
    stored = Prediction.objects.filter(draft=call.draft_id).first() if call.draft_id else None
    if stored is None:
        return None
    predicted, snapshot = WhatIf.model_validate(stored.what_if), call.read_snapshot()
    if snapshot.agent_url:
        is_as_made = snapshot.draft and snapshot.draft.is_exact and snapshot.draft.settings == predicted.changes
        same = bool(is_as_made) and stored.draft.agent == (snapshot.agent or snapshot.agent_url)
    else:
        same = not stored.draft.agent and all(snapshot.value(key) == getattr(predicted.best, key) for key in REPLAYED)
    return predicted if same else None
