from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldBooleanWidget

from rerank.dialects import ROLES
from rerank.models import ModelServer
from rerank.server_setup import ConnectionTest, delete_server, same_origin, save_server, try_connection, validate_server
from rerank.servers import endpoint_of, endpoints_for
from voicelab.profiles.access import Role, current_workspace, is_platform_staff
from voicelab.profiles.admin.base import WorkspaceAdmin

SERVER_FIELDS = ["role", "dialect", "address", "model"]


class ServerForm(forms.ModelForm[ModelServer]):
    """The key is no model field of this form, so no page or history entry can show it."""

    new_key = forms.RegexField(
        r"^[ -~]*\Z",
        error_messages={"invalid": "A key has only plain letters, digits and signs. Copy it again."},
        strip=True,
        label="API key",
        required=False,
        max_length=4096,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown again. Leave it empty to keep the saved one.",
    )
    remove_key = forms.BooleanField(label="Remove the saved key", required=False, widget=UnfoldBooleanWidget)
    warning: str | None = None

    class Meta:
        model = ModelServer
        fields = SERVER_FIELDS

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        saved, cleaned = self.instance, self.cleaned_data
        key = cleaned["new_key"] or ("" if cleaned["remove_key"] else saved.api_key)
        if key and not cleaned["new_key"] and not same_origin(cleaned["address"], saved.address):
            raise ValidationError({"new_key": "The saved key is not sent to a new address. Enter a key, or remove it."})
        proposed = ModelServer(api_key=key, **{name: cleaned[name] for name in SERVER_FIELDS})
        self.warning = validate_server(proposed)
        saved.api_key, cleaned["model"] = key, proposed.model


@admin.register(ModelServer)
class ModelServerAdmin(WorkspaceAdmin):
    """The Lab connects to these addresses from inside its network, so only platform staff may set or try them."""

    form = ServerForm
    read_role = Role.OPERATOR
    list_display = ["role", "dialect", "address", "model", "has_key"]
    change_list_template = "rerank/admin/server_list.html"
    list_before_template: Any = "rerank/admin/servers_in_use.html"
    change_form_after_template: Any = "rerank/admin/test_connection.html"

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
        in_use = [{"role": role, "endpoint": getattr(endpoints, role), "pk": row_ids.get(role)} for role in ROLES]
        context: dict[str, Any] = {**(extra_context or {}), "in_use": in_use, "workspace": workspace}
        return super().changelist_view(request, context)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        save_server(obj)
        if form.warning:
            messages.warning(request, f"The model's name was not checked. {form.warning}")

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        delete_server(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[ModelServer]) -> None:
        for server in queryset:
            delete_server(server)

    def get_urls(self) -> list[URLPattern]:
        def route(pattern: str, view: Any, name: str) -> URLPattern:
            guarded: Callable[..., HttpResponse] = self.admin_site.admin_view(require_POST(view))
            return path(pattern, guarded, name=f"rerank_modelserver_{name}")

        return [
            route("test/", self.test_form_view, "test"),
            route("<int:pk>/test/", self.test_form_view, "test"),
            route("test/<slug:role>/", self.test_role_view, "test_role"),
            *super().get_urls(),
        ]

    def test_form_view(self, request: HttpRequest, pk: int | None = None) -> JsonResponse:
        """Try what is in the form, without saving it."""
        self._require_staff(request)
        form = ServerForm(request.POST, instance=get_object_or_404(ModelServer, pk=pk) if pk else None)
        if form.is_valid():
            return JsonResponse(asdict(try_connection(endpoint_of(form.instance), form.instance.role)))
        problems = [f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()]
        return JsonResponse(asdict(ConnectionTest(False, " ".join(problems))))

    def test_role_view(self, request: HttpRequest, role: str) -> JsonResponse:
        self._require_staff(request)
        if role not in ROLES:
            raise Http404
        return JsonResponse(asdict(try_connection(getattr(endpoints_for(current_workspace(request).pk), role), role)))

    def _require_staff(self, request: HttpRequest) -> None:
        if not is_platform_staff(request.user):
            raise PermissionDenied("Only platform staff may try a model server.")

    @admin.display(description="Key", boolean=True)
    def has_key(self, server: ModelServer) -> bool:
        return bool(server.api_key)
