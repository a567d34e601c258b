from collections.abc import Iterable

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from voicelab import health
from voicelab.navigation import links_for


def first_page(request: HttpRequest) -> HttpResponse:
    """The Lab opens on the first entry of its sidebar."""
    links = links_for(request)
    return redirect(links[0]["link"]) if links else admin.site.index(request)


@require_safe
@never_cache
def healthz(request: HttpRequest, checks: Iterable[str] = health.CHECKS) -> HttpResponse:
    failing = health.failing(checks)
    return JsonResponse({"ok": not failing, "waiting_for": failing}, status=503 if failing else 200)
