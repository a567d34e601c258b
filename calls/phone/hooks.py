"""Twilio's webhooks. They need no login: each request must carry the signature of a workspace's account."""

import logging

from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from twilio.twiml.voice_response import VoiceResponse

from calls.phone.inbound import accept_call, note_status
from calls.phone.models import TwilioAccount
from calls.phone.streams import connecting_twiml
from calls.phone.twilio_api import is_signed, public_url
from voicelab.directory.models import Line

logger = logging.getLogger(__name__)


def _signing_workspaces(request: HttpRequest) -> list[int]:
    """More than one if workspaces share an account."""
    signature, account_sid = request.headers.get("X-Twilio-Signature", ""), request.POST.get("AccountSid", "")
    if not (settings.PUBLIC_URL and account_sid.isalnum()):
        raise PermissionDenied
    url = public_url(request.get_full_path())
    accounts = TwilioAccount.objects.filter(account_sid=account_sid)
    workspace_ids = [account.workspace_id for account in accounts if is_signed(account, url, request.POST, signature)]
    if not workspace_ids or not request.POST.get("CallSid"):
        raise PermissionDenied
    return workspace_ids


def _rejection(reason: str) -> str:
    logger.warning("An inbound call was rejected: %s", reason)
    response = VoiceResponse()
    response.reject()
    return str(response)


@csrf_exempt
@require_POST
def voice(request: HttpRequest) -> HttpResponse:
    form = request.POST
    lines = Line.objects.filter(workspace__in=_signing_workspaces(request), number=form.get("To", ""))[:2]
    if len(lines) != 1:
        twiml = _rejection(f"{form.get('To')!r} must be a line of exactly one workspace that uses this account.")
    else:
        try:
            twiml = connecting_twiml(accept_call(lines[0], form.get("From", ""), str(form["CallSid"])))
        except ValidationError as error:
            twiml = _rejection(" ".join(error.messages))
    return HttpResponse(twiml, content_type="text/xml")


@csrf_exempt
@require_POST
def status(request: HttpRequest) -> HttpResponse:
    for workspace_id in _signing_workspaces(request):
        note_status(workspace_id, str(request.POST["CallSid"]), request.POST.get("CallStatus", ""))
    return HttpResponse(status=204)
