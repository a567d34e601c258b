from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from django.conf import settings


def modules_named(name: str) -> list[ModuleType]:
    """The module of this name in each app above `voicelab` that has one."""
    paths = [f"{app}.{name}" for app in settings.LAB_APPS if app != "voicelab"]
    return [import_module(path) for path in paths if find_spec(path)]
