"""The tables of docs/reference/controls.md, from the declarations."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise

from voicelab.profiles.controls import CONTROLS, ENGINE_NAMES, KIND_MEANINGS, NEVER_SUPPORTED, Control, Group, Support


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    columns = list(header)
    return "".join(f"| {' | '.join(row)} |\n" for row in (columns, ["---"] * len(columns), *rows))


def _default(control: Control) -> str:
    others = (f"`{json.dumps(value)}` on {ENGINE_NAMES[engine]}" for engine, value in control.engine_defaults.items())
    return "; ".join([f"`{json.dumps(control.default)}`", *others])


def _support(support: Support) -> str:
    return f"**{support.kind.capitalize()}**{', by the Lab' if support.lab_enforced else ''}. {support.note}".strip()


def _support_cells(supports: tuple[Support, ...]) -> Iterator[str]:
    yield _support(supports[0])
    for before, support in pairwise(supports):
        yield "The same." if support == before and support.note else _support(support)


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
        ((", ".join(keys), *_support_cells(supports)) for supports, keys in keys_by_support.items()),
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
            _table(("Kind", "Meaning"), ((kind.capitalize(), meaning) for kind, meaning in KIND_MEANINGS.items())),
            *(part for group in Group for part in _group(group)),
            "## Steering lines\n",
            _table(("Setting", "Line", "Characters"), _steering_lines()),
            "## Unsupported on every engine\n",
            _table(("Asked for", "Why not"), ((wish.label, wish.reason) for wish in NEVER_SUPPORTED.values())),
        ]
    )
