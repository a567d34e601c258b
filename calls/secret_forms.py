"""Admin forms for a key that is saved but never shown."""

from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminPasswordWidget


def secret_field(label: str) -> forms.CharField:
    return forms.CharField(
        label=label,
        required=False,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text="Encrypted at rest and never shown again. Leave empty to keep the saved one.",
    )


def entered_or_saved(form: forms.ModelForm[Any], name: str) -> str:
    secret: str = form.cleaned_data[name] or getattr(form.instance, name)
    if not secret:
        raise forms.ValidationError("This is required.")
    return secret
