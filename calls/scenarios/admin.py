from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import StackedInline
from unfold.decorators import action

from calls.models import Scenario, ScenarioStep
from calls.scenarios.files.shapes import MOST_STEPS
from calls.scenarios.forms import ScenarioForm, StepForm
from calls.scenarios.script import SPOKEN_ACTIONS
from calls.scenarios.shipped import install_shipped
from voicelab.web.admin.base import RolePermissions, WorkspaceAdmin
from voicelab.workspaces.access import current_workspace

CALLER_FIELDS = [
    "caller_voice",
    "speed",
    "dictation_pause_ms",
    "phone_band",
    "noise",
    "noise_snr_db",
    "echo_db",
    "packet_loss_percent",
]


class StepInline(RolePermissions, StackedInline):  # type: ignore[misc]
    model = ScenarioStep
    form = StepForm
    fields = ["position", "action", "text", "listen", "after_ms", "checks", "recording"]
    readonly_fields = ["listen"]
    ordering_field = "position"  # type: ignore[assignment]
    hide_ordering_field = True
    extra = 0
    max_num = MOST_STEPS

    @admin.display(description="Listen, as saved")
    def listen(self, step: ScenarioStep) -> str:
        if not step.pk or step.action not in SPOKEN_ACTIONS:
            return "Nothing to play."
        source = step.recording.url if step.recording else reverse("calls:step_speech", args=[step.pk])
        return format_html('<audio controls preload="none" src="{}" style="max-width: 100%"></audio>', source)


class InFilesAdmin(WorkspaceAdmin):
    """Of rows that are imported from scenario files, and exported to them."""

    actions = ["export"]
    actions_list: Any = ["import_files", "export_all"]

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for inline_form in formset:
            inline_form.instance.workspace_id = form.instance.workspace_id
        formset.save()

    @admin.action(description="Export as YAML", permissions=["view"])
    def export(self, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse:
        query = urlencode([(str(self.opts.model_name), row.name) for row in rows])
        return redirect(f"{reverse('tuning:export_scenarios')}?{query}")

    @action(description="Export all", icon="download", url_path="export")  # type: ignore[operator]
    def export_all(self, request: HttpRequest) -> HttpResponse:
        return redirect("tuning:export_scenarios")

    @action(description="Import", icon="upload", permissions=["add"], url_path="import")  # type: ignore[operator]
    def import_files(self, request: HttpRequest) -> HttpResponse:
        return redirect("tuning:import_scenarios")


@admin.register(Scenario)
class ScenarioAdmin(InFilesAdmin):
    when_empty = "A scenario is what a test caller says. Add one, or import a file."
    form = ScenarioForm
    list_display = ["name", "description"]
    search_fields = ["name"]
    inlines = [StepInline]
    actions_list: Any = ["draft_from_knowledge", "import_files", "export_all"]
    fieldsets = [
        (None, {"fields": ["name", "description", "checks"]}),
        ("After the steps", {"fields": ["answers", "persona", "goal", "max_turns"]}),
        ("How the caller sounds", {"fields": [*CALLER_FIELDS]}),
    ]

    @action(description="Draft from knowledge", permissions=["add"], url_path="draft")  # type: ignore[operator]
    def draft_from_knowledge(self, request: HttpRequest) -> HttpResponse:
        return redirect(f"{reverse('tuning:import_scenarios')}?from_knowledge")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        install_shipped(current_workspace(request))
        return super().changelist_view(request, extra_context)
