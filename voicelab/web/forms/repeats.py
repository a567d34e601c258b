"""A form that is sent again, unchanged, gets its first answer and does no more work.

The first to insert the form's row does the work, so this holds between processes. A browser shows only the answer to
its last click, which is why a repeat is given the first one's messages and workspace too.
"""

import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.safestring import SafeData, SafeString

from voicelab.web.errors import error_response
from voicelab.web.forms.models import SealedForm
from voicelab.web.forms.seals import Seal
from voicelab.workspaces.access import enter_workspace, visible_workspaces, workspace_if_any

# Longer than a sign-in lasts. A form from an earlier sign-in is never sent without asking.
REMEMBERED_FOR = timedelta(days=30)
ANSWERED_AGAIN_FOR = timedelta(minutes=10)
WAITED_FOR = timedelta(minutes=1)
POLL_S = 0.1


def answer_once(request: HttpRequest, view: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    seal = Seal(_fingerprint(request))
    while True:
        row, is_first = SealedForm.objects.get_or_create(
            digest=seal.digest, defaults={"expires_at": timezone.now() + REMEMBERED_FOR}
        )
        if is_first:
            return _answer_first(request, view, seal)
        if row.sealed:
            return _answer_again(request, seal.open(row.sealed, ANSWERED_AGAIN_FOR))
        if timezone.now() > row.created_at + WAITED_FOR:
            detail = (
                "This form was already sent, and is still being worked on or was cut short. "
                "Reload to ask again, or look at what it did before you fill it in anew."
            )
            return error_response(request, HTTPStatus.CONFLICT, detail)
        time.sleep(POLL_S)


def _fingerprint(request: HttpRequest) -> str:
    """All that was sent, the stamp included. Not the raw body, whose multipart boundary differs each time."""
    fields = sorted(field for field in request.POST.lists() if field[0] != "csrfmiddlewaretoken")
    files = []
    for name in request.FILES:
        for file in request.FILES.getlist(name):
            content = hashlib.sha256()
            for chunk in file.chunks():
                content.update(chunk)
            file.seek(0)
            files.append((name, file.name, content.hexdigest()))
    return json.dumps([request.get_full_path(), fields, files])


def _answer_first(request: HttpRequest, view: Callable[[], HttpResponseBase], seal: Seal) -> HttpResponseBase:
    row = SealedForm.objects.filter(digest=seal.digest)
    wrote = False

    def note_writes(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        nonlocal wrote
        wrote = wrote or str(sql).startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *rest)

    try:
        with connection.execute_wrapper(note_writes):
            response = view()
    except Exception:
        row.delete()
        raise
    if isinstance(response, HttpResponse) and _did_its_work(response, wrote):
        row.update(sealed=seal.close(_describe(request, response)))
    else:
        row.delete()
    return response


def _did_its_work(response: HttpResponse, wrote: bool) -> bool:
    """A refusal, a preview or a download is worked out afresh: its cause may have been put right meanwhile."""
    is_page = response.status_code == HTTPStatus.OK and response.get("Content-Type", "").startswith("text/html")
    return response.has_header("Location") or (is_page and wrote)


def _describe(request: HttpRequest, response: HttpResponse) -> dict[str, Any]:
    workspace = workspace_if_any(request)
    return {
        "location": response.get("Location"),
        "page": response.text,
        "messages": _tell(request, []) if response.has_header("Location") else [],
        "workspace_id": workspace.pk if workspace else None,
    }


def _answer_again(request: HttpRequest, answer: dict[str, Any] | None) -> HttpResponse:
    if answer is None:
        return error_response(request, HTTPStatus.CONFLICT, "This form was sent earlier, so nothing was done again.")
    _tell(request, answer["messages"])
    if workspace := visible_workspaces(request.user).filter(pk=answer["workspace_id"]).first():
        enter_workspace(request, workspace)
    if location := answer["location"]:
        return HttpResponseRedirect(location)
    response = HttpResponse(answer["page"])
    add_never_cache_headers(response)
    return response


def _tell(request: HttpRequest, more: list[list[Any]]) -> list[list[Any]]:
    """Add those of these messages that are not waiting already, and return all that wait."""
    waiting: list[list[Any]] = [
        [note.level, str(note), isinstance(note.message, SafeData)] for note in messages.get_messages(request)
    ]
    waiting += [note for note in more if note not in waiting]
    # Reading messages uses them up.
    for level, text, is_html in waiting:
        messages.add_message(request, level, SafeString(text) if is_html else text)
    return waiting
