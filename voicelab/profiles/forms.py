"""The small forms of this app's pages."""

from typing import Any

from django import forms

from voicelab.profiles.models import Draft, Workspace
from voicelab.profiles.scopes import Purpose
from voicelab.profiles.spreadsheets import MAX_FILE_BYTES, read_to_limit


class UploadForm(forms.Form):
    """One text file, for templates/profiles/upload.html. `cleaned_data["file"]` is its bytes."""

    file = forms.FileField(help_text=f"Up to {MAX_FILE_BYTES // 1_000_000} MB.")

    def clean_file(self) -> bytes:
        return read_to_limit(self.cleaned_data["file"])


class ProfileUploadForm(UploadForm):
    prune = forms.BooleanField(required=False, label="Also empty the live profiles that the file lacks")


class WhoGetsWhatForm(forms.Form):
    purpose = forms.ChoiceField(required=False, choices=[("", "The line's, if any"), *Purpose.choices])
    line = forms.CharField(required=False, widget=forms.TextInput({"type": "tel", "list": "line-numbers"}))
    contact = forms.CharField(required=False, widget=forms.TextInput({"type": "tel", "placeholder": "+14155550123"}))
    draft = forms.ModelChoiceField(Draft.objects.none(), required=False, empty_label="None: a live call")

    def __init__(self, workspace: Workspace, data: Any) -> None:
        super().__init__(data)
        self.fields["draft"].queryset = Draft.objects.filter(workspace=workspace)  # type: ignore[attr-defined]
