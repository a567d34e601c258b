"""Changing live profiles. Every write goes through `write_profiles`, so every change is audited."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from voicelab.profiles.access import Role, require_user_role
from voicelab.profiles.brief import check_settings
from voicelab.profiles.controls import Value
from voicelab.profiles.directory import ensure_target
from voicelab.profiles.models import Change, Draft, Profile, Workspace


class Conflict(ValidationError):
    """Somebody else changed it first. Nothing was written."""


@dataclass(frozen=True)
class Difference:
    """One control before and after. None means that the layer does not hold the key, and so inherits."""

    key: str
    before: Value | None
    after: Value | None


def differences(before: Mapping[str, Value], after: Mapping[str, Value]) -> list[Difference]:
    keys = sorted({*before, *after})
    return [Difference(key, before.get(key), after.get(key)) for key in keys if before.get(key) != after.get(key)]


def merged(settings: Mapping[str, Value], changes: Mapping[str, Value | None]) -> dict[str, Value]:
    """The settings with these changes, where None removes a key."""
    return {key: value for key, value in {**settings, **changes}.items() if value is not None}


def lock_profile(workspace_id: int, scope: str, target: str) -> Profile:
    """The profile, made if need be, held against other writers until the transaction ends."""
    return Profile.objects.select_for_update().get_or_create(workspace_id=workspace_id, scope=scope, target=target)[0]


def describe_change(
    layer: Profile | Draft,
    settings: Mapping[str, Value],
    user: User | None,
    action: Change.Action,
    **why: Draft | Change | str | None,
) -> Change:
    """The unsaved audit row for giving a layer these settings. `why` may name a draft, review_ref or undoes."""
    return Change(
        workspace_id=layer.workspace_id,
        scope=layer.scope,
        target=layer.target,
        is_live=isinstance(layer, Profile),
        action=action,
        before=layer.settings,
        after=dict(settings),
        user=user,
        username=user.get_username() if user else "",
        **why,
    )


def write_profiles(edits: Sequence[tuple[Profile, Change]]) -> None:
    """Record each change and give its settings to its locked profile."""
    Change.objects.bulk_create([change for _, change in edits], batch_size=2000)
    for profile, change in edits:
        profile.settings, profile.revision = change.after, change.pk
    # An upsert, because bulk_update's CASE expressions take minutes over a large import.
    Profile.objects.bulk_create(
        [profile for profile, _ in edits],
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["settings", "revision", "updated_at"],
    )


def write_profile(profile: Profile, change: Change) -> Change:
    write_profiles([(profile, change)])
    return change


@transaction.atomic
def put_profile(
    workspace: Workspace, scope: str, target: str | None, settings: object, user: User | None = None
) -> Profile:
    """Replace the profile for a target. Putting what is already there records no change."""
    require_user_role(user, workspace.pk, Role.ADMINISTRATOR)
    valid = check_settings(workspace, settings)
    profile = lock_profile(workspace.pk, scope, ensure_target(workspace, scope, target))
    if valid != profile.settings:
        write_profile(profile, describe_change(profile, valid, user, Change.Action.EDIT))
    return profile


@transaction.atomic
def reset_setting(profile: Profile, key: str, user: User | None) -> None:
    """Make a live profile inherit one control again."""
    require_user_role(user, profile.workspace_id, Role.ADMINISTRATOR)
    profile = lock_profile(profile.workspace_id, profile.scope, profile.target)
    if key in profile.settings:
        write_profile(
            profile, describe_change(profile, merged(profile.settings, {key: None}), user, Change.Action.EDIT)
        )
