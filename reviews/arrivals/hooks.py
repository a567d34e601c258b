"""The platforms' webhooks. They need no login: each must carry the signature of the account in its address."""

import json
from http import HTTPStatus

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from calls.hosted.models import PlatformAccount
from calls.hosted.platforms import APIS
from calls.hosted.platforms.base import is_id
from calls.hosted.platforms.documents import Document, at_path
from reviews.arrivals.models import Arrival
from voicelab.runtime.commits import queue_task

REFUSAL = "The signature is wrong or too old. Check the webhook's address and secret, and this machine's clock."


@csrf_exempt
@require_POST
def webhook(request: HttpRequest, pk: int) -> JsonResponse:
    account = PlatformAccount.objects.filter(pk=pk).first()
    if account is None or not APIS[account.platform].is_genuine(request.headers, request.body, _secret_of(account)):
        return JsonResponse({"detail": REFUSAL}, status=HTTPStatus.FORBIDDEN)
    api = APIS[account.platform]
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        return JsonResponse({"detail": "The body is not JSON."}, status=HTTPStatus.BAD_REQUEST)
    kind, call, call_id = (at_path(body, path) for path in api.webhook_paths)
    # Any other is acknowledged too, or the platform would repeat it and then switch the webhook off.
    if kind in api.webhook_types and account.brings_calls:
        if not is_id(call_id):
            return JsonResponse({"detail": "The body names no call."}, status=HTTPStatus.BAD_REQUEST)
        _note(account, call_id, {} if kind == "post_call_audio" else call)
    return JsonResponse({})


def _secret_of(account: PlatformAccount) -> str:
    """Retell signs with an API key."""
    return account.webhook_secret or (account.api_key if account.platform == "retell" else "")


@transaction.atomic
def _note(account: PlatformAccount, call_id: str, call: Document) -> None:
    now = timezone.now()
    if not PlatformAccount.objects.filter(pk=account.pk).update(last_webhook_at=now):
        return
    arrival, _ = Arrival.objects.get_or_create(workspace_id=account.workspace_id, account=account, key=call_id)
    row = Arrival.objects.filter(pk=arrival.pk)
    row.update(webhooks=F("webhooks") + 1, **{"told": json.dumps(call)} if call else {})
    row.filter(is_claimed=False).update(lease_until=now, attempts=0)
    queue_task("reviews.arrivals.tasks.fetch_call", arrival.pk)
