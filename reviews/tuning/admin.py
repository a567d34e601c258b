from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.admin import StackedInline

from calls.scenarios.admin import CALLER_FIELDS, InFilesAdmin
from calls.scenarios.files.shapes import MOST_CALLERS
from calls.scenarios.forms import CallerForm
from calls.scenarios.shipped import install_shipped
from reviews.tuning.models import Run, Suite, SuiteCaller
from reviews.tuning.runs.starting import start_suite
from voicelab.web.admin.base import OwnPageAdmin, RolePermissions
from voicelab.workspaces.access import Right, acting_user, current_workspace


@admin.register(Run)
class RunAdmin(OwnPageAdmin):
    when_empty = "Start a Tune, an experiment or a suite, and it is listed here."
    write_role = Right.PLACE_CALLS
    delete_role = Right.DELETE_RECORDS
    list_display = ["name", "kind", "status", "started_by", "created_at"]
    list_filter = ["kind", "status"]
    list_select_related = ["started_by", "workspace"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).defer("plan", "result")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class CallerInline(RolePermissions, StackedInline):  # type: ignore[misc]
    model = SuiteCaller
    form = CallerForm
    fields = ["name", *CALLER_FIELDS]
    extra = 0
    max_num = MOST_CALLERS


@admin.register(Suite)
class SuiteAdmin(InFilesAdmin):
    when_empty = "A suite calls several scenarios and passes or fails them together. Add one to catch regressions."
    inlines = [CallerInline]
    list_display = ["name", "agent", "line", "min_score", "every_hours"]
    list_select_related = ["agent", "line", "workspace"]
    autocomplete_fields = ["scenarios"]
    actions = ["run_now", "export"]

    def get_form(self, *args: Any, **kwargs: Any) -> Any:
        labels = {"max_median_wait_s": "Max median wait (s)", "max_wait_s": "Max wait (s)"}
        return super().get_form(*args, labels=labels, **kwargs)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        install_shipped(current_workspace(request))
        return super().add_view(request, *args, **kwargs)

    @admin.action(description="Run now", permissions=["change"])
    def run_now(self, request: HttpRequest, suites: QuerySet[Suite]) -> HttpResponse | None:
        runs = []
        for suite in suites:
            try:
                runs.append(start_suite(suite.workspace, suite, user=acting_user(request)))
            except ValidationError as error:
                messages.error(request, f"Suite {suite} could not start. {' '.join(error.messages)}")
        if not runs:
            return None
        return redirect(runs[0] if len(runs) == 1 else "admin:tuning_run_changelist")
