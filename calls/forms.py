from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from calls.agents.finding import find_agent
from calls.models import Agent, Call, Scenario
from calls.scenarios.shipped import DEFAULT_SCENARIO
from voicelab.directory.finding import find_contact, read_number
from voicelab.directory.models import Contact, Line
from voicelab.profiles.drafts import check_aim, is_aimed_at
from voicelab.profiles.forms import offer_latest_drafts
from voicelab.profiles.layers import Purpose
from voicelab.profiles.models import Draft
from voicelab.workspaces.models import Workspace


class ScenarioChoice(forms.ModelChoiceField[Scenario]):
    def label_from_instance(self, obj: Scenario) -> str:
        return f"{obj.name}: {obj.description}" if obj.description else obj.name


class WorkspaceForm(forms.Form):
    """Offers only one workspace's rows."""

    def __init__(self, workspace: Workspace, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.workspace = workspace
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                if field.queryset.model is Draft:
                    offer_latest_drafts(self[name], workspace)
                else:
                    field.queryset = field.queryset.model._default_manager.filter(workspace=workspace)


class AgentChoice(forms.ModelChoiceField[Agent]):
    """By name, so that a link can choose one."""

    def __init__(self, **options: Any) -> None:
        options = {"required": False, "empty_label": "The Lab's own engine", **options}
        super().__init__(Agent.objects.none(), to_field_name="name", **options)


class TestCallForm(WorkspaceForm):
    """Its cleaned data are the arguments of `place_test_call`."""

    agent = AgentChoice()
    scenario = ScenarioChoice(Scenario.objects.none(), to_field_name="name", empty_label=None)
    draft = forms.ModelChoiceField(
        Draft.objects.none(),
        required=False,
        empty_label="None: the live settings",
        help_text="A draft applies to this call only.",
    )
    line = forms.ModelChoiceField(Line.objects.none(), required=False, empty_label="The draft's line, if it has one")
    purpose = forms.ChoiceField(choices=[("", "The draft's or the line's"), *Purpose.choices], required=False)
    contact = forms.CharField(required=False, label="Contact's number", help_text="Empty for an unknown caller.")
    agent_url = forms.CharField(
        required=False,
        label="Or an agent's address",
        help_text="For one call to an agent that is not saved, such as ws://localhost:7860/ws.",
    )

    def __init__(self, workspace: Workspace, *args: Any, may_set_address: bool, **kwargs: Any) -> None:
        super().__init__(workspace, *args, **kwargs)
        if not may_set_address:
            del self.fields["agent_url"]

    def clean_purpose(self) -> str | None:
        return self.cleaned_data["purpose"] or None

    def clean_contact(self) -> Contact | None:
        number = self.cleaned_data["contact"]
        return find_contact(self.workspace, read_number(self.workspace, Contact, number)) if number else None

    def clean(self) -> None:
        if address := self.cleaned_data.pop("agent_url", ""):
            if self.cleaned_data.get("agent"):
                raise ValidationError("Choose a saved agent or give an address, not both.")
            try:
                self.cleaned_data["agent"] = find_agent(self.workspace, address)
            except ValidationError as error:
                raise ValidationError({"agent_url": error.messages}) from None
        if draft := self.cleaned_data.get("draft"):
            line, contact = self.cleaned_data.get("line"), self.cleaned_data.get("contact")
            purpose = self.cleaned_data.get("purpose")
            check_aim(draft, purpose=purpose, line=line and line.number, contact=contact and contact.number)


def agent_choice(reference: str | None) -> dict[str, str | None]:
    """The form's initial values for an agent's name or address."""
    return {"agent": None, "agent_url": reference} if ":" in (reference or "") else {"agent": reference}


def choices_of(earlier: Call, draft: Draft | None) -> dict[str, Any]:
    """The form's initial values for calling again. A draft that has since been aimed elsewhere is called there."""
    snapshot = earlier.read_snapshot()
    choices: dict[str, Any] = {
        "draft": draft,
        **agent_choice(earlier.agent.name if earlier.agent else snapshot.agent_url),
    }
    if snapshot.scenario:
        choices["scenario"] = snapshot.scenario.get("name", DEFAULT_SCENARIO)
    if draft:
        was_moved = snapshot.draft and snapshot.draft.layer not in ("", draft.layer_name)
        if was_moved or not is_aimed_at(draft, purpose=snapshot.purpose, line=snapshot.line, contact=snapshot.contact):
            return choices
    contact = earlier.contact and earlier.contact.number
    return choices | {"line": earlier.line, "purpose": earlier.purpose, "contact": contact}
