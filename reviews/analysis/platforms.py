"""A call's platform, and the settings that its export gives."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from calls.record.snapshot import Setting, Snapshot
from voicelab.profiles.controls.platforms import PLATFORMS, Platform
from voicelab.profiles.sources import BUILTIN


def platform_of(snapshot: Snapshot) -> Platform | None:
    return PLATFORMS.get(snapshot.platform or "")


def read_settings(platform: Platform, *documents: Mapping[str, Any]) -> dict[str, Setting]:
    """An export's settings, for its snapshot. The first document that has one decides, and then the default."""
    found = {}
    # A prompt is no setting of turn-taking, and may hold what a review should not repeat.
    for setting in platform.parameters:
        values = (_at_path(document, setting.exported_as or setting.name) for document in documents)
        given = next((value for value in values if value is not None), None)
        # A value that the platform would refuse leaves the setting unknown, as does the lack of a default.
        with suppress(ValueError):
            _, kept = setting.as_kept(setting.allowed.check(setting.default if given is None else given))
            found[setting] = Setting(value=kept, source=BUILTIN if given is None else platform.key)
    read = Snapshot(settings={setting.snapshot_key: item for setting, item in found.items()})
    return {setting.snapshot_key: item for setting, item in found.items() if platform.applies(setting, read)}


def _at_path(document: Any, path: str) -> Any:
    for part in path.split("."):
        document = document.get(part) if isinstance(document, Mapping) else None
    return document
