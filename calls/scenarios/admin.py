from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import StackedInline

from calls.models import Scenario, ScenarioStep
from calls.scenarios.files.shapes import MOST_STEPS
from calls.scenarios.forms import ScenarioForm, StepForm
from calls.scenarios.script import SPOKEN_ACTIONS
from calls.scenarios.shipped import install_shipped
from voicelab.web.admin.base import RolePermissions, WorkspaceAdmin
from voicelab.workspaces.access import current_workspace

CALLER_FIELDS: list[Any] = [
    ("caller_voice", "speed", "dictation_pause_ms"),
    ("noise_snr_db", "echo_db", "packet_loss_percent"),
    "noise",
    "phone_band",
]


class StepInline(RolePermissions, StackedInline):  # type: ignore[misc]
    model = ScenarioStep
    form = StepForm
    fields = ["position", ("action", "after_ms"), "text", "checks", ("recording", "listen")]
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


@admin.register(Scenario)
class ScenarioAdmin(WorkspaceAdmin):
    form = ScenarioForm
    list_display = ["name", "description"]
    search_fields = ["name"]
    inlines = [StepInline]
    fieldsets = [
        (None, {"fields": ["name", "description", "checks"]}),
        ("After the steps", {"fields": ["answers", ("persona", "goal"), "max_turns"]}),
        ("How the caller sounds", {"fields": CALLER_FIELDS}),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        install_shipped(current_workspace(request))
        return super().changelist_view(request, extra_context)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for step_form in formset:
            step_form.instance.workspace_id = form.instance.workspace_id
        formset.save()
