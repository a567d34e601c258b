"""The admin of a table whose every edit is a change that can be undone."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from voicelab.profiles.models import Change
from voicelab.profiles.row_changes import Row, delete_row, save_row
from voicelab.web.admin.base import WorkspaceAdmin
from voicelab.workspaces.access import Right, acting_user


class AuditedAdmin(WorkspaceAdmin):
    write_role = Right.EDIT_DIRECTORY

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if recorded := save_row(obj, acting_user(request)):
            _offer_undo(request, recorded)

    def delete_model(self, request: HttpRequest, obj: Row) -> None:
        _offer_undo(request, delete_row(obj, acting_user(request)))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            delete_row(row, acting_user(request))
        messages.info(request, "Each deletion can be undone under Changes.")


def _offer_undo(request: HttpRequest, change: Change) -> None:
    messages.info(request, format_html('It can be undone: <a href="{}">{}</a>.', change.get_absolute_url(), change))
