"""Puts a review's recommendation where it can be tried."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.urls import reverse

from calls.models import Call
from calls.record.snapshot import Snapshot
from reviews.analysis.recommendations import with_line
from reviews.report import Recommendation
from voicelab.profiles.briefs.brief import build_brief
from voicelab.profiles.controls import CONTROLS
from voicelab.profiles.controls.platforms import platform_name
from voicelab.profiles.drafts import change_draft, create_draft, lock_draft
from voicelab.profiles.layers import DRAFT, Layer
from voicelab.profiles.models import Draft


@transaction.atomic
def put_in_draft(call: Call, change: Recommendation, user: User | None = None) -> Draft:
    """Change the draft that the call tested. Without one, use a draft aimed at the layer that set the value."""
    if change.platform:
        raise ValidationError(f"{change.key} is a setting of {platform_name(change.platform)}; change it there.")
    page = reverse("reviews:call", args=[call.pk])
    draft = call.draft or _draft_for(call, change.key, page, user)
    lock_draft(draft)
    to = change.to
    if change.added_line:
        # The call's own text may be stale or unknown, so the line is added to what the draft resolves to now.
        text = build_brief(draft.workspace, draft=draft, facts=()).settings[change.key].value
        to = with_line(text, change.added_line)
    return change_draft(draft, {change.key: to}, user, page)


def _draft_for(call: Call, key: str, page: str, user: User | None) -> Draft:
    snapshot = call.read_snapshot()
    scope, target = _layer_that_set(snapshot, key)
    begun = Draft.objects.filter(workspace=call.workspace, scope=scope, target=target, review_ref=page)
    if draft := begun.exclude(applied_revision=F("revision")).first():
        return draft
    # What was set for this call alone comes along, so that the next call differs by the recommendation only.
    tried = {name: item.value for name, item in snapshot.settings.items() if item.source == DRAFT and name in CONTROLS}
    return create_draft(
        call.workspace, name=f"Fixes for {call}", scope=scope, target=target, settings=tried, user=user, review_ref=page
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
