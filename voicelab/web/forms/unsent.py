"""A form that arrives after its sign-in has ended is kept, and offered again once its author has signed in."""

import secrets
from datetime import timedelta
from http import HTTPStatus
from urllib.parse import urlencode

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.debug import SafeExceptionReporterFilter
from django.views.decorators.http import require_safe

from voicelab.web.errors import error_response
from voicelab.web.forms.models import SealedForm
from voicelab.web.forms.seals import Seal
from voicelab.web.forms.stamps import FIELD, Stamp
from voicelab.workspaces.access import lab_page, note_drawn_in, render_page

KEPT_FOR = timedelta(days=1)
SECRET_NAMES = SafeExceptionReporterFilter.hidden_settings


def keep_unsent(request: HttpRequest, stamp: Stamp) -> HttpResponse:
    seal = Seal(secrets.token_urlsafe())
    form = {
        "user_id": stamp.user_id,
        "workspace_id": stamp.workspace_id,
        "action": request.get_full_path(),
        "fields": [field for field in request.POST.lists() if field[0] != "csrfmiddlewaretoken"],
        "files": [file.name for name in request.FILES for file in request.FILES.getlist(name)],
    }
    SealedForm.objects.create(digest=seal.digest, sealed=seal.close(form), expires_at=timezone.now() + KEPT_FOR)
    offer = f"{reverse('unsent')}?{urlencode({'form': seal.secret})}"
    return redirect(offer) if request.user.is_authenticated else redirect_to_login(offer)


@lab_page
@require_safe
def send_again(request: HttpRequest) -> HttpResponse:
    seal = Seal(request.GET.get("form", ""))
    row = SealedForm.objects.filter(digest=seal.digest).first()
    form = seal.open(row.sealed, KEPT_FOR) if row else None
    if form is None:
        return error_response(request, HTTPStatus.NOT_FOUND, "A form that was not sent is kept for one day only.")
    if form["user_id"] != request.user.pk:
        raise PermissionDenied("Another user filled in this form. Sign in as them, and open this address again.")
    note_drawn_in(request, form["workspace_id"])
    typed = [
        (name, value)
        for name, values in form["fields"]
        for value in values
        if value and name != FIELD and not name.startswith("_") and not SECRET_NAMES.search(name)
    ]
    return render_page(request, "voicelab/unsent.html", {"title": "Not sent yet", "unsent": form, "typed": typed})
