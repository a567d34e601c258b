"""The editor's input for each control, derived from the values that the control allows."""

from collections.abc import Sequence

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html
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
    key, allowed = control.key, control.allowed
    attrs = {"id": f"id_{key}", "class": "lab-input", "aria-describedby": f"about-{key}"}
    if choices := choices_for(control, preset_names):
        return forms.Select(attrs, choices if text in dict(choices) else [*choices, (text, text)]).render(key, text)
    if isinstance(allowed, Between):
        bounds = {"min": f"{allowed.low:g}", "max": f"{allowed.high:g}"}
        return format_html(
            '<input type="range"{} tabindex="-1" aria-hidden="true">{}<span class="unit">{}</span>',
            flatatt(bounds | {"value": text, "step": f"{allowed.slider_step:g}"}),
            forms.NumberInput(attrs | bounds | {"step": "1" if allowed.whole else "any"}).render(key, text),
            allowed.unit.replace("characters", "chars"),
        )
    if isinstance(allowed, Text) and allowed.multiline:
        return forms.Textarea(attrs | {"rows": "2"}).render(key, text)
    suggestions = {"list": f"options-{key}"} if key in ("model", "voice") else {}
    return forms.TextInput(attrs | suggestions).render(key, text)
