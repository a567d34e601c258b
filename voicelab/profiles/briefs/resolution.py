"""Resolving layers into settings. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass

from voicelab.profiles.controls import CONTROLS, Kind, Value
from voicelab.profiles.layers import Layer
from voicelab.profiles.sources import BUILTIN, DRAFT

Layers = Mapping[str, Mapping[str, Value]]

_WIDEST_FIRST = (*Layer.values, DRAFT)


@dataclass(frozen=True, slots=True)
class Resolved:
    value: Value
    source: str


def widest_first(layers: Layers) -> list[tuple[str, Mapping[str, Value]]]:
    return [(source, layers[source]) for source in _WIDEST_FIRST if source in layers]


def chosen(layers: Layers) -> dict[str, Resolved]:
    """What some layer sets, each from the narrowest that holds its key."""
    return {key: Resolved(value, source) for source, held in widest_first(layers) for key, value in held.items()}


def resolve(layers: Layers) -> dict[str, Resolved]:
    """Every control's value."""
    held = chosen(layers)
    engine = str(held["engine"].value if "engine" in held else CONTROLS["engine"].default)
    return {key: held.get(key) or Resolved(control.default_on(engine), BUILTIN) for key, control in CONTROLS.items()}


def unsupported_settings(settings: Mapping[str, Resolved]) -> dict[str, str]:
    """The controls that a layer sets and the resolved engine lacks, each with the reason."""
    engine = str(settings["engine"].value)
    return {
        key: control.support[engine].note
        for key, control in CONTROLS.items()
        if settings[key].source != BUILTIN and control.kind_on(engine) is Kind.UNSUPPORTED
    }
