from collections.abc import Collection, Mapping
from typing import Any

from django import forms

from voicelab.directory.finding import get_or_create_contact
from voicelab.directory.models import Contact
from voicelab.profiles.models import Draft
from voicelab.workspaces.models import Workspace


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
    contact_id = forms.ModelChoiceField(
        Contact.objects.none(), required=False, error_messages={"invalid_choice": "This workspace has no such contact."}
    )
    contact = forms.CharField(required=False, max_length=40)

    def __init__(self, query: Mapping[str, str], workspace_ids: Collection[int]) -> None:
        only = {"workspace": next(iter(workspace_ids))} if len(workspace_ids) == 1 else {}
        super().__init__({**only, **query})
        fields: dict[str, Any] = self.fields
        fields["workspace"].queryset = Workspace.objects.filter(pk__in=workspace_ids)

    def clean_workspace(self) -> Any:
        """The fields after it offer only its rows."""
        workspace = self.cleaned_data["workspace"]
        fields: dict[str, Any] = self.fields
        fields["draft"].queryset = Draft.objects.filter(workspace=workspace)
        fields["contact_id"].queryset = Contact.objects.filter(workspace=workspace)
        return workspace

    def clean_contact(self) -> Contact | None:
        known: Contact | None = self.cleaned_data.get("contact_id")
        number = self.cleaned_data["contact"]
        if known or self.errors or not number:
            return known
        return get_or_create_contact(self.cleaned_data["workspace"], number)
