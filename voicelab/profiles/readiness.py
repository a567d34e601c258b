"""What would fail, or do nothing, on live calls under some profiles' settings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from django.core.exceptions import ValidationError

from voicelab.directory.models import Line
from voicelab.profiles.briefs.advice import Advice
from voicelab.profiles.controls import CONTROLS, ENGINE_NAMES, Kind
from voicelab.profiles.editing import Settings
from voicelab.profiles.layers import Layer, ProfileKey
from voicelab.profiles.models import Change, Profile

EngineCheck = Callable[[int, str], object]

LAYERS_NAMED = 3
_EVERY_CALL: list[ProfileKey] = [ProfileKey(Layer.WORKSPACE), ProfileKey(Layer.DEFAULT)]
_UNSUPPORTED = {
    engine: {key for key, control in CONTROLS.items() if control.kind_on(engine) is Kind.UNSUPPORTED}
    for engine in ENGINE_NAMES
}
_engine_checks: defaultdict[str, list[EngineCheck]] = defaultdict(list)


def register_engine_check(engine: str, check: EngineCheck) -> None:
    """`check(workspace_id, engine)` raises ValidationError, with the cure, if the engine could not take a call."""
    _engine_checks[engine].append(check)


def live_warnings(workspace_id: int, changed: Mapping[ProfileKey, Settings]) -> list[Advice]:
    """`changed` holds each profile's whole settings, stored or not. Narrower profiles that inherit them count too."""
    affected: defaultdict[tuple[str, str], list[ProfileKey]] = defaultdict(list)
    for layer, engine, keys in _engines_and_keys(workspace_id, changed):
        for key in keys & (_UNSUPPORTED[engine] | {"engine"}):
            affected[engine, key].append(layer)

    warnings = []
    for (engine, key), layers in sorted(affected.items(), key=lambda entry: (entry[0][1] != "engine", entry[0])):
        if key != "engine":
            why = f"{CONTROLS[key].label} is set, but has no effect on {ENGINE_NAMES[engine]}."
            warnings.append(Advice("unsupported", key, f"{_named(layers)}: {why} {CONTROLS[key].support[engine].note}"))
            continue
        try:
            for check in _engine_checks[engine]:
                check(workspace_id, engine)
        except ValidationError as error:
            warnings.append(Advice("engine_not_ready", key, f"{_named(layers)}: live calls will fail. {error.message}"))
    return warnings


def _engines_and_keys(
    workspace_id: int, changed: Mapping[ProfileKey, Settings]
) -> Iterator[tuple[ProfileKey, str, set[str]]]:
    """Each profile that the change reaches, its engine, and the controls that the change brings to that engine."""
    stored = Profile.objects.filter(workspace=workspace_id)
    if all(scope in (Layer.LINE, Layer.CONTACT) for scope, _ in changed):
        stored = stored.filter(scope__in=(Layer.WORKSPACE, Layer.DEFAULT, Layer.PURPOSE))
    stored = stored.filter(settings__has_any_keys=sorted({"engine"}.union(*_UNSUPPORTED.values())))
    rows = stored.values_list("scope", "target", "settings")
    profiles = {ProfileKey(scope, target): held for scope, target, held in rows}
    profiles |= changed
    purposes = dict(Line.objects.filter(workspace=workspace_id).exclude(purpose="").values_list("number", "purpose"))

    for layer, own in profiles.items():
        scope, target = layer
        wider = _EVERY_CALL[: _EVERY_CALL.index(layer)] if layer in _EVERY_CALL else _EVERY_CALL
        if scope == Layer.LINE and target in purposes:
            wider = [*wider, ProfileKey(Layer.PURPOSE, purposes[target])]
        settings = {key: value for source in (*wider, layer) for key, value in profiles.get(source, {}).items()}
        engine = str(settings.get("engine", CONTROLS["engine"].default))
        if layer in changed:
            yield layer, engine, set(settings)
        elif sources := [source for source in wider if source in changed]:
            inherited = {key for source in sources for key in changed[source]} - {"engine"}
            yield layer, engine, inherited if "engine" in own else set(own)


def _named(layers: list[ProfileKey]) -> str:
    names = ", ".join(layer.name for layer in layers[:LAYERS_NAMED])
    return f"{names} and {len(layers) - LAYERS_NAMED:,} more" if len(layers) > LAYERS_NAMED else names


def warnings_after(written: Change | Profile) -> list[Advice]:
    """For a live profile that has just been written."""
    if isinstance(written, Change) and not (written.is_live and written.before != written.after):
        return []
    settings = written.after if isinstance(written, Change) else written.settings
    return live_warnings(written.workspace_id, {ProfileKey(written.scope, written.target): settings})
