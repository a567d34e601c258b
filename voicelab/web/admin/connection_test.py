"""The Test connection button, for any admin form that sets up a service."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from voicelab.web.admin.base import WorkspaceAdmin


@dataclass(frozen=True)
class ConnectionTest:
    ok: bool
    message: str


class ConnectionAdmin(WorkspaceAdmin):
    """Whoever may save the form may try what is in it."""

    change_form_after_template: Any = "voicelab/test_connection.html"

    def try_row(self, row: Any) -> ConnectionTest:
        """`row` holds what is in the form, and must not be saved."""
        raise NotImplementedError

    def get_urls(self) -> list[URLPattern]:
        routes = [self.post_route(pattern, self.test_form_view, "test") for pattern in ("test/", "<int:pk>/test/")]
        return [*routes, *super().get_urls()]

    def post_route(self, pattern: str, view: Callable[..., HttpResponse], name: str) -> URLPattern:
        guarded: Callable[..., HttpResponse] = self.admin_site.admin_view(require_POST(view))
        return path(pattern, guarded, name=f"{self.opts.app_label}_{self.opts.model_name}_{name}")

    def test_form_view(self, request: HttpRequest, pk: int | None = None) -> JsonResponse:
        saved = self.get_object(request, str(pk)) if pk else None
        if pk and saved is None:
            raise Http404
        if not (self.has_change_permission(request, saved) if saved else self.has_add_permission(request)):
            raise PermissionDenied("Only somebody who may change this service may try it.")
        form = self.get_form(request, saved, change=bool(saved))(request.POST, instance=saved)
        if form.is_valid():
            return JsonResponse(asdict(self.try_row(form.save(commit=False))))
        problems = [f"{field.label}: {field.errors[0]}" for field in form if field.errors]
        return JsonResponse(asdict(ConnectionTest(False, " ".join([*form.non_field_errors(), *problems]))))
