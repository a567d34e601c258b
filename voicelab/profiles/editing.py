"""Changing live profiles. Every write goes through `write_profile` or `write_imported`, which audit it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from voicelab.directory.finding import ensure_target, read_target
from voicelab.profiles.briefs.brief import check_settings
from voicelab.profiles.controls import Value
from voicelab.profiles.layers import ProfileKey
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.storage.bulk import insert_rows
from voicelab.workspaces.access import Right, require_user_role
from voicelab.workspaces.models import Workspace

Settings = Mapping[str, Value]


class Conflict(ValidationError):
    """Somebody else changed it first. Nothing was written."""


@dataclass(frozen=True)
class Difference:
    """One control before and after. None means that the layer does not hold the key, and so inherits."""

    key: str
    before: Value | None
    after: Value | None


def differences(before: Settings, after: Settings) -> list[Difference]:
    keys = sorted({*before, *after})
    return [Difference(key, before.get(key), after.get(key)) for key in keys if before.get(key) != after.get(key)]


def merged(settings: Settings, changes: Mapping[str, Value | None]) -> dict[str, Value]:
    """The settings with these changes, where None removes a key."""
    return {key: value for key, value in {**settings, **changes}.items() if value is not None}


def reverted(now: Settings, before: Settings, after: Settings) -> dict[str, Value]:
    """`now` with one change put back, and no other. Conflict if something that it touched has changed again."""
    touched = differences(before, after)
    if moved := [entry.key for entry in touched if now.get(entry.key) != entry.after]:
        raise Conflict(f"{', '.join(moved)} changed again since. Undo the later change first.")
    return merged(now, {entry.key: entry.before for entry in touched})


def require_not_undone(change: Change) -> None:
    if Change.objects.filter(undoes=change).exists():
        raise Conflict("This change has already been undone.")


def lock_profile(workspace_id: int, scope: str, target: str) -> Profile:
    """The profile, made if need be, held against other writers until the transaction ends."""
    return Profile.objects.select_for_update().get_or_create(workspace_id=workspace_id, scope=scope, target=target)[0]


def describe_change(
    layer: Profile | Draft,
    settings: Settings,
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


def write_profile(profile: Profile, change: Change) -> Change:
    """Record the change and give its settings to its locked profile."""
    change.save()
    profile.settings, profile.revision = change.after, change.pk
    profile.save()
    return change


def write_imported(
    workspace: Workspace, edits: Mapping[ProfileKey, tuple[Settings, Settings]], user: User | None
) -> None:
    """`write_profile` for any number of locked profiles, given each one's settings before and after."""
    rows = [(*layer, json.dumps(before), json.dumps(after)) for layer, (before, after) in edits.items()]
    last_change = Change.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    template = describe_change(Profile(workspace=workspace), {}, user, Change.Action.IMPORT)
    insert_rows(template, ["scope", "target", "before", "after"], rows)
    written = Change.objects.filter(workspace=workspace, is_live=True, kind=template.kind, pk__gt=last_change)
    written = written.order_by("pk")
    revisions = {(scope, target): pk for scope, target, pk in written.values_list("scope", "target", "pk")}
    insert_rows(
        Profile(workspace=workspace),
        ["scope", "target", "settings", "revision"],
        ((scope, target, after, revisions[scope, target]) for scope, target, _, after in rows),
        unique=["workspace", "scope", "target"],
        update=["settings", "revision", "updated_at"],
    )


@transaction.atomic
def put_profile(
    workspace: Workspace, scope: str, target: str | None, settings: object, user: User | None = None
) -> Profile:
    """Replace the profile for a target. Putting what is already there records no change."""
    require_user_role(user, workspace.pk, Right.CHANGE_LIVE)
    valid = check_settings(workspace, settings)
    target = read_target(workspace, scope, target)
    ensure_target(workspace, scope, target, user)
    profile = lock_profile(workspace.pk, scope, target)
    if valid != profile.settings:
        write_profile(profile, describe_change(profile, valid, user, Change.Action.EDIT))
    return profile


@transaction.atomic
def reset_setting(profile: Profile, key: str, user: User | None) -> None:
    """Make a live profile inherit one control again."""
    require_user_role(user, profile.workspace_id, Right.CHANGE_LIVE)
    profile = lock_profile(profile.workspace_id, profile.scope, profile.target)
    if key in profile.settings:
        write_profile(
            profile, describe_change(profile, merged(profile.settings, {key: None}), user, Change.Action.EDIT)
        )
