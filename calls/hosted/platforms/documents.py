"""Reading and changing a platform's JSON by dotted names."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

Document = dict[str, Any]


def at_path(document: Any, path: str) -> Any:
    for part in path.split("."):
        document = document.get(part) if isinstance(document, Mapping) else None
    return document


def changed_parts(document: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    """Each top-level part that a change touches, whole, since a platform may replace it whole. None unsets."""
    parts: Document = {}
    for path, value in changes.items():
        *outer, last = path.split(".")
        if outer and outer[0] not in parts:
            parts[outer[0]] = deepcopy(document.get(outer[0]))
        holder = parts
        for name in outer:
            holder[name] = holder.get(name) or {}
            holder = holder[name]
        holder[last] = value
        if value is None:
            _prune(parts, outer, last)
    return parts


def _prune(parts: Document, outer: list[str], last: str) -> None:
    """A plan that is left empty goes too, as it may be invalid without the value."""
    while outer:
        holder = at_path(parts, ".".join(outer))
        del holder[last]
        if holder:
            return
        *outer, last = outer
