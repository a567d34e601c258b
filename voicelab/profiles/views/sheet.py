"""The draft editor's state: a draft, the edits not yet saved, and the brief that they would give together."""

import copy
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.http import QueryDict

from voicelab.directory.finding import NUMBERED, read_target
from voicelab.directory.models import Line
from voicelab.modelserver.catalog import DEFAULT_MODELS, VOICES
from voicelab.profiles.briefs.brief import Brief, build_brief, check_settings
from voicelab.profiles.briefs.resolution import Resolved, resolve
from voicelab.profiles.controls import (
    CONTROLS,
    ENGINE_NAMES,
    NEVER_SUPPORTED,
    Control,
    EngineKind,
    Group,
    Kind,
    Text,
    Value,
    display_value,
    read_value,
)
from voicelab.profiles.editing import merged
from voicelab.profiles.layers import BUILTIN, DRAFT, Layer, Purpose
from voicelab.profiles.models import Draft
from voicelab.profiles.presets import preset_names
from voicelab.profiles.views.display import kind_badge, show_instructions, source_name
from voicelab.profiles.views.fields import as_typed, render_input

LINES_SUGGESTED = 200
_FOLDED_GROUPS = (Group.TIMERS, Group.LATENCY, Group.BUDGETS)


@dataclass
class Sheet:
    # A copy, holding the edits.
    draft: Draft
    # Only what this user changed, so that saving keeps what others changed meanwhile. None resets to inherit.
    changes: dict[str, Value | None] = field(default_factory=dict)
    is_renamed: bool = False
    is_aimed: bool = False
    typed: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


def read_sheet(draft: Draft, posted: QueryDict) -> Sheet:
    sheet = Sheet(copy.copy(draft))
    # The page sends back the name and aim that it was drawn with, which may no longer be the draft's.
    if "name" in posted and posted["name"] != posted.get("drawn_name"):
        sheet.draft.name, sheet.is_renamed = str(posted["name"]), True
    if scope := posted.get("scope"):
        target = posted.get("purpose" if scope == Layer.PURPOSE else "number", "")
        drawn = (posted.get("drawn_scope"), posted.get("drawn_target"))
        if not draft.pk or (scope, _target_for(scope, target)) != drawn:
            aim(sheet, scope, target)

    for key in _edited_keys(draft, posted):
        sheet.typed[key] = str(posted[key])
        try:
            sheet.changes |= check_settings(draft.workspace, {key: read_value(key, sheet.typed[key])})
        except ValidationError as error:
            sheet.errors[key] = error.messages[0]
    for key in posted.getlist("reset"):
        if key in CONTROLS:
            sheet.changes[key] = None
            sheet.typed.pop(key, None)
            sheet.errors.pop(key, None)
    sheet.draft.settings = merged(draft.settings, sheet.changes)
    return sheet


def _target_for(scope: str, typed: str) -> str:
    return typed if scope == Layer.PURPOSE or scope in NUMBERED else ""


def aim(sheet: Sheet, scope: str, target: str) -> None:
    sheet.typed |= {"scope": scope, "number": target if scope in NUMBERED else ""}
    try:
        target = read_target(sheet.draft.workspace, scope, _target_for(scope, target))
    except ValidationError as error:
        sheet.errors["target"] = error.messages[0]
    else:
        sheet.draft.scope, sheet.draft.target, sheet.is_aimed = scope, target, True


def _edited_keys(draft: Draft, posted: QueryDict) -> list[str]:
    """The page's script lists the inputs that were touched. Without it, those that differ count."""
    keys = [key for key in CONTROLS if key in posted]
    if "edited" in posted:
        return [key for key in keys if key in posted.getlist("edited")]
    shown = build_brief(draft.workspace, draft=draft, facts=()).settings
    return [key for key in keys if str(posted[key]).replace("\r\n", "\n") != as_typed(shown[key].value)]


def _inherited(brief: Brief) -> dict[str, Resolved]:
    """Each control without the draft's value. Built-in defaults follow the engine that the draft picks."""
    return {
        key: Resolved(CONTROLS[key].default_on(brief.engine), BUILTIN) if resolved.source == BUILTIN else resolved
        for key, resolved in resolve({**brief.layers, DRAFT: {}}).items()
    }


def _steering_line(control: Control, brief: Brief) -> tuple[str, int]:
    """What the control adds to the instructions, and its cost in characters."""
    blocks = {block.name: block for block in brief.instructions.blocks}
    if control.key == "human_profile":
        return blocks["human_profile"].text, blocks["human_profile"].chars
    value = brief.settings[control.key].value
    if control.key == "language" and value and control.kind_on(brief.engine) is Kind.STEERING:
        return blocks["language"].text, blocks["language"].chars
    line = control.steering_line(value, brief.engine)
    return line, len(line)


def _row(control: Control, sheet: Sheet, brief: Brief, inherited: Resolved, presets: list[str]) -> dict[str, Any]:
    key, support = control.key, control.support[brief.engine]
    value = as_typed(brief.settings[key].value)
    preset_steering = brief.human_profile.steering if brief.human_profile else {}
    line, line_chars = _steering_line(control, brief)
    return {
        "key": key,
        "control": control,
        "input": render_input(control, sheet.typed.get(key, value), presets),
        "value": value,
        "wide": isinstance(control.allowed, Text) and (control.allowed.multiline or control.group is Group.BEHAVIOUR),
        "edit": "edited" if key in sheet.typed else "reset" if key in sheet.changes else "",
        "held": key in sheet.draft.settings or key in sheet.errors,
        "supported": support.kind is not Kind.UNSUPPORTED,
        "badge": kind_badge(support),
        "note": support.note,
        "inherited": display_value(key, inherited.value),
        "inherited_from": source_name(brief, inherited.source),
        "from_preset": preset_steering.get(key, "") if inherited.source == BUILTIN else "",
        "line": line,
        "line_chars": line_chars,
        "error": sheet.errors.get(key, ""),
        "warnings": [
            warning.message for warning in brief.warnings if warning.key == key and warning.code != "unsupported"
        ],
    }


def show_sheet(sheet: Sheet) -> dict[str, Any]:
    """The context of templates/profiles/_editor.html."""
    draft = sheet.draft
    brief = build_brief(draft.workspace, draft=draft)
    inherited = _inherited(brief)
    presets = preset_names(draft.workspace)
    rows = [_row(control, sheet, brief, inherited[key], presets) for key, control in CONTROLS.items()]
    groups = []
    for group in Group:
        members = [row for row in rows if row["control"].group is group]
        held = sum(row["held"] for row in members)
        groups.append({"name": group.value, "rows": members, "held": held, "open": held or group not in _FOLDED_GROUPS})
    built_in = brief.engine == EngineKind.CASCADE
    return {
        **show_instructions(brief),
        "draft": draft,
        "groups": groups,
        "errors": sheet.errors,
        "engine_name": ENGINE_NAMES[brief.engine],
        "scope": sheet.typed.get("scope", draft.scope),
        "number": sheet.typed.get("number", draft.target if draft.scope in NUMBERED else ""),
        "scopes": Layer.choices,
        "purposes": Purpose.choices,
        "lines": Line.objects.filter(workspace=draft.workspace).order_by("number")[:LINES_SUGGESTED],
        "suggestions": {"voice": VOICES if built_in else (), "model": [DEFAULT_MODELS["chat"]] if built_in else ()},
        "never_supported": NEVER_SUPPORTED.values(),
    }
