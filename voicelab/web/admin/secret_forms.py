"""Admin forms for a key that is saved but never shown."""

from typing import Any

from django import forms
from django.core.validators import RegexValidator
from unfold.widgets import UnfoldAdminPasswordWidget

from voicelab.storage.secrets import seal, unseal

SEALED_PREFIX = "sealed:"
SEALED_FOR_S = 24 * 3600
KEEP_IF_EMPTY = "Stored encrypted and never shown again. Leave it empty to keep the saved one."


class _Typed(str):
    """What came with the request, as opposed to the saved key that a model form starts from."""


class SecretField(forms.CharField):
    """A form that comes back with an error still holds the typed key, encrypted, so it need not be typed again."""

    default_validators = [
        RegexValidator(r"^[ -~]*\Z", "A key has only plain letters, digits and signs. Copy it again.")
    ]

    def __init__(self, label: str, help_text: str = KEEP_IF_EMPTY) -> None:
        widget = UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}, render_value=True)
        super().__init__(label=label, help_text=help_text, required=False, max_length=4096, widget=widget)

    def to_python(self, value: Any) -> str:
        text = super().to_python(value) or ""
        if SEALED_PREFIX not in text:
            return text
        if (key := unseal(text.removeprefix(SEALED_PREFIX), SEALED_FOR_S)) is None:
            raise forms.ValidationError("The key that you typed before is no longer held. Enter the whole of it again.")
        return key

    def bound_data(self, data: Any, initial: Any) -> _Typed:
        try:
            return _Typed(self.clean(data))
        except forms.ValidationError:
            return _Typed()

    def prepare_value(self, value: Any) -> str:
        return SEALED_PREFIX + seal(value) if value and isinstance(value, _Typed) else ""


def entered_or_saved(form: forms.ModelForm[Any], name: str) -> str:
    secret: str = form.cleaned_data[name] or getattr(form.instance, name)
    if not secret:
        raise forms.ValidationError("This is required.")
    return secret
