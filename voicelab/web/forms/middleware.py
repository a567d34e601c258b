from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from voicelab.web.errors import error_response
from voicelab.web.forms.repeats import answer_once
from voicelab.web.forms.stamps import FIELD, Stamp
from voicelab.web.forms.unsent import keep_unsent
from voicelab.workspaces.access import is_navigation, note_drawn_in, stay_in_workspace

OUT_OF_DATE = "This form is out of date, or came from another site. Nothing was changed. Open its page again."


class FormMiddleware(MiddlewareMixin):
    """Acts on a form's stamp. A program's request has none, and passes untouched."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponseBase], args: Any, kwargs: Any
    ) -> HttpResponseBase | None:
        # The API and Twilio's hooks are exempt, and read their own bodies.
        if getattr(view, "csrf_exempt", False) or not _is_stamped(request):
            return None
        if (stamp := Stamp.read(request.POST[FIELD])) is None:
            return error_response(request, HTTPStatus.FORBIDDEN, OUT_OF_DATE)
        note_drawn_in(request, stamp.workspace_id)
        if not is_navigation(request):
            return None
        if stamp.user_id != request.user.pk:
            return keep_unsent(request, stamp)

        def answer() -> HttpResponseBase:
            response = view(request, *args, **kwargs)
            return response.render() if isinstance(response, SimpleTemplateResponse) else response

        response = answer_once(request, answer)
        stay_in_workspace(request)
        return response


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponseBase:
    """Signing in again, in any tab, outdates the CSRF token of every form that is open."""
    if _is_stamped(request) and is_navigation(request) and (stamp := Stamp.read(request.POST[FIELD])):
        return keep_unsent(request, stamp)
    return error_response(request, HTTPStatus.FORBIDDEN, OUT_OF_DATE)


def _is_stamped(request: HttpRequest) -> bool:
    if request.method != "POST" or request.path in (reverse("admin:login"), reverse("admin:logout")):
        return False
    return FIELD in request.POST
