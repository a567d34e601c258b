"""The editor's input for each control, derived from the values that the control allows."""

from collections.abc import Sequence

from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from voicelab.profiles.controls import ENGINE_NAMES, Between, Control, Flag, OneOf, Text, Value
from voicelab.profiles.controls.values import LanguageCode
from voicelab.workspaces.models import language_choices


def as_typed(value: Value) -> str:
    """A value as its input holds it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def choices_for(control: Control, preset_names: Sequence[str] = ()) -> list[tuple[str, str]]:
    """The options of a control that is picked from a list; none for one that is typed."""
    allowed = control.allowed
    if control.key == "human_profile":
        return [("", "None"), *((name, name) for name in preset_names)]
    if isinstance(allowed, Flag):
        return [("true", "On"), ("false", "Off")]
    if isinstance(allowed, LanguageCode):
        return [("", "Not pinned"), *language_choices()]
    if isinstance(allowed, OneOf):
        return [(option, ENGINE_NAMES.get(option) or option.capitalize() or "No line") for option in allowed.options]
    return []


def render_input(control: Control, text: str, preset_names: Sequence[str]) -> SafeString:
    # Not Django's widgets: they render a template for each option, and this runs on every pause in typing.
    allowed = control.allowed
    attributes = flatatt(
        {
            "name": control.key,
            "id": f"id_{control.key}",
            "class": "lab-input",
            "aria-describedby": f"about-{control.key}",
        }
    )
    if choices := choices_for(control, preset_names):
        if text not in dict(choices):
            choices.append((text, text))
        options = ((value, " selected" if value == text else "", label) for value, label in choices)
        return format_html(
            "<select{}>{}</select>", attributes, format_html_join("", '<option value="{}"{}>{}</option>', options)
        )
    if isinstance(allowed, Between):
        bounds = flatatt({"min": f"{allowed.low:g}", "max": f"{allowed.high:g}", "value": text})
        return format_html(
            '<input type="range"{bounds} step="{slider_step}" tabindex="-1" aria-hidden="true">'
            '<input type="number"{attributes}{bounds} step="{step}"><span class="unit">{unit}</span>',
            bounds=bounds,
            attributes=attributes,
            slider_step=f"{allowed.slider_step:g}",
            step="1" if allowed.whole else "any",
            unit=allowed.unit.replace("characters", "chars"),
        )
    if isinstance(allowed, Text) and allowed.multiline:
        return format_html('<textarea{} rows="2">\n{}</textarea>', attributes, text)
    suggestions = flatatt({"list": f"options-{control.key}"}) if control.key in ("model", "voice") else ""
    return format_html('<input type="text"{}{} value="{}">', attributes, suggestions, text)
