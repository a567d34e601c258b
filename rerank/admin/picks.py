from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminSelectWidget

from rerank.models import Picks
from rerank.retrieval.options import options_for
from rerank.retrieval.picks import VOICE, WRITTEN, change_picks, effective_picks, list_choices, validate_picks
from voicelab.inference.servers import endpoints_for
from voicelab.web.admin.base import WorkspaceAdmin
from voicelab.workspaces.access import current_workspace


class PicksAdminForm(forms.ModelForm[Picks]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        workspace_id = self.instance.workspace_id
        self.listing = list_choices(workspace_id)
        lanes = {
            WRITTEN: options_for(
                "written", self.instance.rag_rerank_model, endpoints_for(workspace_id).rerank.model, self.listing, None
            ),
            VOICE: options_for(
                "voice", self.instance.rag_rerank_voice_model, effective_picks(workspace_id).written, self.listing, None
            ),
        }
        # A viewer's form has no fields.
        for key, field in self.fields.items():
            # Only the widget holds the choices, so that it is validate_picks that refuses a name.
            field.widget = UnfoldAdminSelectWidget(choices=[(option.value, str(option)) for option in lanes[key]])
            field.help_text = format_html(
                '{} <b class="lab-error">{}</b> <a class="lab-link" href="{}">See each one\'s price.</a>',
                field.help_text,
                self.listing.problem or "",
                reverse("rerank:settings"),
            )

    def clean(self) -> None:
        super().clean()
        validate_picks(self.instance.workspace_id, self.cleaned_data, self.listing)


@admin.register(Picks)
class PicksAdmin(WorkspaceAdmin):
    when_empty = "Compare rerankers, then pick one for written and one for spoken turns."
    form = PicksAdminForm
    fields = [WRITTEN, VOICE]
    list_display = ["__str__", "written", "spoken"]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        # Every workspace has picks, if only empty ones, so there is nothing to add.
        if self.has_view_permission(request):
            Picks.objects.get_or_create(workspace=current_workspace(request))
        return super().changelist_view(request, extra_context)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        # Hidden, not forbidden: deleting a workspace in the admin needs the permission.
        return super().render_change_form(request, {**context, "show_delete": False}, *args, **kwargs)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        change_picks(obj.workspace_id, {key: form.cleaned_data[key] for key in form.changed_data}, form.listing)

    @admin.display(description="Written turns use")
    def written(self, picks: Picks) -> str:
        return effective_picks(picks.workspace_id).written

    @admin.display(description="Spoken turns use")
    def spoken(self, picks: Picks) -> str:
        return effective_picks(picks.workspace_id).voice
