from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.admin import TabularInline
from unfold.decorators import display

from calls.agents import admin as agents_admin  # noqa: F401
from calls.forms import StepForm
from calls.models import Call, Scenario, ScenarioStep
from calls.scenarios.shipped import install_shipped
from voicelab.web.admin.base import OwnPageAdmin, RolePermissions, WorkspaceAdmin
from voicelab.workspaces.access import Right, current_workspace

STATUS_TONES = {"Done": "success", "Running": "info", "Failed": "danger", "Interrupted": "warning"}


@admin.register(Call)
class CallAdmin(OwnPageAdmin):
    """A record is never edited: adding places a call, and opening one leads to the live call or its review."""

    write_role = Right.PLACE_CALLS
    delete_role = Right.DELETE_RECORDS
    list_display = ["name", "state", "source", "is_test", "line", "contact", "length", "started_at"]
    list_filter = ["status", "source", "is_test"]
    list_select_related = ["line", "contact", "workspace"]
    search_fields = ["label"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Call]:
        return super().get_queryset(request).defer("snapshot")

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("calls:place")

    @admin.display(description="Call", ordering="label")
    def name(self, call: Call) -> str:
        return str(call)

    @display(description="Status", ordering="status", label=STATUS_TONES)
    def state(self, call: Call) -> str:
        return call.get_status_display()

    @admin.display(description="Length", ordering="duration_s")
    def length(self, call: Call) -> str | None:
        return None if call.duration_s is None else "{}:{:02}".format(*divmod(round(call.duration_s), 60))


class StepInline(RolePermissions, TabularInline):  # type: ignore[misc]
    model = ScenarioStep
    form = StepForm
    ordering_field = "position"  # type: ignore[assignment]
    hide_ordering_field = True
    extra = 0
    max_num = 200


@admin.register(Scenario)
class ScenarioAdmin(WorkspaceAdmin):
    list_display = ["name", "description"]
    search_fields = ["name"]
    inlines = [StepInline]
    fieldsets = [
        (None, {"fields": ["name", "description", "caller_voice"]}),
        ("Line condition", {"fields": ["phone_band", "noise_snr_db", "echo_db", "packet_loss_percent"]}),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        install_shipped(current_workspace(request))
        return super().changelist_view(request, extra_context)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for step_form in formset:
            step_form.instance.workspace_id = form.instance.workspace_id
        formset.save()
