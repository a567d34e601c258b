"""The draft editor's state: a draft, the edits not yet saved, and the brief that they would give together."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import ValidationError
from django.http import QueryDict

from voicelab.directory.finding import NUMBERED, read_target
from voicelab.directory.models import Line
from voicelab.modelserver.catalog import DEFAULT_MODELS, VOICES
from voicelab.profiles.briefs.brief import Brief, build_brief, check_settings
from voicelab.profiles.briefs.resolution import Resolved, resolve
from voicelab.profiles.controls import (
    ALL_CONTROLS,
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
from voicelab.profiles.controls.platforms import PLATFORM_NAMES, PLATFORMS
from voicelab.profiles.editing import merged
from voicelab.profiles.layers import Layer, Purpose
from voicelab.profiles.models import Draft
from voicelab.profiles.presets import preset_names
from voicelab.profiles.sources import BUILTIN, DRAFT
from voicelab.profiles.views.display import kind_badge, show_instructions, source_name
from voicelab.profiles.views.fields import as_typed, render_input
from voicelab.profiles.views.platform_sheet import Shown, lacking, platform_rows
from voicelab.web.forms.refusals import with_label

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
            sheet.errors[key] = with_label(error.messages[0], {key: ALL_CONTROLS[key].label})
    for key in posted.getlist("reset"):
        if key in ALL_CONTROLS:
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
    keys = [key for key in ALL_CONTROLS if key in posted]
    if "edited" in posted:
        return [key for key in keys if key in posted.getlist("edited")]
    shown = {row.control.key: row.value for row in _shown(draft, build_brief(draft.workspace, draft=draft, facts=()))}
    return [key for key in keys if str(posted[key]).replace("\r\n", "\n") != as_typed(shown.get(key, ""))]


def _inherited(brief: Brief) -> dict[str, Resolved]:
    """Each control without the draft's value. Built-in defaults follow the engine that the draft picks."""
    return {
        key: Resolved(CONTROLS[key].default_on(brief.engine), BUILTIN) if resolved.source == BUILTIN else resolved
        for key, resolved in resolve({**brief.layers, DRAFT: {}}).items()
    }


def _shown(draft: Draft, brief: Brief) -> Iterator[Shown]:
    if platform := PLATFORMS.get(draft.platform):
        yield from platform_rows(platform, brief)
        return
    for key, was in _inherited(brief).items():
        control, inherited = CONTROLS[key], (display_value(key, was.value), source_name(brief, was.source))
        yield Shown(control, control.support[brief.engine], brief.settings[key].value, *inherited)
    for key, value in brief.layers[DRAFT].items():
        if key not in CONTROLS:
            yield Shown(ALL_CONTROLS[key], ALL_CONTROLS[key].support[brief.engine], value, "", "")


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


def _row(shown: Shown, sheet: Sheet, brief: Brief, presets: list[str]) -> dict[str, Any]:
    control, support, key, value = shown.control, shown.support, shown.control.key, as_typed(shown.value)
    is_ours = key in CONTROLS and not sheet.draft.platform
    is_unset = shown.inherited_from == source_name(brief, BUILTIN)
    preset_steering = brief.human_profile.steering if brief.human_profile and is_unset else {}
    line, line_chars = _steering_line(control, brief) if is_ours else ("", 0)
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
        "inherited": shown.inherited,
        "inherited_from": shown.inherited_from,
        "from_preset": preset_steering.get(key, ""),
        "line": line,
        "line_chars": line_chars,
        "error": sheet.errors.get(key, ""),
        "warnings": [
            warning.message for warning in brief.warnings if warning.key == key and warning.code != "unsupported"
        ],
    }


def _aim_of(draft: Draft) -> dict[str, object]:
    return {"workspace": draft.workspace_id, "scope": draft.scope, "target": draft.target}


def show_sheet(sheet: Sheet) -> dict[str, Any]:
    """The context of templates/profiles/_editor.html."""
    draft = sheet.draft
    brief = build_brief(draft.workspace, draft=draft)
    presets = preset_names(draft.workspace)
    rows = [_row(shown, sheet, brief, presets) for shown in _shown(draft, brief)]
    groups = []
    for group in Group:
        if not (members := [row for row in rows if row["control"].group is group]):
            continue
        held = sum(row["held"] for row in members)
        groups.append(
            {
                "name": group.value,
                "rows": members,
                "held": held,
                "open": held or draft.platform or group not in _FOLDED_GROUPS,
            }
        )
    built_in = brief.engine == EngineKind.CASCADE
    return {
        **show_instructions(brief),
        "draft": draft,
        "groups": groups,
        "errors": sheet.errors,
        "engine_name": ENGINE_NAMES[brief.engine],
        "platform_name": PLATFORM_NAMES.get(draft.platform),
        "aim_query": "" if draft.pk or draft.scope == Layer.CONTACT else f"&{urlencode(_aim_of(draft))}",
        "platforms": PLATFORM_NAMES,
        "lacking": lacking(PLATFORMS[draft.platform]) if draft.platform else (),
        "scope": sheet.typed.get("scope", draft.scope),
        "number": sheet.typed.get("number", draft.target if draft.scope in NUMBERED else ""),
        "scopes": Layer.choices,
        "purposes": Purpose.choices,
        "lines": Line.objects.filter(workspace=draft.workspace).order_by("number")[:LINES_SUGGESTED],
        "suggestions": {"voice": VOICES if built_in else (), "model": [DEFAULT_MODELS["chat"]] if built_in else ()},
        "never_supported": NEVER_SUPPORTED.values(),
    }
