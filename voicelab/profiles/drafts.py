"""Drafts: settings on trial, which touch no live call until they are applied."""

from collections.abc import Mapping
from itertools import chain, count

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.text import Truncator

from voicelab.directory.finding import ensure_target, read_target
from voicelab.profiles.briefs.brief import check_settings
from voicelab.profiles.editing import describe_change, merged
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.workspaces.access import Right, require_user_role
from voicelab.workspaces.models import Workspace


def live_profile(draft: Draft) -> Profile:
    """The profile that the draft would be applied to; unsaved and empty if there is none yet."""
    layer = {"workspace_id": draft.workspace_id, "scope": draft.scope, "target": draft.target}
    return Profile.objects.filter(**layer).first() or Profile(**layer)


def find_draft(workspace: Workspace, name_or_id: str) -> Draft:
    drafts = Draft.objects.filter(workspace=workspace)
    could_be_id = name_or_id.isdecimal() and len(name_or_id) < 19
    matches = list(drafts.filter(Q(name=name_or_id) | Q(pk=int(name_or_id) if could_be_id else None)))
    if len(matches) != 1:
        listed = ", ".join(f"{draft.pk} ({draft.name})" for draft in matches or drafts[:20]) or "none"
        raise ValidationError(f"{len(matches)} drafts match {name_or_id!r}. Choose one by its id: {listed}.")
    return matches[0]


def _fit_name(name: str) -> str:
    return Truncator(" ".join(name.replace("\x00", "").split())).chars(120)


def dated_name(workspace: Workspace, subject: str) -> str:
    """For a draft that nobody named: what it is for and when it was made, unlike any other draft's name."""
    name = f"{Truncator(_fit_name(subject)).chars(90)}, {date_format(timezone.localtime(), 'j M H:i')}"
    taken = set(Draft.objects.filter(workspace=workspace, name__startswith=name).values_list("name", flat=True))
    return next(each for each in chain([name], (f"{name} ({number})" for number in count(2))) if each not in taken)


@transaction.atomic
def create_draft(
    workspace: Workspace,
    *,
    name: str = "",
    scope: str = Layer.DEFAULT,
    target: str | None = "",
    settings: Mapping[str, object] | None = None,
    user: User | None = None,
    review_ref: str = "",
    agent: str = "",
    platform: str = "",
) -> Draft:
    """`review_ref` names the review behind the settings; a path on this site is shown as a link."""
    require_user_role(user, workspace.pk, Right.EDIT_DRAFTS)
    valid = check_settings(workspace, {} if settings is None else settings)
    draft = Draft(workspace=workspace, scope=scope, target=read_target(workspace, scope, target), created_by=user)
    ensure_target(workspace, scope, draft.target, user)
    draft.name = _fit_name(name) or dated_name(workspace, f"Draft for {agent or draft.layer_name}")
    draft.base_revision = live_profile(draft).revision
    draft.review_ref, draft.agent, draft.platform = review_ref, agent, platform
    change = describe_change(draft, valid, user, Change.Action.EDIT, draft=draft, review_ref=review_ref)
    draft.settings = valid
    draft.save()
    if valid:
        change.save()
    return draft


def lock_draft(draft: Draft) -> None:
    """Bring the draft up to date, and hold it against other writers until the transaction ends."""
    draft.refresh_from_db(from_queryset=Draft.objects.select_for_update())


def write_draft(draft: Draft, change: Change) -> Change:
    """Record a change and give its settings to the locked draft, as a new revision."""
    change.save()
    draft.settings = change.after
    draft.revision += 1
    draft.review_ref = change.review_ref or draft.review_ref
    draft.save()
    return change


@transaction.atomic
def change_draft(draft: Draft, changes: Mapping[str, object], user: User | None = None, review_ref: str = "") -> Draft:
    """Set these controls and leave the others as they are; None resets one to inherit. Updates `draft` in place."""
    require_user_role(user, draft.workspace_id, Right.EDIT_DRAFTS)
    resets = {key: None for key, value in changes.items() if value is None}
    valid = check_settings(draft.workspace, {key: value for key, value in changes.items() if key not in resets})
    lock_draft(draft)
    settings = merged(draft.settings, {**valid, **resets})
    if settings != draft.settings:
        write_draft(
            draft, describe_change(draft, settings, user, Change.Action.EDIT, draft=draft, review_ref=review_ref)
        )
    return draft


@transaction.atomic
def rename_draft(draft: Draft, name: str, user: User | None = None) -> None:
    require_user_role(user, draft.workspace_id, Right.EDIT_DRAFTS)
    lock_draft(draft)
    draft.name = _fit_name(name) or draft.name
    draft.save()


@transaction.atomic
def aim_draft(draft: Draft, scope: str, target: str | None, user: User | None = None) -> None:
    """Aim a draft at another profile. That changes what it inherits, so it is a new revision."""
    require_user_role(user, draft.workspace_id, Right.EDIT_DRAFTS)
    target = read_target(draft.workspace, scope, target)
    ensure_target(draft.workspace, scope, target, user)
    lock_draft(draft)
    if (scope, target) != (draft.scope, draft.target):
        draft.scope, draft.target = scope, target
        draft.base_revision = live_profile(draft).revision
        draft.revision += 1
        draft.save()


def is_aimed_at(draft: Draft, *, purpose: str | None, line: str | None, contact: str | None) -> bool:
    """Whether applying the draft would reach such a call. What the call leaves open, the draft implies."""
    audience: dict[str, str | None] = {Layer.PURPOSE: purpose, Layer.LINE: line, Layer.CONTACT: contact}
    return (audience.get(draft.scope) or draft.target) == draft.target


def check_aim(draft: Draft, *, purpose: str | None = None, line: str | None = None, contact: str | None = None) -> None:
    if not is_aimed_at(draft, purpose=purpose, line=line, contact=contact):
        raise ValidationError(
            f"“{draft}” is aimed at {draft.layer_name}, so a call with another {draft.scope} would not test it. "
            f"Leave the {draft.scope} empty, or aim the draft elsewhere."
        )


def mark_tested(draft_id: int, revision: int) -> None:
    """A test call of this revision has ended. Calls may end out of order, so the mark never moves back."""
    older = Q(tested_revision=None) | Q(tested_revision__lt=revision)
    Draft.objects.filter(older, pk=draft_id).update(tested_revision=revision)
