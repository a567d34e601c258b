"""Writes docs/controls.md from the declarations: `python -m voicelab.profiles.controls.manual > docs/controls.md`."""

import json
from collections.abc import Iterable, Iterator

from voicelab.profiles.controls import CONTROLS, ENGINE_NAMES, KIND_MEANINGS, NEVER_SUPPORTED, Control, Group, Support

_INTRODUCTION = """\
# Controls

<!-- Generated: python -m voicelab.profiles.controls.manual > docs/controls.md -->

Set a control in a [draft or a profile](profiles.md), or for one call with `voicelab call --set KEY=VALUE`. An unknown
key or a value out of range is refused with the key and its range. `GET /api/controls/` returns these tables as JSON.

What a control is depends on the engine. "By the Lab" marks a parameter that the Lab enforces itself, rather than
passing it to a model or vendor.
"""


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    columns = list(header)
    return "".join(f"| {' | '.join(row)} |\n" for row in (columns, ["---"] * len(columns), *rows))


def _default(control: Control) -> str:
    others = (f"`{json.dumps(value)}` on {ENGINE_NAMES[engine]}" for engine, value in control.engine_defaults.items())
    return "; ".join([f"`{json.dumps(control.default)}`", *others])


def _support(support: Support) -> str:
    return f"**{support.kind.capitalize()}**{', by the Lab' if support.lab_enforced else ''}. {support.note}".strip()


def _group(group: Group) -> Iterator[str]:
    controls = [control for control in CONTROLS.values() if control.group is group]
    yield f"## {group}\n"
    yield _table(
        ("Key", "Does", "Allowed", "Default"),
        ((f"`{each.key}`", each.help, each.allowed.describe(), _default(each)) for each in controls),
    )
    # Controls that every engine treats alike share a row.
    keys_by_support: dict[tuple[Support, ...], list[str]] = {}
    for control in controls:
        keys_by_support.setdefault(tuple(control.support.values()), []).append(f"`{control.key}`")
    yield _table(
        ("Key", *ENGINE_NAMES.values()),
        ((", ".join(keys), *map(_support, supports)) for supports, keys in keys_by_support.items()),
    )


def _steering_lines() -> Iterator[tuple[str, str, str]]:
    for control in CONTROLS.values():
        if not isinstance(control.line, str):
            yield from ((f"`{control.key}={value}`", line, str(len(line))) for value, line in control.line.items())
        elif control.line:
            example = control.line.format("…" if isinstance(control.default, str) else 1.2)
            yield f"`{control.key}`", example, "varies"


def render_manual() -> str:
    return "\n".join(
        [
            _INTRODUCTION,
            _table(("Kind", "Meaning"), ((kind.capitalize(), meaning) for kind, meaning in KIND_MEANINGS.items())),
            *(part for group in Group for part in _group(group)),
            "## Steering lines\n",
            _table(("Setting", "Line", "Characters"), _steering_lines()),
            "## Unsupported on every engine\n",
            _table(("Asked for", "Why not"), ((wish.label, wish.reason) for wish in NEVER_SUPPORTED.values())),
        ]
    )


if __name__ == "__main__":
    print(render_manual(), end="")
