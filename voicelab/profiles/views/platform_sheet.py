"""The draft editor for a platform's agent: that platform's own names and ranges, and what it lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from voicelab.profiles.briefs.brief import Brief
from voicelab.profiles.briefs.resolution import Layers, Resolved, widest_first
from voicelab.profiles.controls import ALL_CONTROLS, CONTROLS, Control, Group, Kind, Support, Value, display_value
from voicelab.profiles.controls.platforms import Platform
from voicelab.profiles.sources import DRAFT
from voicelab.profiles.views.display import source_name


@dataclass(frozen=True)
class Shown:
    """One row of the editor."""

    control: Control
    support: Support
    value: Value
    inherited: str
    inherited_from: str


def platform_rows(platform: Platform, brief: Brief) -> Iterator[Shown]:
    """Its own settings and its prompt, and then anything else that the draft holds."""
    now, inherited = (_sent(platform, layers) for layers in (brief.layers, {**brief.layers, DRAFT: {}}))
    for setting in platform.settings:
        is_prompt = setting.control == "instructions"
        control = CONTROLS["instructions"] if is_prompt else ALL_CONTROLS[setting.name]
        if is_prompt:
            control = replace(
                control, label=setting.name, default="", help="Sent in place of the agent's whole prompt."
            )
        was = inherited.get(setting.name)
        usual = "" if setting.default is None else f" ({platform.name}'s default is {setting.default})"
        yield Shown(
            control,
            Support(
                Kind.TEXT if is_prompt else Kind.ENGINE, "" if is_prompt else f"It is {setting.allowed.describe()}."
            ),
            now[setting.name].value if setting.name in now else control.default,
            display_value(control.key, was.value) if was else "what it has",
            source_name(brief, was.source) if was else f"the agent's own{usual}",
        )
    for key, value in brief.layers[DRAFT].items():
        if key != "instructions" and key not in (setting.name for setting in platform.settings):
            try:
                names = " and ".join(setting.name for setting in platform.translate(key, value))
                support = Support(Kind.ENGINE, f"It is sent as {names}.")
            except ValueError as reason:
                support = Support(Kind.UNSUPPORTED, str(reason))
            yield Shown(ALL_CONTROLS[key], support, value, "what it has", "the agent's own")


def lacking(platform: Platform) -> list[str]:
    """The labels of the Lab's controls of timing for which the platform has nothing that the Lab can send."""
    timing = (control for control in CONTROLS.values() if control.group in (Group.TURNS, Group.LATENCY, Group.TIMERS))
    return [control.label for control in timing if not platform.standing_for(control.key)]


def _sent(platform: Platform, layers: Layers) -> dict[str, Resolved]:
    own = ((source, platform.own_settings(held)) for source, held in widest_first(layers))
    return {name: Resolved(value, source) for source, held in own for name, value in held.items()}
