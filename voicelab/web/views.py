from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from rest_framework.request import Request
from rest_framework.views import APIView

from voicelab.web import health
from voicelab.web.metrics import LabCollector
from voicelab.web.navigation import links_for, opening_link
from voicelab.workspaces.access import Right, visible_workspaces


def first_page(request: HttpRequest) -> HttpResponse:
    return redirect(opening_link(request, links_for(request)))


@require_safe
@never_cache
def healthz(request: HttpRequest, checks: Iterable[str] = health.CHECKS) -> HttpResponse:
    failing = health.failing(checks)
    return JsonResponse({"ok": not failing, "waiting_for": failing}, status=503 if failing else 200)


class MetricsView(APIView):
    """Counts of rows cover only the workspaces that the token or user administers."""

    read_role = Right.MANAGE_ACCESS
    schema = None

    def get(self, request: Request) -> HttpResponse:
        collector = LabCollector(visible_workspaces(request.user, Right.MANAGE_ACCESS))
        return HttpResponse(generate_latest(collector), content_type=CONTENT_TYPE_PLAIN_0_0_4)
