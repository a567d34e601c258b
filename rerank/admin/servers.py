from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, JsonResponse
from django.urls import URLPattern

from rerank.retrieval.picks import effective_picks, follow_server
from rerank.servers import delete_server, models_in_use, names_in_profiles, save_server, try_role
from voicelab.inference.dialects import ROLES
from voicelab.inference.forms import SERVER_FIELDS, ServerForm
from voicelab.inference.models import ModelServer
from voicelab.inference.servers import endpoint_of, endpoints_for
from voicelab.inference.trials import try_connection
from voicelab.web.admin.connection_test import ConnectionAdmin, ConnectionTest
from voicelab.workspaces.access import Right, current_workspace, is_platform_staff


@contextmanager
def _changing_servers(request: HttpRequest, workspace_id: int) -> Iterator[None]:
    """Names that were chosen for one server may mean nothing to the next."""
    before, picks_before = endpoints_for(workspace_id), effective_picks(workspace_id)
    yield
    after = endpoints_for(workspace_id)
    moved = [role for role in ROLES if getattr(before, role).base_url != getattr(after, role).base_url]
    if "rerank" in moved and (cleared := follow_server(workspace_id, picks_before)):
        messages.warning(
            request,
            f"Reranker picks that this server does not list were cleared: {', '.join(cleared)}. "
            "Pick again under Reranker picks if its own model does not suit.",
        )
    for role in moved:
        if names := names_in_profiles(workspace_id, role):
            messages.warning(
                request,
                f"Live profiles name {', '.join(names)}. Calls on the cascade will ask the new {role} server for that.",
            )


@admin.register(ModelServer)
class ModelServerAdmin(ConnectionAdmin):
    """The Lab connects to these addresses from inside its network, so only platform staff may set or try them."""

    when_empty = "The built-in models do every job. Add a server to use your own for one of them."
    form = ServerForm
    read_role = Right.USE_SERVERS
    list_display = ["role", "dialect", "address", "model", "has_key"]
    change_list_template = "rerank/admin/server_list.html"
    list_before_template: Any = "rerank/admin/servers_in_use.html"

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_platform_staff(request.user)

    has_change_permission = has_delete_permission = has_add_permission

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if not is_platform_staff(request.user):
            return SERVER_FIELDS
        return [*SERVER_FIELDS, "new_key", *(["remove_key"] if obj and obj.api_key else [])]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        workspace = current_workspace(request)
        endpoints = endpoints_for(workspace.pk)
        row_ids = dict(ModelServer.objects.filter(workspace=workspace).values_list("role", "pk"))
        in_use = [
            {
                "role": role,
                "endpoint": getattr(endpoints, role),
                "models": models_in_use(workspace.pk, endpoints, role),
                "pk": row_ids.get(role),
            }
            for role in ROLES
        ]
        context: dict[str, Any] = {**(extra_context or {}), "in_use": in_use, "workspace": workspace}
        return super().changelist_view(request, context)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        with _changing_servers(request, obj.workspace_id):
            save_server(obj)
        if form.warning:
            messages.warning(request, f"The model's name was not checked. {form.warning}")

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        with _changing_servers(request, obj.workspace_id):
            delete_server(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[ModelServer]) -> None:
        for server in queryset:
            self.delete_model(request, server)

    def get_urls(self) -> list[URLPattern]:
        return [self.post_route("test/<slug:role>/", self.test_role_view, "test_role"), *super().get_urls()]

    def try_row(self, row: ModelServer) -> ConnectionTest:
        return try_connection(endpoint_of(row), row.role)

    def test_role_view(self, request: HttpRequest, role: str) -> JsonResponse:
        if not is_platform_staff(request.user):
            raise PermissionDenied("Only platform staff may try a model server.")
        if role not in ROLES:
            raise Http404
        return JsonResponse(asdict(try_role(current_workspace(request).pk, role)))

    @admin.display(description="Key", boolean=True)
    def has_key(self, server: ModelServer) -> bool:
        return bool(server.api_key)
