"""A workspace's live profiles and human voice profiles as one TOML file, for version control."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import tomlkit
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from voicelab.profiles.access import Role, require_user_role
from voicelab.profiles.brief import check_settings
from voicelab.profiles.controls import Value
from voicelab.profiles.directory import NUMBERED, read_target
from voicelab.profiles.editing import describe_change, write_profiles
from voicelab.profiles.models import Change, HumanProfile, Profile, Workspace
from voicelab.profiles.presets import import_preset
from voicelab.profiles.problems import Problems
from voicelab.profiles.scopes import Scope
from voicelab.profiles.spreadsheets import decode

PRESETS = "human_profile"

Layer = tuple[str, str]


@lru_cache(maxsize=1024, typed=True)
def _toml(value: Value) -> str:
    if isinstance(value, str) and "\n" in value:
        # A line a line, so that a diff shows the sentence that changed. TOML drops the first line break.
        return '"""\n' + "\n".join(tomlkit.string(line).as_string()[1:-1] for line in value.split("\n")) + '"""'
    return tomlkit.item(value).as_string()


def _table(heading: str, values: Mapping[str, Value]) -> str:
    return f"\n[{heading}]\n" + "".join(f"{key} = {_toml(values[key])}\n" for key in sorted(values))


def export_profiles(workspace: Workspace) -> Iterator[str]:
    """The same settings always give the same text."""
    yield "# Voice Lab profiles. The narrowest that sets a control wins: workspace, default, purpose, line, contact.\n"
    profiles = Profile.objects.filter(workspace=workspace).values_list("scope", "target", "settings")
    for scope, target, settings in sorted(profiles, key=lambda row: (Scope.values.index(row[0]), row[1])):
        if settings:
            yield _table(f'{scope}."{target}"' if target else scope, settings)
    for preset in sorted(HumanProfile.objects.filter(workspace=workspace), key=str):
        yield _table(f"{PRESETS}.{_toml(preset.name)}", {"direction": preset.direction, **preset.steering})
        yield f"wishes = {tomlkit.item(preset.wishes).as_string()}\n"


@dataclass(frozen=True)
class ProfilesImported:
    changed: int
    unchanged: int
    # Live profiles that the file does not have.
    absent: int
    pruned: bool
    presets_changed: int

    def __str__(self) -> str:
        summary = f"Profiles: {self.changed:,} changed, {self.unchanged:,} unchanged."
        if self.presets_changed:
            summary = f"Human voice profiles: {self.presets_changed:,} changed. {summary}"
        fate = "emptied" if self.pruned else "left as they are"
        return f"{summary} Not in the file, and {fate}: {self.absent:,}." if self.absent else summary


def _parse(data: bytes) -> dict[str, Any]:
    try:
        document = tomllib.loads(decode(data))
    except ValueError as error:
        raise ValidationError(f"This is not a valid TOML file: {error}.") from None
    except RecursionError:
        raise ValidationError("This is not a profile file: its values are nested too deeply.") from None
    if not document:
        raise ValidationError("The file holds no profiles.")
    for name, table in document.items():
        if name not in (*Scope.values, PRESETS) or not isinstance(table, dict):
            raise ValidationError(
                f'"{name[:40]}" is not a table of a profile file. Settings go under [workspace], [default], '
                f'[purpose.NAME], [line."NUMBER"], [contact."NUMBER"] or [{PRESETS}."NAME"].'
            )
    return document


def _read_layers(workspace: Workspace, document: dict[str, Any], problems: Problems) -> dict[Layer, dict[str, Value]]:
    layers: dict[Layer, dict[str, Value]] = {}
    for scope in filter(document.__contains__, Scope.values):
        tables = {"": document[scope]} if scope in (Scope.WORKSPACE, Scope.DEFAULT) else document[scope]
        for target, settings in tables.items():
            with problems.at(f'[{scope}."{target[:40]}"]' if target else f"[{scope}]"):
                layer = (scope, read_target(workspace, scope, target))
                if layer in layers:
                    raise ValidationError(f"the file already has a profile for {layer[1]}.")
                layers[layer] = check_settings(workspace, settings)
    return layers


def import_profiles(workspace: Workspace, data: bytes, user: User | None, *, prune: bool = False) -> ProfilesImported:
    """Replace each profile that the file has, all or none. `prune` also empties those that it lacks."""
    require_user_role(user, workspace.pk, Role.ADMINISTRATOR)
    document = _parse(data)
    with transaction.atomic():
        problems, presets_changed = Problems(), 0
        for name, table in document.get(PRESETS, {}).items():
            with problems.at(f'[{PRESETS}."{name[:40]}"]'):
                presets_changed += import_preset(workspace, name, table, user)
        layers = _read_layers(workspace, document, problems)
        problems.raise_any()

        for scope, model in NUMBERED.items():
            rows: list[Any] = [model(workspace=workspace, number=target) for kind, target in layers if kind == scope]
            model.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)
        empty = (Profile(workspace=workspace, scope=scope, target=target) for scope, target in layers)
        Profile.objects.bulk_create(empty, batch_size=2000, ignore_conflicts=True)

        edits, absent = [], 0
        for profile in Profile.objects.filter(workspace=workspace).select_for_update().order_by("pk"):
            layer = (profile.scope, profile.target)
            absent += layer not in layers and bool(profile.settings)
            settings = layers.get(layer, {} if prune else profile.settings)
            if settings != profile.settings:
                edits.append((profile, describe_change(profile, settings, user, Change.Action.IMPORT)))
        write_profiles(edits)
    changed = len(edits) - (absent if prune else 0)
    return ProfilesImported(
        changed=changed, unchanged=len(layers) - changed, absent=absent, pruned=prune, presets_changed=presets_changed
    )
