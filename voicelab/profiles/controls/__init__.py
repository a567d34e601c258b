"""Every control, declared once. Forms, validation, the API and the manual all derive from `CONTROLS`."""

import difflib
import reprlib
from collections.abc import Iterable, Mapping

from django.core.exceptions import ValidationError

from voicelab.profiles.controls.control import (
    ENGINE_NAMES,
    KIND_MEANINGS,
    Control,
    EngineKind,
    Group,
    Kind,
    Support,
    everywhere,
    unsupported,
)
from voicelab.profiles.controls.parameters import NEVER_SUPPORTED, PARAMETERS
from voicelab.profiles.controls.platforms import PLATFORMS, Platform, PlatformSetting
from voicelab.profiles.controls.values import Between, Flag, OneOf, Text, Value
from voicelab.profiles.controls.wording import BEHAVIOUR_TEXTS, BUDGETS, HUMAN_PROFILE, STEERING, budget_key

__all__ = [
    "ALL_CONTROLS",
    "BEHAVIOUR_TEXTS",
    "CONTROLS",
    "ENGINE_NAMES",
    "KIND_MEANINGS",
    "NEVER_SUPPORTED",
    "STEERING",
    "Between",
    "Control",
    "EngineKind",
    "Flag",
    "Group",
    "Kind",
    "OneOf",
    "Support",
    "Text",
    "Value",
    "budget_key",
    "display_value",
    "label_of",
    "parse_assignments",
    "read_value",
    "validate_settings",
    "validate_value",
]

CONTROLS: dict[str, Control] = {
    control.key: control for control in (HUMAN_PROFILE, *PARAMETERS, *BEHAVIOUR_TEXTS, *STEERING, *BUDGETS)
}


def _as_control(platform: Platform, setting: PlatformSetting) -> Control:
    nearest = CONTROLS.get(setting.control or "")
    about = f"{platform.name}'s setting" + (f" for “{nearest.label}”." if nearest else ".")
    return Control(
        key=setting.name,
        label=setting.name,
        group=nearest.group if nearest else Group.TURNS,
        default="" if setting.default is None else setting.default,
        allowed=setting.allowed,
        help=f"{about} {setting.note}".strip(),
        support=everywhere(unsupported(f"It is a setting of {platform.name}.")),
    )


# A layer may also hold a platform's own settings, which only that platform's agents are sent.
ALL_CONTROLS = CONTROLS | {
    setting.name: _as_control(platform, setting) for platform in PLATFORMS.values() for setting in platform.parameters
}


def _control(key: str) -> Control:
    if key in ALL_CONTROLS:
        return ALL_CONTROLS[key]
    if key in NEVER_SUPPORTED:
        raise ValidationError(f"{key} is unsupported. {NEVER_SUPPORTED[key].reason}")
    close = difflib.get_close_matches(str(key)[:80].lower(), ALL_CONTROLS, n=1)
    hint = (
        f"Did you mean {close[0]} ({ALL_CONTROLS[close[0]].allowed.describe()})?"
        if close
        else f"The controls are {', '.join(sorted(CONTROLS))}."
    )
    raise ValidationError(f"{reprlib.repr(key)} is not a control. {hint}")


def validate_value(key: str, value: object) -> Value:
    allowed = _control(key).allowed
    try:
        return allowed.check(value)
    except ValueError:
        raise ValidationError(f"{key} must be {allowed.describe()}, not {reprlib.repr(value)}.") from None


def read_value(key: str, text: str) -> Value:
    """Validate a value that was typed as text, on a command line or in a form."""
    return validate_value(key, _control(key).allowed.read(text))


def validate_settings(settings: object) -> dict[str, Value]:
    """Return the settings in their stored form. The ValidationError names each bad key and its range."""
    if not isinstance(settings, Mapping):
        raise ValidationError("Settings must be an object that maps controls to values.")
    if len(settings) > 2 * len(ALL_CONTROLS):
        raise ValidationError(f"{len(settings):,} settings were given, but there are only {len(CONTROLS)} controls.")
    valid, problems = {}, []
    for key, value in settings.items():
        try:
            valid[key] = validate_value(key, value)
        except ValidationError as problem:
            problems.append(problem)
    if problems:
        raise ValidationError(problems)
    return valid


def parse_assignments(assignments: Iterable[str]) -> dict[str, Value]:
    """Read `--set KEY=VALUE` options."""
    settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise ValidationError(f"Write {reprlib.repr(assignment)} as KEY=VALUE, such as end_silence_ms=500.")
        settings[key.strip()] = read_value(key.strip(), text)
    return settings


def label_of(key: str) -> str:
    """A platform's own setting has no name but its key."""
    return CONTROLS[key].label if key in CONTROLS else key


def display_value(key: str, value: Value) -> str:
    """A value as a page shows it, with its unit."""
    if isinstance(value, bool):
        return "On" if value else "Off"
    if isinstance(value, str):
        return ENGINE_NAMES.get(value, value) if key == "engine" else value or "(empty)"
    allowed = ALL_CONTROLS[key].allowed if key in ALL_CONTROLS else None
    return f"{value:g} {allowed.unit if isinstance(allowed, Between) else ''}".strip()
