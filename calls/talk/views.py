from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from uuid import UUID

import pydantic
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.db.models import OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from calls.assistant.chat.history import PHOTOS_SHOWN
from calls.assistant.models import MAX_TEXT_CHARS, Conversation, TurnRecord
from calls.talk.arrivals import arrived_bytes
from calls.talk.comparing import TraceFile, side_by_side, summarise_file
from calls.talk.contacts import as_choice, matching_contacts
from calls.talk.mirror import StatusLine, keep_line, latest_line
from calls.talk.traces import STAGES, UnreadableTraces, read_traces
from voicelab.profiles.models import Draft
from voicelab.workspaces.access import acting_user, current_workspace, lab_page, open_row, render_page

DRAFTS_OFFERED = 50
CHATS_OFFERED = 5
TIMELINES_SHOWN = 50
MOST_TRACE_FILES = 6


@lab_page
@require_safe
def talk(request: HttpRequest) -> HttpResponse:
    chats = Conversation.objects.filter(kind=Conversation.Kind.CHAT)
    try:
        chat = open_row(request, chats, pk=request.GET["conversation"]) if "conversation" in request.GET else None
        drafts = Draft.objects.filter(workspace=chat.workspace) if chat else Draft.objects.all()
        draft = open_row(request, drafts, pk=request.GET["draft"]) if request.GET.get("draft") else None
    except (ValueError, ValidationError) as error:
        raise Http404 from error
    workspace = current_workspace(request)
    drafts, chats = drafts.filter(workspace=workspace).only("name"), chats.filter(workspace=workspace)
    opening = Subquery(TurnRecord.objects.filter(conversation=OuterRef("pk")).order_by("pk").values("text")[:1])
    offered = [chat.contact] if chat and chat.contact else matching_contacts(workspace)
    context = {
        "title": "Talk",
        "draft": draft,
        "drafts": dict.fromkeys([*drafts[:DRAFTS_OFFERED], *([draft] if draft else [])]),
        "chat": chat,
        "most_chars": MAX_TEXT_CHARS,
        "recent_chats": chats.annotate(opening=opening).order_by("-active_at")[:CHATS_OFFERED],
        "page_data": {
            "workspace_id": workspace.pk,
            "conversation_id": chat.pk if chat else None,
            "contacts": [as_choice(contact) for contact in offered],
            "contacts_url": reverse("talk:contacts"),
            "line_url": reverse("talk:line"),
            "most_photos": PHOTOS_SHOWN,
            "stages": [asdict(stage) for stage in STAGES],
        },
    }
    return render_page(request, "talk/talk.html", context)


@lab_page
@require_POST
def contacts(request: HttpRequest) -> JsonResponse:
    """A POST, so that no name or number is in an address."""
    found = matching_contacts(current_workspace(request), request.POST.get("typed", "").replace("\0", "").strip())
    return JsonResponse({"contacts": [as_choice(contact) for contact in found]})


@lab_page
@require_safe
def arrived(request: HttpRequest, upload_id: UUID) -> JsonResponse:
    return JsonResponse({"bytes": arrived_bytes(request.COOKIES, upload_id)})


@lab_page
@require_http_methods(["GET", "POST"])
def line(request: HttpRequest) -> JsonResponse:
    """The phone posts its status line, and the same user's watch reads it."""
    user_id = acting_user(request).pk
    if request.method == "GET":
        return JsonResponse(latest_line(user_id))
    try:
        keep_line(user_id, StatusLine.model_validate_json(request.body))
    except pydantic.ValidationError:
        return JsonResponse({"detail": "A line is a short label, its evidence, and a tone."}, status=400)
    return JsonResponse({})


@lab_page
@require_safe
def watch(request: HttpRequest) -> HttpResponse:
    return render_page(request, "talk/watch.html")


@lab_page
@require_safe
def timelines(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversation = open_row(request, Conversation, pk=pk)
    latest = conversation.voice_turns.order_by("-created_at").values_list("timeline", flat=True)[:TIMELINES_SHOWN]
    context = {"title": f"Voice turns of {conversation}", "timelines": list(latest), "most": TIMELINES_SHOWN}
    return render_page(request, "talk/timelines.html", context)


@lab_page
@require_http_methods(["GET", "POST"])
def traces(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"title": "Compare traces"}
    if request.method == "POST":
        try:
            files = _summaries(request.FILES.getlist("files"))
            context |= {"files": files, "tables": side_by_side(files)}
        except UnreadableTraces as error:
            context["error"] = str(error)
    return render_page(request, "talk/traces.html", context)


def _summaries(uploads: Sequence["UploadedFile[bytes]"]) -> list[TraceFile]:
    if not 1 <= len(uploads) <= MOST_TRACE_FILES:
        raise UnreadableTraces(f"Choose between 1 and {MOST_TRACE_FILES} files.")
    # Numbered, because every download has the same name.
    named = {f"{number}. {upload.name}": upload for number, upload in enumerate(uploads, 1)}
    return [summarise_file(name, read_traces(name, upload.open("rb"))) for name, upload in named.items()]
