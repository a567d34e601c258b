"""A workspace's live profiles and human voice profiles as one TOML file, for version control."""

import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import connection, transaction

from voicelab.directory.finding import NUMBERED, read_target
from voicelab.files.problems import Problems
from voicelab.files.text import decode
from voicelab.profiles.briefs.brief import check_settings
from voicelab.profiles.controls import Value
from voicelab.profiles.editing import Settings, write_imported
from voicelab.profiles.layers import Layer, ProfileKey
from voicelab.profiles.models import Change, HumanProfile, Profile
from voicelab.profiles.presets import preset_names, read_preset
from voicelab.profiles.readiness import live_warnings
from voicelab.profiles.row_changes import save_row
from voicelab.storage.bulk import MAX_IMPORT_ROWS, insert_rows
from voicelab.workspaces.access import Right, require_user_role
from voicelab.workspaces.models import Workspace

PRESETS = "human_profile"


def _toml(value: Value) -> str:
    if isinstance(value, str) and "\n" in value:
        # A line a line, so that a diff shows the sentence that changed. TOML drops the first line break.
        return '"""\n' + "\n".join(tomlkit.string(line).as_string()[1:-1] for line in value.split("\n")) + '"""'
    return tomlkit.item(value).as_string()


def _table(heading: str, values: Settings) -> str:
    return f"\n[{heading}]\n" + "".join(f"{key} = {_toml(values[key])}\n" for key in sorted(values))


def export_profiles(workspace: Workspace) -> Iterator[str]:
    """The same settings always give the same text."""
    yield "# Voice Lab profiles. The narrowest that sets a control wins: workspace, default, purpose, line, contact.\n"
    profiles = Profile.objects.filter(workspace=workspace).values_list("scope", "target", "settings")
    for scope, target, settings in sorted(profiles, key=lambda row: (Layer.values.index(row[0]), row[1])):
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
    warnings: list[str]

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
        if name not in (*Layer.values, PRESETS) or not isinstance(table, dict):
            raise ValidationError(
                f'"{name[:40]}" is not a table of a profile file. Settings go under [workspace], [default], '
                f'[purpose.NAME], [line."NUMBER"], [contact."NUMBER"] or [{PRESETS}."NAME"].'
            )
    if sum(len(document.get(scope, ())) for scope in NUMBERED) > MAX_IMPORT_ROWS:
        raise ValidationError(f"The file has more than {MAX_IMPORT_ROWS:,} line and contact profiles. Split it.")
    return document


def _read_presets(document: dict[str, Any], problems: Problems) -> list[HumanProfile]:
    presets: dict[str, HumanProfile] = {}
    for name, table in document.get(PRESETS, {}).items():
        with problems.at(f'[{PRESETS}."{name[:40]}"]'):
            preset = read_preset(name, table)
            if (first := presets.setdefault(preset.name.casefold(), preset)) is not preset:
                raise ValidationError(f"the file already has {first.name}, and names ignore letter case.")
    return list(presets.values())


def _read_layers(
    workspace: Workspace, document: dict[str, Any], names: Sequence[str], problems: Problems
) -> dict[ProfileKey, Settings]:
    layers: dict[ProfileKey, Settings] = {}
    for scope in filter(document.__contains__, Layer.values):
        tables = {"": document[scope]} if scope in (Layer.WORKSPACE, Layer.DEFAULT) else document[scope]
        for target, settings in tables.items():
            with problems.at(f'[{scope}."{target[:40]}"]' if target else f"[{scope}]"):
                layer = ProfileKey(scope, read_target(workspace, scope, target))
                if layer in layers:
                    raise ValidationError(f"the file already has a profile for {layer.target}.")
                layers[layer] = check_settings(workspace, settings, names)
    # In the order of the indexes, which are written far faster so.
    return dict(sorted(layers.items()))


def _lock_profiles(workspace: Workspace, layers: Collection[ProfileKey]) -> dict[ProfileKey, Settings]:
    """The settings of all the workspace's profiles. The lines and contacts that `layers` name are made if need be."""
    for scope, model in NUMBERED.items():
        numbers = ([target] for kind, target in layers if kind == scope)
        insert_rows(model(workspace=workspace), ["number"], numbers, unique=["workspace", "number"])
    # SQLite's one lock covers everything. PostgreSQL can lock only a row that exists.
    if connection.features.has_select_for_update:
        insert_rows(Profile(workspace=workspace), ["scope", "target"], layers, unique=["workspace", "scope", "target"])
    profiles = Profile.objects.filter(workspace=workspace).select_for_update().order_by("pk")
    rows = profiles.values_list("scope", "target", "settings")
    return {ProfileKey(scope, target): settings for scope, target, settings in rows}


def _import_preset(workspace: Workspace, preset: HumanProfile, user: User | None) -> bool:
    """Store it over any of its name. False if nothing changed."""
    known = HumanProfile.objects.filter(workspace=workspace, name__iexact=preset.name).first()
    preset.pk, preset.workspace = known.pk if known else None, workspace
    return save_row(preset, user, Change.Action.IMPORT) is not None


def import_profiles(workspace: Workspace, data: bytes, user: User | None, *, prune: bool = False) -> ProfilesImported:
    """Replace each profile that the file has, all or none. `prune` also empties those that it lacks."""
    require_user_role(user, workspace.pk, Right.CHANGE_LIVE)
    document, problems = _parse(data), Problems()
    presets = _read_presets(document, problems)
    names = list(dict.fromkeys([*(preset.name for preset in presets), *preset_names(workspace)]))
    layers = _read_layers(workspace, document, names, problems)
    problems.raise_any()

    with transaction.atomic():
        presets_changed = sum(_import_preset(workspace, preset, user) for preset in presets)
        live = defaultdict(dict, _lock_profiles(workspace, layers))
        edits = {layer: (live[layer], settings) for layer, settings in layers.items() if settings != live[layer]}
        absent: dict[ProfileKey, tuple[Settings, Settings]] = {
            layer: (settings, {}) for layer, settings in live.items() if settings and layer not in layers
        }
        written = edits | absent if prune else edits
        write_imported(workspace, written, user)
    warnings = live_warnings(workspace.pk, {layer: after for layer, (_, after) in written.items()})
    return ProfilesImported(
        changed=len(edits),
        unchanged=len(layers) - len(edits),
        absent=len(absent),
        pruned=prune,
        presets_changed=presets_changed,
        warnings=[warning.message for warning in warnings],
    )
