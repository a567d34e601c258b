from typing import Any, get_args

from django import forms

from reviews.ingest.importing import ImportOptions
from reviews.timeline import OverlapKind, Side
from voicelab.profiles.controls.platforms import PLATFORM_NAMES

PLATFORM_CHOICES = [("", "Unknown, or read from an export"), *PLATFORM_NAMES.items()]


class RelabelForm(forms.Form):
    at_s = forms.FloatField()
    kind = forms.TypedChoiceField(
        choices=[(kind.value, kind.value) for kind in OverlapKind], coerce=OverlapKind, required=False, empty_value=None
    )


class SidesForm(forms.Form):
    caller_channel = forms.ChoiceField(choices=[(side, side) for side in get_args(Side)])


class ImportOptionsForm(forms.Form):
    caller_channel = forms.ChoiceField(
        label="The caller's side",
        choices=[("auto", "Find it"), ("left", "Left"), ("right", "Right")],
        required=False,
        help_text="Each review shows the choice, and can swap it.",
    )
    platform = forms.ChoiceField(
        choices=PLATFORM_CHOICES, required=False, help_text="Advice then uses this platform's setting names."
    )
    timing_only = forms.BooleanField(label="Timing only: skip transcription and judge by sound", required=False)

    def options(self) -> ImportOptions:
        chosen: dict[str, Any] = self.cleaned_data
        return ImportOptions(chosen["caller_channel"] or "auto", chosen["timing_only"], chosen["platform"] or None)
