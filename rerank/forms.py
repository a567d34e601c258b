"""The forms of the Lab's own pages."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from rerank.compare.outcome import Query
from rerank.compare.supplied import queries_from_file, queries_from_lines
from rerank.models import Picks
from rerank.retrieval.picks import VOICE, WRITTEN
from voicelab.files.text import read_to_limit
from voicelab.profiles.forms import UploadForm


class PicksForm(forms.ModelForm[Picks]):
    class Meta:
        model = Picks
        fields = [WRITTEN, VOICE]


class ImportForm(UploadForm):
    replace = forms.BooleanField(required=False, label="Remove the facts that an earlier copy had and this one lacks")

    def clean_file(self) -> bytes:
        self.cleaned_data["name"] = self.cleaned_data["file"].name
        return super().clean_file()


class CompareForm(forms.Form):
    queries = forms.CharField(required=False, widget=forms.Textarea(attrs={"rows": 3}))
    file = forms.FileField(required=False, widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt"}))

    def supplied(self) -> list[Query]:
        cleaned: dict[str, Any] = self.cleaned_data
        if cleaned["file"] and cleaned["queries"]:
            raise ValidationError("Type queries or choose a file, not both.")
        if upload := cleaned["file"]:
            return queries_from_file(upload.name, read_to_limit(upload))
        return queries_from_lines(cleaned["queries"])
