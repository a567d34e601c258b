"""The base of every admin class: rows, choices and filters scoped to workspaces, and permissions by role."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import get_fields_from_path
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.admin import ModelAdmin

from voicelab.web.admin.deleting import describe_deletion
from voicelab.web.admin.lists import RowList
from voicelab.workspaces.access import (
    Right,
    Role,
    current_workspace,
    enter_workspace,
    has_role,
    is_platform_staff,
    visible_workspaces,
    workspace_if_any,
)
from voicelab.workspaces.models import Workspace, WorkspaceRow


def _workspace_id_of(row: Any) -> int:
    return int(row.pk if isinstance(row, Workspace) else row.workspace_id)


class RolePermissions:
    """Permissions from the member's role, in place of Django's model permissions. Mix into inlines too."""

    read_role = Right.READ
    write_role = Right.EDIT_CONTENT
    # Where deleting needs more than writing.
    delete_role: Role | None = None

    def allows(self, request: HttpRequest, role: Role, row: Model | None = None) -> bool:
        if is_platform_staff(request.user):
            return True
        try:
            return has_role(request, _workspace_id_of(row) if row else current_workspace(request), role)
        except PermissionDenied:
            return False

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, self.read_role)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.read_role, obj)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.write_role, obj)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.write_role, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.delete_role or self.write_role, obj)


def _confine_choices(fields: Iterable[forms.Field], workspace_id: int) -> None:
    for field in fields:
        queryset = getattr(field, "queryset", None)
        if isinstance(field, forms.ModelChoiceField) and queryset is not None:
            if issubclass(queryset.model, WorkspaceRow):
                field.queryset = queryset.filter(workspace=workspace_id)
            elif queryset.model is Workspace:
                field.queryset = queryset.filter(pk=workspace_id)
            elif hasattr(queryset.model, "memberships"):
                field.queryset = queryset.filter(memberships__workspace=workspace_id)


class WorkspaceAdmin(RolePermissions, ModelAdmin):  # type: ignore[misc]
    """Lists, new rows and a form's choices are the current workspace's. Opening a row enters its workspace."""

    # The lookup from a row to its workspace.
    workspace_path = "workspace"
    # What its list says while it has no rows: what they are for, and how to get one.
    when_empty = ""
    # Unfold takes about two milliseconds to draw a row.
    list_per_page = 25
    show_full_result_count = False

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return RowList

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        rows = list(objs)
        chosen = (
            objs if isinstance(objs, QuerySet) else self.model._base_manager.filter(pk__in=[row.pk for row in rows])
        )
        lines, counts, protected = describe_deletion(chosen)
        forbidden = {self.opts.verbose_name for row in rows if not self.has_delete_permission(request, row)}
        return lines, counts, forbidden, protected

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        workspace = workspace_if_any(request)
        if workspace is None or not has_role(request, workspace, self.read_role):
            return rows.none()
        return rows.filter(**{self.workspace_path: workspace.pk})

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        try:
            owner = self.model._base_manager.filter(**{from_field or "pk": object_id}).values(self.workspace_path)
        except (ValidationError, ValueError):
            return None
        workspace = visible_workspaces(request.user, self.read_role).filter(pk__in=owner).first()
        if workspace is None:
            return None
        enter_workspace(request, workspace)
        return super().get_object(request, object_id, from_field)

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*(super().get_exclude(request, obj) or ()), "workspace"]

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [
            # Django's own filter for a relation lists every related row, other workspaces' included.
            (entry, admin.RelatedOnlyFieldListFilter)
            if isinstance(entry, str) and get_fields_from_path(self.model, entry)[-1].is_relation
            else entry
            for entry in super().get_list_filter(request)
            if entry != "workspace"
        ]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form_class: Any = super().get_form(request, obj, change=change, **kwargs)
        if self.model is Workspace:
            return form_class
        workspace_id = _workspace_id_of(obj) if obj else current_workspace(request).pk

        class ScopedForm(form_class):  # type: ignore[misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                if kwargs.get("instance") is None and issubclass(self._meta.model, WorkspaceRow):
                    kwargs["instance"] = self._meta.model(workspace_id=workspace_id)
                super().__init__(*args, **kwargs)
                _confine_choices(self.fields.values(), workspace_id)

            def _get_validation_exclusions(self) -> set[str]:
                # Otherwise a duplicate within the workspace would reach the database instead of the form.
                return set(super()._get_validation_exclusions()) - {"workspace"}

        return ScopedForm


class OwnPageAdmin(WorkspaceAdmin):
    """A row opens its own page rather than a form."""

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        row = self.get_object(request, object_id)
        if row is None:
            raise Http404
        return redirect(row)
