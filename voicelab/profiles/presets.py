"""Human voice profiles: named presets of steering."""

import json
from collections.abc import Mapping

from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from voicelab.profiles.controls import NEVER_SUPPORTED, STEERING, Text, validate_settings, validate_value
from voicelab.profiles.models import HumanProfile, Workspace

_DIRECTION = Text(10_000, multiline=True)
# The admin's history needs a user. No form accepts this name, and its user cannot sign in.
COMMAND_USERNAME = "(command line)"


def preset_names(workspace: Workspace) -> list[str]:
    return list(HumanProfile.objects.filter(workspace=workspace).values_list("name", flat=True))


def read_preset(name: str, table: object) -> HumanProfile:
    """An unsaved preset, from `direction`, `wishes` and steering controls."""
    if not isinstance(table, Mapping) or not (name := str(validate_value("human_profile", name))):
        raise ValidationError("A human voice profile needs a name, and a table of its own.")
    steering = dict(table)
    try:
        direction = str(_DIRECTION.check(steering.pop("direction", "")))
    except ValueError:
        raise ValidationError(f"direction must be {_DIRECTION.describe()}.") from None
    wishes = steering.pop("wishes", [])
    if not isinstance(wishes, list) or any(wish not in list(NEVER_SUPPORTED) for wish in wishes):
        raise ValidationError(f"wishes must be a list drawn from {', '.join(NEVER_SUPPORTED)}.")
    steering_keys = [control.key for control in STEERING]
    if others := [key for key in steering if key not in steering_keys]:
        raise ValidationError(f"{others[0][:40]} is not steering. A preset may set {', '.join(steering_keys)}.")
    return HumanProfile(name=name, direction=direction, steering=validate_settings(steering), wishes=wishes)


def import_preset(workspace: Workspace, preset: HumanProfile, user: User | None) -> bool:
    """Store it over any of its name, with each value before and after in its history. False if nothing changed."""
    known = HumanProfile.objects.filter(workspace=workspace, name__iexact=preset.name).select_for_update().first()
    preset.pk, preset.workspace = known.pk if known else None, workspace
    preset.save()
    before, after = _values(known) if known else {}, _values(preset)
    differences = [
        f"{key}: {_shown(before.get(key))} → {_shown(after.get(key))}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    if differences:
        LogEntry.objects.log_actions(
            user_id=(user or _command_user()).pk,
            queryset=HumanProfile.objects.filter(pk=preset.pk),
            action_flag=CHANGE if known else ADDITION,
            change_message=f"Imported from a profile file. {'; '.join(differences)}",
        )
    return bool(differences)


def _values(preset: HumanProfile) -> dict[str, object]:
    return {"name": preset.name, "direction": preset.direction, **preset.steering, "wishes": preset.wishes}


def _shown(value: object) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)


def _command_user() -> User:
    locked = {"is_active": False, "password": make_password(None)}
    return User.objects.get_or_create(username=COMMAND_USERNAME, defaults=locked)[0]
