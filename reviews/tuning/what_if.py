"""The replay over a workspace's stored calls, and the draft that it suggests."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse

from calls.models import Call
from reviews.models import Hearing, Review
from reviews.replay.grid import REPLAYED, WhatIf, what_if
from reviews.replay.material import MATERIAL, Material, pooled
from reviews.tuning.models import Prediction
from voicelab.profiles.brief import build_brief
from voicelab.profiles.controls import Engine
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.models import Draft, Line, Profile, Workspace
from voicelab.profiles.scopes import Scope, layer_name

MOST_CALLS = 200
MOST_PROFILES = 8
# The layers that can override the default profile, widest first.
NARROWER = tuple(Scope.DEFAULT.narrower)


class Layer(NamedTuple):
    scope: str = Scope.DEFAULT
    target: str = ""

    @property
    def name(self) -> str:
        return layer_name(self.scope, self.target)


@dataclass(frozen=True)
class Forecast:
    """A replay of the calls whose turn-taking one profile decides, so that a change to it would reach them all."""

    layer: Layer
    replayed: WhatIf


@dataclass(frozen=True)
class PastCall:
    id: UUID
    engine: str
    # The purpose, line and contact that it had, by scope.
    audience: dict[str, str]


def material_from(call_ids: Iterable[UUID]) -> Material:
    stored = Hearing.objects.filter(call__in=list(call_ids)).values_list("material", flat=True)
    return pooled(map(MATERIAL.validate_json, stored))


def predict(workspace: Workspace, line: Line | None = None) -> list[Forecast]:
    """Replays the latest calls, of one line or of all, against the live settings. The most to gain comes first."""
    if line:
        widest = Layer(Scope.LINE, line.number)
        by_layer = {widest: _by_deciding_layer(workspace, _latest_calls(workspace, line), widest)[widest]}
    else:
        by_layer = _by_deciding_layer(workspace, _latest_calls(workspace, None), Layer())
    busiest = sorted(by_layer.items(), key=lambda item: -len(item[1]))[:MOST_PROFILES] or [(Layer(), [])]
    forecasts = [Forecast(layer, _replay(workspace, layer, calls)) for layer, calls in busiest]
    return sorted(forecasts, key=lambda forecast: (not forecast.replayed.changes, -forecast.replayed.gain_s))


def _latest_calls(workspace: Workspace, line: Line | None) -> list[PastCall]:
    reviews = Review.objects.current().filter(workspace=workspace, **({"line": line} if line else {}))
    with_overlap = reviews.filter(call__hearing__isnull=False).exclude(interruptions=None)
    rows = with_overlap.values_list("call", "call__engine", "purpose", "line__number", "call__contact__number")
    return [
        PastCall(call_id, engine, {scope: target for scope, target in zip(NARROWER, targets, strict=True) if target})
        for call_id, engine, *targets in rows[:MOST_CALLS]
    ]


def _by_deciding_layer(workspace: Workspace, calls: Sequence[PastCall], widest: Layer) -> dict[Layer, list[PastCall]]:
    """Each call under its narrowest profile that overrides `widest` in a replayed setting, or else under that."""
    profiles = Profile.objects.filter(
        workspace=workspace,
        scope__in=Scope(widest.scope).narrower,
        target__in={target for call in calls for target in call.audience.values()},
        settings__has_any_keys=REPLAYED,
    )
    overriding = set(profiles.values_list("scope", "target"))
    by_layer = defaultdict(list)
    for call in calls:
        narrowest_first = (Layer(*layer) for layer in reversed(call.audience.items()) if layer in overriding)
        by_layer[next(narrowest_first, widest)].append(call)
    return by_layer


def _replay(workspace: Workspace, layer: Layer, calls: Sequence[PastCall]) -> WhatIf:
    # A profile inherits from the wider ones that its calls come through; the latest call stands for them.
    audience = {**(calls[0].audience if calls else {}), layer.scope: layer.target}
    purpose, line, contact = (
        None if scope in Scope(layer.scope).narrower else audience.get(scope) for scope in NARROWER
    )
    brief = build_brief(workspace, purpose=purpose, line=line, contact=contact, facts=())
    today = {key: setting.value for key, setting in brief.settings.items()}
    own = material_from(call.id for call in calls if call.engine == brief.engine)
    others = material_from(call.id for call in calls if call.engine != brief.engine)
    # Another engine's callers are evidence, but its speed is not.
    material = pooled([own, replace(others, paces=())])
    if brief.engine != Engine.CASCADE or not today["interruptions_enabled"]:
        # The threshold decides nothing there, so nothing is predicted of it.
        material = replace(material, sounds=())
    return what_if(material, int(today["end_silence_ms"]), int(today["interrupt_min_ms"]), workspace.targets)


@transaction.atomic
def draft_the_best(workspace: Workspace, forecast: Forecast, user: User | None) -> Draft:
    replayed = forecast.replayed
    if not replayed.changes:
        raise ValidationError(f"The replay suggests no change, from {replayed.evidence}.")
    draft = create_draft(
        workspace,
        name="Best trade-off by replay",
        scope=forecast.layer.scope,
        target=forecast.layer.target,
        settings=replayed.changes,
        user=user,
        review_ref=reverse("tuning:what_if"),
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
    same = all(snapshot.value(key) == getattr(predicted.best, key) for key in REPLAYED)
    return predicted if same else None
