"""Audited, undoable changes to lines, human voice profiles and regional languages."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from voicelab.directory.models import Line, RegionalLanguage
from voicelab.profiles.controls import STEERING
from voicelab.profiles.drafts import live_profile
from voicelab.profiles.editing import (
    Conflict,
    describe_change,
    lock_profile,
    require_not_undone,
    reverted,
    write_profile,
)
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Change, Draft, HumanProfile, Profile
from voicelab.profiles.presets import layers_using

Row = Line | HumanProfile | RegionalLanguage
# A row's fields that are not empty, with a preset's steering among them. None at all means that there is no row.
Fields = dict[str, Any]

MODELS: dict[str, type[Row]] = {
    Change.Kind.LINE: Line,
    Change.Kind.PRESET: HumanProfile,
    Change.Kind.PLACE: RegionalLanguage,
}
_KINDS = {model: kind for kind, model in MODELS.items()}
# A deleted row comes back under a new id, so a change finds its row by these.
_KEYS: dict[type[Row], tuple[str, ...]] = {
    Line: ("number",),
    HumanProfile: ("name",),
    RegionalLanguage: ("place", "state"),
}
# Beside a deleted line's fields: the name and settings of each draft that went with it.
DRAFTS = "drafts"


def _columns(row: Row) -> list[Any]:
    return [field for field in row._meta.fields if field.name not in ("id", "workspace", "steering")]


def _fields_of(row: Row | None) -> Fields:
    if row is None:
        return {}
    fields = {field.name: getattr(row, field.name) for field in _columns(row)} | getattr(row, "steering", {})
    return {name: value for name, value in fields.items() if value}


def _fill(row: Row, fields: Fields) -> None:
    for field in _columns(row):
        setattr(row, field.name, fields.get(field.name, field.get_default()))
    if isinstance(row, HumanProfile):
        row.steering = {control.key: fields[control.key] for control in STEERING if control.key in fields}


def _describe(row: Row, before: Fields, after: Fields, user: User | None, action: Change.Action) -> Change:
    scope, target = (Layer.LINE, row.number) if isinstance(row, Line) else (Layer.WORKSPACE, "")
    change = describe_change(Profile(workspace_id=row.workspace_id, scope=scope, target=target), {}, user, action)
    change.kind, change.row_before, change.row_after = _KINDS[type(row)], before, after
    return change


@transaction.atomic
def save_row(row: Row, user: User | None, action: Change.Action | None = None) -> Change | None:
    """None if nothing changed."""
    before, after = _fields_of(type(row).objects.select_for_update().filter(pk=row.pk).first()), _fields_of(row)
    if before == after:
        return None
    row.save()
    change = _describe(row, before, after, user, action or (Change.Action.EDIT if before else Change.Action.ADD))
    change.save()
    return change


@transaction.atomic
def delete_row(row: Row, user: User | None, undoes: Change | None = None) -> Change:
    """One change holds the row and, for a line, its settings and drafts, so that one undo brings them all back."""
    change = _describe(row, _fields_of(row), {}, user, Change.Action.UNDO if undoes else Change.Action.DELETE)
    change.undoes = undoes
    if isinstance(row, Line):
        if drafts := list(Draft.objects.filter(**_layer_of(change)).values("name", "settings")):
            change.row_before[DRAFTS] = drafts
        change.before = lock_profile(**_layer_of(change)).settings
    change.save()
    row.delete()
    return change


def _layer_of(change: Change) -> dict[str, Any]:
    return {"workspace_id": change.workspace_id, "scope": change.scope, "target": change.target}


def undo_row_change(change: Change, user: User | None) -> Change:
    """Part of `applying.undo`, which checks the user's right and holds the transaction."""
    Change.objects.select_for_update().get(pk=change.pk)
    require_not_undone(change)
    model = MODELS[change.kind]
    key = {name: (change.row_after or change.row_before).get(name, "") for name in _KEYS[model]}
    row = model.objects.select_for_update().filter(workspace=change.workspace_id, **key).first()
    if row is None and change.row_after:
        raise Conflict(f"{change.subject} was renamed or deleted since. Undo the later change first.")
    if row and not change.row_before:
        _require_untouched(row, change)
        return delete_row(row, user, undoes=change)

    now, wanted = _fields_of(row), {name: value for name, value in change.row_before.items() if name != DRAFTS}
    # Naming a deleted line may have made it again, with nothing but its number.
    held = now if change.row_after else {name: value for name, value in now.items() if name not in key}
    row = row or model(workspace_id=change.workspace_id)
    _fill(row, reverted(held, wanted, change.row_after))
    row.validate_constraints()
    row.save()
    reversal = _describe(row, now, _fields_of(row), user, Change.Action.UNDO)
    reversal.undoes = change
    if change.before:
        profile = lock_profile(**_layer_of(change))
        reversal.before, reversal.after = profile.settings, reverted(profile.settings, change.before, change.after)
        write_profile(profile, reversal)
    else:
        reversal.save()
    for kept in change.row_before.get(DRAFTS, ()):
        draft = Draft(**_layer_of(change), **kept, created_by=user)
        draft.base_revision = live_profile(draft).revision
        draft.save()
    return reversal


def _require_untouched(row: Row, change: Change) -> None:
    """Undoing an addition deletes the row, which must take nothing newer with it."""
    if _fields_of(row) != change.row_after:
        raise Conflict(f"{change.subject} changed again since. Undo the later change first.")
    if isinstance(row, HumanProfile) and (users := layers_using(row)):
        raise Conflict(f"{change.subject} is in use by {', '.join(users)}.")
    if isinstance(row, Line) and (
        Draft.objects.filter(**_layer_of(change)).exists() or lock_profile(**_layer_of(change)).settings != change.after
    ):
        raise Conflict(f"{change.subject} has settings or drafts now. Delete it from its page, which lists them.")
