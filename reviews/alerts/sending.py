"""Sends an alert to each of its workspace's destinations, once as it opens and once as it closes."""

import hashlib
import hmac
import html
import json
import logging
import re
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import httpx
from django.conf import settings
from django.core.mail import send_mail
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from reviews.alerts.models import Delivery, Destination
from voicelab.inference.connection import connection_options
from voicelab.runtime.commits import queue_task
from voicelab.workspaces.models import NeedsYouItem
from voicelab.workspaces.needs_you import raise_item, withdraw_item

logger = logging.getLogger(__name__)

SENT_KINDS = ("drift", "regression", "suite", "connection", "lost_calls")
MOST_ATTEMPTS = 10
RETRY_AFTER = timedelta(minutes=1)
TIMEOUT_S = 10
MOST_DETAIL_CHARS = 2500
# An alert about a contact's profile is titled with their number, which is not for a chat room.
PHONE_NUMBER = re.compile(r"\+\d{5,}(?=\d\d)")


class NotSent(Exception):
    """Its text never holds the address, which may be the secret."""


def failing_key(destination_id: int) -> str:
    return f"destination:{destination_id}"


def on_item_opened(item: NeedsYouItem, **_: object) -> None:
    calls = [{**call, "url": settings.PUBLIC_URL + call["url"]} for call in item.facts.get("calls", ())]
    _owe(item, {**item.facts, "type": item.kind, "title": item.title, "detail": item.detail, "calls": calls})


def on_item_withdrawn(item: NeedsYouItem, **_: object) -> None:
    _owe(item, {"type": "resolved", "title": f"Resolved: {item.title}", "detail": "", "calls": []})


def _owe(item: NeedsYouItem, content: dict[str, Any]) -> None:
    if item.kind not in SENT_KINDS:
        return
    message = {
        **content,
        **{part: PHONE_NUMBER.sub("+…", content[part])[:MOST_DETAIL_CHARS] for part in ("title", "detail")},
        "id": item.key,
        "kind": item.kind,
        "workspace": item.workspace.name,
        "at": timezone.now().isoformat(),
        "url": settings.PUBLIC_URL + (item.link or reverse("overview:needs_you")),
    }
    destinations = Destination.objects.filter(workspace=item.workspace_id).values_list("pk", flat=True)
    owed = [Delivery(workspace_id=item.workspace_id, destination_id=pk, message=message) for pk in destinations]
    if Delivery.objects.bulk_create(owed):
        queue_task("reviews.alerts.tasks.deliver_alerts")


def deliver_owed() -> None:
    """In order for each destination, so that "resolved" never overtakes its alert."""
    held_up = set()
    for delivery in list(Delivery.objects.select_related("destination", "workspace").order_by("pk")):
        if delivery.destination_id in held_up or not _attempt(delivery):
            held_up.add(delivery.destination_id)


def _attempt(delivery: Delivery) -> bool:
    owed, now, destination = Delivery.objects.filter(pk=delivery.pk), timezone.now(), delivery.destination
    # Of two workers that get here together, one loses this update.
    if not owed.filter(due_at__lte=now).update(due_at=now + RETRY_AFTER, attempts=F("attempts") + 1):
        return False
    try:
        send(destination, delivery.message)
    except NotSent as error:
        logger.warning("Alert destination %s failed: %s", destination.pk, error)
        if delivery.attempts + 1 < MOST_ATTEMPTS:
            return False
        raise_item(
            delivery.workspace,
            failing_key(destination.pk),
            f"An alert could not be sent: {destination}",
            f"It was tried {MOST_ATTEMPTS} times. {error} Platform staff can test it under Alert destinations.",
        )
    else:
        withdraw_item(delivery.workspace, failing_key(destination.pk))
    owed.delete()
    return True


def send(destination: Destination, message: Mapping[str, Any]) -> None:
    if destination.kind == Destination.Kind.EMAIL:
        _email(destination, message)
    elif not destination.secret:
        raise NotSent("Its secret is missing. Enter it again.")
    elif destination.kind == Destination.Kind.SLACK:
        # Unescaped, "<!channel>" in an agent's name would call everybody.
        text = html.escape(f"{_subject(message)}\n{_text(message)}", quote=False)
        _post(destination.secret, json.dumps({"text": text}).encode(), {})
    else:
        body, sent_at = json.dumps(message).encode(), int(time.time())
        signature = hmac.new(destination.secret.encode(), f"{sent_at}.".encode() + body, hashlib.sha256).hexdigest()
        _post(destination.address, body, {"Voice-Lab-Signature": f"t={sent_at},sha256={signature}"})


def _subject(message: Mapping[str, Any]) -> str:
    return " ".join(f"[{message['workspace']}] {message['title']}".split())


def _text(message: Mapping[str, Any]) -> str:
    examples = (f"Call that shows it: {call['url']}" for call in message["calls"])
    return "\n".join(filter(None, (message["detail"], message["url"], *examples)))


def _post(url: str, body: bytes, headers: dict[str, str]) -> None:
    try:
        with (
            httpx.Client(timeout=TIMEOUT_S, **connection_options(url)) as client,
            client.stream("POST", url, content=body, headers={"Content-Type": "application/json", **headers}) as answer,
        ):
            if not answer.is_success:
                raise NotSent(f"It answered with status {answer.status_code}.")
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise NotSent(f"It could not be reached ({type(error).__name__}).") from None


def _email(destination: Destination, message: Mapping[str, Any]) -> None:
    if not settings.EMAIL_URL:
        raise NotSent("The Lab has no mail server. Set EMAIL_URL.")
    try:
        send_mail(_subject(message), _text(message), None, [each.strip() for each in destination.address.split(",")])
    except (OSError, ValueError) as error:
        raise NotSent(f"The mail server did not take it ({type(error).__name__}).") from None
