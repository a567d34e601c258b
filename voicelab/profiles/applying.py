"""Applying a draft to its live profile, and undoing any change."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from voicelab.directory.finding import ensure_target
from voicelab.directory.models import Line
from voicelab.profiles.briefs.advice import Advice
from voicelab.profiles.briefs.brief import build_brief
from voicelab.profiles.drafts import live_profile, lock_draft, write_draft
from voicelab.profiles.editing import (
    Conflict,
    Difference,
    describe_change,
    differences,
    lock_profile,
    merged,
    require_not_undone,
    reverted,
    write_profile,
)
from voicelab.profiles.layers import Layer, ProfileKey, Purpose
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.profiles.readiness import live_warnings
from voicelab.profiles.row_changes import undo_row_change
from voicelab.workspaces.access import Right, Role, require_user_role

SHADOWS_LISTED = 20


@dataclass(frozen=True)
class ApplyPreview:
    draft_revision: int
    profile: Profile
    differences: list[Difference]
    # Narrower profiles that hold one of the draft's keys, and so would keep their own value. The first few are listed.
    shadow_count: int
    shadows: list[Profile]
    tested: bool
    # What happened to the live profile since the draft was begun.
    changes_since: QuerySet[Change]
    warnings: list[Advice]


def preview_apply(draft: Draft) -> ApplyPreview:
    profile = live_profile(draft)
    history = Change.objects.filter(workspace=draft.workspace_id, is_live=True, scope=draft.scope, target=draft.target)
    shadows = _shadows(draft)
    settings = merged(profile.settings, draft.settings)
    # The profiles that would have an unsupported control are known better than a test call's brief knows them.
    on_wording = [
        advice for advice in build_brief(draft.workspace, draft=draft).warnings if advice.code != "unsupported"
    ]
    return ApplyPreview(
        draft_revision=draft.revision,
        profile=profile,
        differences=differences(profile.settings, settings),
        shadow_count=shadows.count(),
        shadows=list(shadows[:SHADOWS_LISTED]),
        tested=draft.is_tested,
        changes_since=history.filter(kind=Change.Kind.SETTINGS, pk__gt=draft.base_revision),
        warnings=[*live_warnings(draft.workspace_id, {ProfileKey(draft.scope, draft.target): settings}), *on_wording],
    )


def _shadows(draft: Draft) -> QuerySet[Profile]:
    if not draft.settings:
        return Profile.objects.none()
    shadows = Profile.objects.filter(
        workspace=draft.workspace_id, scope__in=Layer(draft.scope).narrower, settings__has_any_keys=list(draft.settings)
    )
    if draft.scope == Layer.PURPOSE:
        elsewhere = Line.objects.filter(workspace=draft.workspace_id, purpose__in=set(Purpose.values) - {draft.target})
        shadows = shadows.exclude(scope=Layer.LINE, target__in=elsewhere.values("number"))
    # By luck of the alphabet, descending puts the wider scopes first: purpose, line, then contact.
    # Both columns descend so that the unique index gives the order.
    return shadows.order_by("-scope", "-target")


@transaction.atomic
def apply_draft(
    draft: Draft,
    user: User | None,
    *,
    draft_revision: int | None = None,
    profile_revision: int | None = None,
    review_ref: str = "",
) -> Change:
    """Merge the draft into its live profile, or raise Conflict if either is no longer what the user saw.

    Pass the revisions that a preview showed. They default to those of `draft` as it was loaded and begun.
    """
    require_user_role(user, draft.workspace_id, Right.CHANGE_LIVE)
    expected_draft = draft.revision if draft_revision is None else draft_revision
    lock_draft(draft)
    if draft.revision != expected_draft:
        raise Conflict("The draft was edited meanwhile, so nothing was applied. Check the difference again.")
    profile = lock_profile(draft.workspace_id, draft.scope, draft.target)
    if profile.revision != (draft.base_revision if profile_revision is None else profile_revision):
        raise Conflict("The live profile changed meanwhile, so nothing was applied. Check the difference again.")
    settings = merged(profile.settings, draft.settings)
    if settings == profile.settings:
        raise ValidationError("There is nothing to apply: the live profile already has this draft's settings.")

    why = review_ref or draft.review_ref
    change = write_profile(
        profile, describe_change(profile, settings, user, Change.Action.APPLY, draft=draft, review_ref=why)
    )
    draft.base_revision, draft.applied_revision = profile.revision, draft.revision
    draft.save()
    return change


def role_to_undo(change: Change) -> Role:
    if change.kind != Change.Kind.SETTINGS:
        return Right.EDIT_DIRECTORY
    return Right.CHANGE_LIVE if change.is_live else Right.EDIT_DRAFTS


@transaction.atomic
def undo(change: Change, user: User | None) -> Change:
    """Put back the controls that a change touched and no others. Conflict if one of them has changed again."""
    require_user_role(user, change.workspace_id, role_to_undo(change))
    if change.kind != Change.Kind.SETTINGS:
        return undo_row_change(change, user)
    layer: Profile | Draft
    if change.is_live:
        if change.draft:
            # The same order of locks as an apply takes.
            lock_draft(change.draft)
        ensure_target(change.workspace, change.scope, change.target, user)
        layer = lock_profile(change.workspace_id, change.scope, change.target)
    elif change.draft:
        lock_draft(layer := change.draft)
    else:
        raise ValidationError("The draft that this change was made to has been deleted.")
    require_not_undone(change)

    settings = reverted(layer.settings, change.before, change.after)
    reversal = describe_change(layer, settings, user, Change.Action.UNDO, draft=change.draft, undoes=change)
    if isinstance(layer, Draft):
        return write_draft(layer, reversal)
    if change.action == Change.Action.APPLY:
        Draft.objects.filter(changes=change).update(applied_revision=None)
    return write_profile(layer, reversal)
