"""The form that saves an agent. Everybody may see its name and address; only platform staff may change them."""

import asyncio
from collections.abc import Mapping
from typing import Any, get_origin

import pydantic
from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from calls.agents.dials import dial_for
from calls.agents.schemes import SCHEMES
from calls.agents.secrets import PARTS, AgentSecrets, check_secrets, saved_parts
from calls.models import Agent
from calls.phone.twilio_api import account_of, check_account
from voicelab.profiles.controls.platforms import platform_name
from voicelab.web.admin.connection_test import ConnectionAdmin, ConnectionTest
from voicelab.web.admin.lists import OwnPageList
from voicelab.web.admin.secret_forms import SecretField
from voicelab.workspaces.access import Right, Role, is_platform_staff

ABOUT_SECRETS = "Stored encrypted and never shown again. Leave one empty to keep what is saved."


class _AgentForm(forms.ModelForm[Agent]):
    forget = forms.MultipleChoiceField(
        label="Forget these saved secrets", required=False, widget=UnfoldAdminCheckboxSelectMultipleWidget
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        forget: Any = self.fields["forget"]
        forget.choices = [(name, PARTS[name][0]) for name in saved_parts(self.instance.secrets)]
        if "address" in self.fields:
            examples = ", ".join(scheme.example for scheme in SCHEMES)
            self.fields["address"].help_text = f"One of {examples}. Empty for an agent that the Lab never calls."

    def clean(self) -> None:
        kept = self.instance.secrets.model_dump(exclude=set(self.cleaned_data.get("forget", ())))
        typed = {name: _read(name, text) for name in PARTS if (text := self.cleaned_data.get(name))}
        self.instance.secrets = check_secrets(AgentSecrets.model_validate(kept | typed))


AgentForm: Any = type("AgentForm", (_AgentForm,), {name: SecretField(*about) for name, about in PARTS.items()})


def _read(name: str, text: str) -> Any:
    kind = get_origin(AgentSecrets.model_fields[name].annotation)
    if kind is tuple:
        return text.replace(",", " ").split()
    if kind is not dict:
        return text
    try:
        return pydantic.TypeAdapter(dict[str, str]).validate_json(text)
    except pydantic.ValidationError:
        raise ValidationError({name: 'Write a JSON object of texts, such as {"name": "value"}.'}) from None


@admin.register(Agent)
class AgentAdmin(ConnectionAdmin):
    when_empty = "Add the address of an agent that you run, to call it and tune it from here."
    # No member has it for an agent; see `allows`.
    write_role = Right.SET_UP
    form = AgentForm
    list_display = ["name", "address", "platform", "version"]
    search_fields = ["name"]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return OwnPageList

    def allows(self, request: HttpRequest, role: Role, row: Any = None) -> bool:
        """The Lab connects to this address from inside its network."""
        return super().allows(request, role, row) if role == self.read_role else is_platform_staff(request.user)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets: list[tuple[str | None, Mapping[str, Any]]] = [
            (None, {"fields": ["name", "address", "version", "platform"]}),
            ("Settings and load", {"fields": ["line", "purpose", "calls_at_once"]}),
        ]
        if is_platform_staff(request.user):
            forget = ["forget"] if obj and obj.sealed_secrets else []
            fieldsets.append(("Secrets", {"fields": [*PARTS, *forget], "description": ABOUT_SECRETS}))
        return fieldsets

    def try_row(self, row: Agent) -> ConnectionTest:
        # Deferred: they load the audio stack.
        from calls.engines.base import CallFault
        from calls.transports.outgoing.probing import probe

        if not row.address:
            return ConnectionTest(False, "There is no address to try.")
        try:
            dial = dial_for(row)
            if row.is_phone_number:
                status = check_account(account_of(row.workspace_id))
                said = f"The Twilio account is {status}. Ringing costs money, so only a test call tries the number."
                return ConnectionTest(status == "active", said)
            probed = asyncio.run(probe(dial))
        except ValidationError as error:
            return ConnectionTest(False, " ".join(error.messages))
        except CallFault as fault:
            return ConnectionTest(False, str(fault))
        sentences = [
            "It answered and spoke." if probed.heard_audio else "It answered, and waits for the caller to speak."
        ]
        if probed.platform or probed.version:
            known = (platform_name(probed.platform or ""), probed.version and f"version {probed.version}")
            sentences.append(f"It says that it is {', '.join(filter(None, known))}.")
        if row.takes_settings:
            sentences.append(f"It reported {len(probed.settings or ()) or 'none'} of its settings.")
        return ConnectionTest(True, row.secrets.hidden_in(" ".join(sentences)))
