"""An export lists a tool's result apart from its call."""

import json
from collections.abc import Iterator
from typing import Any

from calls.record.events import ToolCalled
from reviews.ingest.importers.export import one_line

LONGEST_NAME_CHARS = 100
LONGEST_VALUE_CHARS = 1000


class ToolLog:
    def __init__(self) -> None:
        self._calls: list[ToolCalled] = []
        self._unanswered: dict[str, int] = {}

    def __iter__(self) -> Iterator[ToolCalled]:
        return iter(self._calls)

    def called(self, key: str, at_s: float, name: str, arguments: Any = None) -> None:
        """`key` is the platform's id for this use of the tool."""
        self._unanswered[key] = len(self._calls)
        name = one_line(name, LONGEST_NAME_CHARS) or "tool"
        self._calls.append(ToolCalled(at_s=round(max(0.0, at_s), 3), name=name, arguments=_text(arguments)))

    def returned(self, key: str, result: Any, *, failed: bool, at_s: float | None = None) -> None:
        index = self._unanswered.pop(key, None)
        if index is not None:
            call = self._calls[index]
            end_s = None if at_s is None else round(max(call.at_s, at_s), 3)
            self._calls[index] = call.model_copy(update={"result": _text(result), "failed": failed, "end_s": end_s})


def _text(value: Any) -> str:
    if value is None:
        return ""
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), LONGEST_VALUE_CHARS)
