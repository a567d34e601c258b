"""Settings, differences and instructions as the pages show them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.text import capfirst

from voicelab.profiles.briefs.brief import Brief
from voicelab.profiles.briefs.budgets import Block
from voicelab.profiles.briefs.resolution import Resolved
from voicelab.profiles.controls import (
    ALL_CONTROLS,
    CONTROLS,
    KIND_MEANINGS,
    NEVER_SUPPORTED,
    Kind,
    Support,
    Value,
    display_value,
)
from voicelab.profiles.editing import Difference, differences
from voicelab.profiles.layers import Layer, layer_name
from voicelab.profiles.models import Change
from voicelab.profiles.row_changes import DRAFTS, MODELS
from voicelab.web.panels import prompt_price_for

_KIND_TONES = {Kind.ENGINE: "good", Kind.STEERING: "info", Kind.UNSUPPORTED: "warn"}
_NEARLY_FULL_PERCENT = 90


def kind_badge(support: Support) -> dict[str, Any]:
    return {
        "label": support.kind.capitalize(),
        "tone": _KIND_TONES.get(support.kind, ""),
        "meaning": KIND_MEANINGS[support.kind],
        "lab_enforced": support.lab_enforced,
    }


def source_name(brief: Brief, source: str) -> str:
    targets: dict[str, str] = {
        Layer.PURPOSE: brief.purpose or "",
        Layer.LINE: brief.line.number if brief.line else "",
        Layer.CONTACT: brief.contact.number if brief.contact else "",
    }
    return layer_name(source, targets.get(source, ""))


@dataclass(frozen=True)
class ShownDifference:
    key: str
    label: str
    before: str
    after: str
    # Whether each side is inherited rather than held by the layer.
    before_inherited: bool
    after_inherited: bool


def show_differences(
    entries: Iterable[Difference], inherited: Mapping[str, Resolved] | None = None
) -> list[ShownDifference]:
    def show(key: str, value: Value | None) -> str:
        if value is None:
            return display_value(key, inherited[key].value) if inherited and key in inherited else ""
        return display_value(key, value)

    return [
        ShownDifference(
            key=entry.key,
            label=ALL_CONTROLS[entry.key].label,
            before=show(entry.key, entry.before),
            after=show(entry.key, entry.after),
            before_inherited=entry.before is None,
            after_inherited=entry.after is None,
        )
        for entry in entries
    ]


def _show_row_differences(change: Change) -> Iterator[ShownDifference]:
    fields: dict[str, Any] = {field.name: field for field in MODELS[change.kind]._meta.fields}

    def show(key: str, value: Any) -> str:
        if value is None:
            return "(none)"
        if key in (DRAFTS, "wishes"):
            return ", ".join(item["name"] if key == DRAFTS else NEVER_SUPPORTED[item].label for item in value)
        return str(dict(fields[key].flatchoices).get(value, value) if key in fields else value)

    for entry in differences(change.row_before, change.row_after):
        label = CONTROLS[entry.key].label if entry.key in CONTROLS else capfirst(entry.key.replace("_", " "))
        yield ShownDifference(
            entry.key, label, show(entry.key, entry.before), show(entry.key, entry.after), False, False
        )


def show_change(change: Change) -> list[ShownDifference]:
    of_row = () if change.kind == Change.Kind.SETTINGS else _show_row_differences(change)
    return [*of_row, *show_differences(differences(change.before, change.after))]


def show_changes(changes: Iterable[Change]) -> list[tuple[Change, list[ShownDifference]]]:
    return [(change, show_change(change)) for change in changes]


def _meter(block: Block) -> dict[str, Any]:
    percent = min(100, round(100 * block.chars / block.budget)) if block.budget else 0
    tone = "bad" if block.dropped_chars else "warn" if percent >= _NEARLY_FULL_PERCENT else ""
    return {"block": block, "label": block.name.replace("_", " ").capitalize(), "percent": percent, "tone": tone}


def show_instructions(brief: Brief) -> dict[str, Any]:
    """The context of templates/profiles/_instructions.html."""
    total_chars, limit_chars = len(brief.instructions.text), brief.workspace.targets.instructions_chars
    price = prompt_price_for(brief)
    ms_per_char = (price.ms_per_char or 0) if price else 0
    return {
        "brief": brief,
        "meters": [{**_meter(block), "cost_ms": block.chars * ms_per_char} for block in brief.instructions.blocks],
        "price": price,
        "total_chars": f"{total_chars:,}",
        "limit_chars": f"{limit_chars:,}",
        "total_percent": min(100, round(100 * total_chars / limit_chars)),
        "over_limit": total_chars > limit_chars,
        "wishes": [NEVER_SUPPORTED[key] for key in brief.human_profile.wishes] if brief.human_profile else [],
    }
