from collections.abc import Collection, Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from voicelab.profiles.directory import get_or_create_contact
from voicelab.profiles.models import Contact, Draft, Workspace


class CallForm(forms.Form):
    """The query of a call's socket. A client with one workspace, as every token has, need not name it."""

    workspace = forms.ModelChoiceField(
        Workspace.objects.none(),
        error_messages={
            "required": "Name the workspace to call.",
            "invalid_choice": "You are not an operator of that workspace.",
        },
    )
    draft = forms.ModelChoiceField(
        Draft.objects.none(), required=False, error_messages={"invalid_choice": "This workspace has no such draft."}
    )
    contact = forms.CharField(required=False, max_length=40)

    def __init__(self, query: Mapping[str, str], workspace_ids: Collection[int]) -> None:
        only = {"workspace": next(iter(workspace_ids))} if len(workspace_ids) == 1 else {}
        super().__init__({**only, **query})
        fields: dict[str, Any] = self.fields
        fields["workspace"].queryset = Workspace.objects.filter(pk__in=workspace_ids)
        fields["draft"].queryset = Draft.objects.filter(workspace__in=workspace_ids)

    def clean_draft(self) -> Draft | None:
        draft: Draft | None = self.cleaned_data["draft"]
        if draft and draft.workspace != self.cleaned_data.get("workspace"):
            raise ValidationError(self.fields["draft"].error_messages["invalid_choice"])
        return draft

    def clean_contact(self) -> Contact | None:
        number = self.cleaned_data["contact"]
        return get_or_create_contact(self.cleaned_data["workspace"], number) if number and not self.errors else None
