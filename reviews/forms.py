from typing import Any

from django import forms

from reviews.importing import ImportOptions
from reviews.platforms import PLATFORM_NAMES
from reviews.timeline import OverlapKind

PLATFORM_CHOICES = [("", "Unknown, or read from an export"), *PLATFORM_NAMES.items()]


class RelabelForm(forms.Form):
    at_s = forms.FloatField()
    kind = forms.TypedChoiceField(
        choices=[(kind.value, kind.value) for kind in OverlapKind], coerce=OverlapKind, required=False, empty_value=None
    )


class ImportOptionsForm(forms.Form):
    caller_channel = forms.ChoiceField(label="The caller is on the", choices=[("left", "Left"), ("right", "Right")])
    platform = forms.ChoiceField(
        choices=PLATFORM_CHOICES, required=False, help_text="Advice then uses this platform's setting names."
    )
    timing_only = forms.BooleanField(label="Timing only: skip transcription and judge by sound", required=False)

    def options(self) -> ImportOptions:
        chosen: dict[str, Any] = self.cleaned_data
        return ImportOptions(chosen["caller_channel"], chosen["timing_only"], chosen["platform"] or None)
