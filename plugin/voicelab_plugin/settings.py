"""An agent's settings, each under its framework's own name and perhaps one of the Lab's controls."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

LARGEST_NUMBER = 100

# Takes the part of a change that must be awaited, which is done before the settings are read back.
Later = Callable[[Awaitable[object]], None]


@dataclass(frozen=True)
class AgentSetting:
    name: str
    kind: type
    read: Callable[[], Any]
    write: Callable[[Any], object]
    control: str | None = None
    # The control's units in one of the framework's.
    scale: int = 1

    def checked(self, value: Any, scale: int) -> Any:
        if self.kind in (bool, str):
            if isinstance(value, self.kind):
                return value
        elif isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value / scale <= LARGEST_NUMBER:
            return self.kind(value / scale)
        raise ValueError(f"{self.name} cannot be {value!r:.40}")


def apply(settings: Iterable[AgentSetting], wanted: Mapping[str, Any]) -> list[str]:
    """Gives the names that were not applied. A framework's own name wins over a control."""
    taken = set()
    for setting in settings:
        for key, scale in ((setting.control, setting.scale), (setting.name, 1)):
            if key and key in wanted:
                try:
                    setting.write(setting.checked(wanted[key], scale))
                except ValueError:
                    continue
                taken.add(key)
    return sorted(wanted.keys() - taken)


def in_force(settings: Iterable[AgentSetting]) -> dict[str, Any]:
    """Read back from the agent's own objects."""
    found = {}
    for setting in settings:
        if isinstance(value := setting.read(), bool | int | float):
            found[setting.name] = value
            if setting.control:
                found[setting.control] = value if setting.scale == 1 else round(value * setting.scale)
    return found
