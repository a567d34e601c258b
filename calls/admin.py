from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.decorators import display

from calls.agents import admin as agents_admin  # noqa: F401
from calls.models import Call
from calls.scenarios import admin as scenarios_admin  # noqa: F401
from voicelab.web.admin.base import OwnPageAdmin
from voicelab.workspaces.access import Right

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
