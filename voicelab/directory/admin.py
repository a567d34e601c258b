"""Lines, contacts and the table of regional languages."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from unfold.decorators import action

from voicelab.directory.models import Contact, Line, RegionalLanguage
from voicelab.directory.numbers import normalise_number
from voicelab.profiles.admin.audited import AuditedAdmin
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Profile
from voicelab.profiles.views.live import new_draft_url
from voicelab.web.admin.base import WorkspaceAdmin
from voicelab.web.panels import panels_for
from voicelab.workspaces.access import Right


class NumberedForm(forms.ModelForm[Any]):
    def clean_number(self) -> str:
        number = normalise_number(self.cleaned_data["number"], self.instance.workspace.region)
        if type(self.instance).objects.filter(workspace=self.instance.workspace, number=number).exists():
            raise forms.ValidationError(f"The workspace already has {number}.")
        return number


class NumberedAdmin(WorkspaceAdmin):
    scope: Layer
    form = NumberedForm
    search_fields = ["number", "name"]
    ordering = ["workspace_id", "number"]
    change_form_outer_after_template: Any = "profiles/_numbered.html"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Profiles and call records refer to it by its number.
        return ["number"] if obj else []

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if row := context.get("original"):
            subject = {"contact_id": row.pk} if self.scope == Layer.CONTACT else {"line": row.number}
            query = urlencode({"workspace": row.workspace_id, **subject})
            context |= {
                "panels": panels_for(request, row),
                "profile": Profile.objects.filter(
                    workspace=row.workspace_id, scope=self.scope, target=row.number
                ).first(),
                "who_gets_what_url": f"{reverse('profiles:who_gets_what')}?{query}",
                "new_draft_url": new_draft_url(row.workspace_id, self.scope, row.number),
            }
        return super().render_change_form(request, context, *args, **kwargs)


@admin.register(Line)
class LineAdmin(NumberedAdmin, AuditedAdmin):  # type: ignore[misc]
    when_empty = "A line is a phone number that is called. Add one to give it settings of its own."
    scope = Layer.LINE
    list_display = ["number", "name", "purpose"]
    fields = ["number", "name", "purpose"]


@admin.register(Contact)
class ContactAdmin(NumberedAdmin):
    when_empty = "Add a caller's number to give them a name, a language and settings of their own."
    scope = Layer.CONTACT
    delete_role = Right.DELETE_RECORDS
    list_display = ["number", "name", "city", "state", "language"]
    fields = ["number", "name", "city", "state", "language", "notes"]
    actions_list: Any = ["import_file"]

    @action(description="Import CSV", icon="upload", permissions=["add"], url_path="import")  # type: ignore[operator]
    def import_file(self, request: HttpRequest) -> HttpResponse:
        return redirect("profiles:import_contacts")


@admin.register(RegionalLanguage)
class RegionalLanguageAdmin(AuditedAdmin):
    when_empty = "Add a place and its language, for contacts who have no language set."
    list_display = ["place", "other_names", "state", "language"]
    search_fields = ["place", "other_names", "state"]
