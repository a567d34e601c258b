from datetime import date, timedelta
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.core.exceptions import BadRequest
from django.core.signing import BadSignature, Signer
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from calls.models import Call
from reviews.overview.answerers import UNNAMED, Answerer
from reviews.pages.standalone import content_security_policy
from reviews.sharing.masking import CANNOT_PROMISE
from reviews.sharing.models import SIGNING_SALT, Share
from reviews.sharing.reports import report_html
from reviews.tuning.models import Run
from voicelab.web.errors import error_response
from voicelab.web.limits import Allowance
from voicelab.workspaces.access import (
    Right,
    acting_user,
    chosen_workspace,
    current_workspace,
    lab_page,
    open_row,
    render_page,
    require_role,
)

LINK_DAYS = (1, 7, 30, 90)
OPENINGS_A_MINUTE = 20
LINKS_LISTED = 200
DAYS_ALLOWED = (date(2000, 1, 1), date(2200, 1, 1))


class ShareForm(forms.Form):
    call = forms.UUIDField(required=False)
    run = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    agent = forms.CharField(required=False, strip=False)
    last_day = forms.DateField(required=False)
    audio = forms.BooleanField(required=False)
    mask = forms.BooleanField(required=False)
    days = forms.TypedChoiceField(choices=[(days, days) for days in LINK_DAYS], coerce=int, required=False)


def _asked_for(request: HttpRequest, given: QueryDict) -> Share:
    """Unsaved."""
    form = ShareForm(given)
    if not form.is_valid():
        raise BadRequest(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    chosen = form.cleaned_data
    subject: dict[str, Any]
    if chosen["call"]:
        subject = {"call": open_row(request, Call, pk=chosen["call"])}
    elif chosen["run"]:
        subject = {"run": open_row(request, Run, pk=chosen["run"])}
    elif answerer := Answerer.named(chosen_workspace(request), chosen["agent"] or UNNAMED):
        last_day = min(max(chosen["last_day"] or timezone.localdate(), DAYS_ALLOWED[0]), DAYS_ALLOWED[1])
        subject = {"agent": answerer.agent, "by_engine": answerer.by_engine, "last_day": last_day}
    else:
        raise Http404("There is no agent of that name.")
    return Share(
        **subject,
        workspace=current_workspace(request),
        with_audio=chosen["audio"],
        is_masked=chosen["mask"],
        made_by=acting_user(request).get_username(),
        expires_at=timezone.now() + timedelta(days=chosen["days"] or LINK_DAYS[1]),
    )


@lab_page
@require_http_methods(["GET", "HEAD", "POST"])
def share(request: HttpRequest) -> HttpResponse:
    asked = _asked_for(request, request.POST if request.method == "POST" else request.GET)
    if request.method != "POST":
        context = {"title": "Share", "share": asked, "link_days": LINK_DAYS, "cannot_promise": CANNOT_PROMISE}
        return render_page(request, "sharing/share.html", context)
    require_role(request, asked.workspace_id, Right.SHARE_LINKS)
    Share.objects.filter(workspace=asked.workspace_id, expires_at__lt=timezone.now()).delete()
    asked.save()
    return redirect(f"{reverse('sharing:links')}?new={asked.pk}")


@lab_page
@require_safe
def download(request: HttpRequest) -> HttpResponse:
    response = _report(_asked_for(request, request.GET))
    response["Content-Disposition"] = 'attachment; filename="voice-lab-report.html"'
    return response


@lab_page
@require_safe
def links(request: HttpRequest) -> HttpResponse:
    live = Share.objects.filter(workspace=current_workspace(request), expires_at__gt=timezone.now())
    shares = live.select_related("call", "run", "agent").defer("call__snapshot", "run__plan", "run__result")
    context = {
        "title": "Shared links",
        "shares": sorted(shares[:LINKS_LISTED], key=lambda share: str(share.pk) != request.GET.get("new")),
        "origin": settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/"),
        "is_public": bool(settings.PUBLIC_URL),
    }
    return render_page(request, "sharing/links.html", context)


@lab_page
@require_POST
def revoke(request: HttpRequest, pk: UUID) -> HttpResponse:
    revoked = open_row(request, Share, pk=pk)
    require_role(request, revoked.workspace_id, Right.SHARE_LINKS)
    revoked.delete()
    return redirect("sharing:links")


@never_cache
@require_safe
def shared(request: HttpRequest, token: str) -> HttpResponse:
    """Open to anybody who has the link."""
    try:
        pk = Signer(salt=SIGNING_SALT, sep=".").unsign(token)
        found = get_object_or_404(Share, pk=pk, expires_at__gt=timezone.now())
    except (BadSignature, Http404):
        return error_response(request, HTTPStatus.NOT_FOUND, "This link has expired or been revoked, or is incomplete.")
    if not Allowance(f"shared {pk}", OPENINGS_A_MINUTE, 60).take():
        detail = f"This link has been opened over {OPENINGS_A_MINUTE} times in a minute. Try again shortly."
        return error_response(request, HTTPStatus.TOO_MANY_REQUESTS, detail)
    return _report(found)


def _report(share: Share) -> HttpResponse:
    headers = {
        "Content-Security-Policy": content_security_policy(),
        "Referrer-Policy": "no-referrer",
        "X-Robots-Tag": "noindex",
    }
    return HttpResponse(report_html(share).encode(errors="replace"), headers=headers)
