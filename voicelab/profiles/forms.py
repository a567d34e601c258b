"""The small forms of this app's pages."""

from contextlib import suppress
from typing import Any

from django import forms

from voicelab.directory.finding import read_number
from voicelab.directory.models import Contact, Line
from voicelab.files.text import MAX_FILE_BYTES, read_to_limit
from voicelab.profiles.layers import Purpose
from voicelab.profiles.models import Draft
from voicelab.workspaces.models import Workspace

DRAFTS_OFFERED = 50


def offer_latest_drafts(bound: forms.BoundField, workspace: Workspace) -> None:
    """The field accepts any of the workspace's drafts, and lists the latest and those already chosen."""
    field: Any = bound.field
    field.queryset = drafts = Draft.objects.filter(workspace=workspace)
    offered = dict(drafts.values_list("pk", "name")[:DRAFTS_OFFERED])
    if len(offered) == DRAFTS_OFFERED:
        bound.help_text = f"{field.help_text} Lists the {DRAFTS_OFFERED} drafts edited last.".strip()
        chosen = bound.value() if isinstance(bound.value(), list) else [bound.value()]
        with suppress(ValueError):
            offered |= dict(drafts.filter(pk__in=[pk for pk in chosen if pk]).values_list("pk", "name"))
    field.widget.choices = [*([("", field.empty_label)] if field.empty_label else []), *offered.items()]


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
        self.workspace = workspace
        offer_latest_drafts(self["draft"], workspace)

    def clean_line(self) -> str:
        return read_number(self.workspace, Line, number) if (number := self.cleaned_data["line"]) else ""

    def clean_contact(self) -> str:
        return read_number(self.workspace, Contact, number) if (number := self.cleaned_data["contact"]) else ""
