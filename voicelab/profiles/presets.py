"""Human voice profiles: named presets of steering."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError

from voicelab.profiles.controls import NEVER_SUPPORTED, STEERING, Text, validate_settings, validate_value
from voicelab.profiles.models import Draft, HumanProfile, Profile
from voicelab.workspaces.models import Workspace

_DIRECTION = Text(10_000, multiline=True)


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


def layers_using(preset: HumanProfile) -> list[str]:
    """The names of the first few live profiles and drafts that choose it."""
    chosen = {"workspace": preset.workspace_id, "settings__human_profile": preset.name}
    return [str(layer) for model in (Profile, Draft) for layer in model.objects.filter(**chosen)[:20]]
