"""The scenario editor's forms. Checks and answers are written as they are in a file."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from unfold.widgets import UnfoldAdminTextareaWidget

from calls.checks.kinds import Checks, StepChecks
from calls.models import ScenarioStep
from calls.record.unwanted_files import erase_after_commit
from calls.scenarios.files.shapes import Answers
from calls.scenarios.files.yaml_text import YamlText, as_yaml
from calls.scenarios.script import USUAL_TURNS
from voicelab.files.text import MAX_FILE_BYTES

LAST_POSITION = 1000


def _lines(rows: int, placeholder: str = "") -> UnfoldAdminTextareaWidget:
    return UnfoldAdminTextareaWidget(attrs={"rows": rows, "placeholder": placeholder, "style": "field-sizing: content"})


class YamlField(forms.CharField):
    """Edits a JSON column as YAML."""

    def __init__(self, kind: Any, example: str, help_text: str) -> None:
        super().__init__(required=False, strip=False, widget=_lines(3, example), help_text=help_text)
        self._kind = kind

    def prepare_value(self, value: Any) -> str:
        return value if isinstance(value, str) else as_yaml(dict(value)) if value else ""

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.prepare_value(initial).split() != (data or "").split()

    def clean(self, value: Any) -> Any:
        read = YamlText(super().clean(value)).read_as(self._kind)
        return read.as_written() if isinstance(read, StepChecks) else [list(pair) for pair in read.items()]


class RecordingForm(forms.ModelForm[Any]):
    """Refuses an upload that a call could not play, and erases the one that it replaces."""

    recording_field: str

    def clean(self) -> None:
        # Deferred: it loads the audio decoders.
        from calls.audio.utterances import read_utterance

        super().clean()
        upload = self.cleaned_data.get(self.recording_field)
        if upload and self.recording_field in self.changed_data:
            try:
                if upload.size > MAX_FILE_BYTES:
                    raise ValueError(f"It is over {MAX_FILE_BYTES // 1_000_000} MB.")
                read_utterance(upload)
            except ValueError as error:
                raise ValidationError({self.recording_field: f"{upload.name}: {error}"}) from error
            upload.seek(0)

    def save(self, commit: bool = True) -> Any:
        if self.recording_field in self.changed_data and (replaced := self.initial.get(self.recording_field)):
            erase_after_commit(replaced.name)
        return super().save(commit)


class CallerForm(RecordingForm):
    recording_field = "noise"


class ScenarioForm(CallerForm):
    answers = YamlField(
        Answers,
        "phone number: 555-0142",
        "One to a line: what the agent may ask for, a colon, and the answer. The caller gives them after the steps.",
    )
    checks = YamlField(
        Checks, "says: [booked]", "For the whole call, as in a file: says, never_says, tools, heard, limits, judge…"
    )

    class Meta:
        widgets = {name: _lines(2) for name in ("description", "persona", "goal")}

    def clean_max_turns(self) -> int:
        turns: int | None = self.cleaned_data["max_turns"]
        return USUAL_TURNS if turns is None else turns

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("persona") and not self.cleaned_data.get("goal"):
            self.add_error("goal", "A persona needs a goal too.")


class StepForm(RecordingForm):
    recording_field = "recording"

    position = forms.IntegerField(required=False, min_value=0, max_value=LAST_POSITION)
    checks = YamlField(StepChecks, "says: [ninety five dollars]", "For the reply to this step, as in a file.")

    class Meta:
        model = ScenarioStep
        fields = ["position", "action", "text", "after_ms", "checks", "recording"]
        widgets = {"text": _lines(2)}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk is None:
            self.initial.pop("position", None)

    def clean_position(self) -> int:
        """A new step that was not dragged anywhere goes last."""
        position: int | None = self.cleaned_data["position"]
        return LAST_POSITION if position is None else position
