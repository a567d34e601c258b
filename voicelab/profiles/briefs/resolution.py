"""Resolving layers into settings. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass

from voicelab.profiles.controls import CONTROLS, Kind, Value
from voicelab.profiles.layers import BUILTIN, DRAFT, Layer

Layers = Mapping[str, Mapping[str, Value]]

_WIDEST_FIRST = (*Layer.values, DRAFT)


@dataclass(frozen=True, slots=True)
class Resolved:
    value: Value
    source: str


def resolve(layers: Layers) -> dict[str, Resolved]:
    """Every control's value, from the narrowest layer that holds its key."""
    chosen = {key: Resolved(value, source) for source in _WIDEST_FIRST for key, value in layers.get(source, {}).items()}
    engine = str(chosen["engine"].value if "engine" in chosen else CONTROLS["engine"].default)
    return {key: chosen.get(key) or Resolved(control.default_on(engine), BUILTIN) for key, control in CONTROLS.items()}


def unsupported_settings(settings: Mapping[str, Resolved]) -> dict[str, str]:
    """The controls that a layer sets and the resolved engine lacks, each with the reason."""
    engine = str(settings["engine"].value)
    return {
        key: control.support[engine].note
        for key, control in CONTROLS.items()
        if settings[key].source != BUILTIN and control.kind_on(engine) is Kind.UNSUPPORTED
    }
