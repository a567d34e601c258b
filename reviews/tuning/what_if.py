"""The replay over a workspace's stored calls, and the draft that it suggests."""

from collections.abc import Iterable
from dataclasses import replace
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse

from calls.models import Call
from reviews.models import Hearing
from reviews.replay.grid import REPLAYED, WhatIf, what_if
from reviews.replay.material import MATERIAL, Material, pooled
from reviews.tuning.models import Prediction
from voicelab.profiles.brief import build_brief
from voicelab.profiles.controls import Engine
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.models import Draft, Line, Workspace
from voicelab.profiles.scopes import Scope

MOST_CALLS = 200


def material_from(call_ids: Iterable[UUID]) -> Material:
    stored = Hearing.objects.filter(call__in=list(call_ids)).values_list("material", flat=True)
    return pooled(map(MATERIAL.validate_json, stored))


def predict(workspace: Workspace, line: Line | None = None) -> WhatIf:
    """Replays the latest reviewed calls, of one line or of all, against the live settings."""
    calls = Call.objects.filter(workspace=workspace, hearing__isnull=False, **({"line": line} if line else {}))
    brief = build_brief(workspace, line=line)
    today = {key: setting.value for key, setting in brief.settings.items()}
    latest = list(calls.values_list("pk", "engine")[:MOST_CALLS])
    own = material_from(call_id for call_id, engine in latest if engine == brief.engine)
    others = material_from(call_id for call_id, engine in latest if engine != brief.engine)
    # Another engine's callers are evidence, but its speed is not.
    material = pooled([own, replace(others, paces=())])
    if brief.engine != Engine.CASCADE or not today["interruptions_enabled"]:
        # The threshold decides nothing there, so nothing is predicted of it.
        material = replace(material, sounds=())
    return what_if(material, int(today["end_silence_ms"]), int(today["interrupt_min_ms"]), workspace.targets)


@transaction.atomic
def draft_the_best(workspace: Workspace, line: Line | None, user: User | None) -> Draft:
    replayed = predict(workspace, line)
    if not replayed.changes:
        raise ValidationError(f"The replay suggests no change, from {replayed.evidence}.")
    draft = create_draft(
        workspace,
        name="Best trade-off by replay",
        scope=Scope.LINE if line else Scope.DEFAULT,
        target=line.number if line else "",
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
