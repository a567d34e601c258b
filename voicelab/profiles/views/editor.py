"""The draft editor."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from voicelab.profiles import drafts
from voicelab.profiles.controls.platforms import PLATFORMS
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Draft
from voicelab.profiles.views.display import show_changes
from voicelab.profiles.views.live import linked_number
from voicelab.profiles.views.sheet import Sheet, aim, read_sheet, show_sheet
from voicelab.web.panels import panels_for
from voicelab.workspaces.access import (
    Right,
    acting_user,
    chosen_workspace,
    lab_page,
    open_row,
    render_page,
    require_role,
)

CHANGES_LISTED = 10


@lab_page
@require_http_methods(["GET", "HEAD", "POST"])
def new_draft(request: HttpRequest) -> HttpResponse:
    """The editor on a draft that is stored when it is first saved."""
    return _edit(request, Draft(workspace=chosen_workspace(request)))


@lab_page
@require_http_methods(["GET", "HEAD", "POST"])
def draft(request: HttpRequest, pk: int) -> HttpResponse:
    return _edit(request, open_row(request, Draft, pk=pk))


def _edit(request: HttpRequest, saved: Draft) -> HttpResponse:
    if (platform := request.GET.get("platform")) in ("", *PLATFORMS):
        saved.platform = platform or ""
    if request.method != "POST":
        sheet = Sheet(saved)
        if not saved.pk and "contact_id" in request.GET:
            aim(sheet, Layer.CONTACT, linked_number(request, saved.workspace_id))
        elif not saved.pk and "scope" in request.GET:
            aim(sheet, request.GET["scope"], request.GET.get("target", ""))
        return _page(request, saved, sheet)

    require_role(request, saved.workspace_id, Right.EDIT_DRAFTS)
    sheet = read_sheet(saved, request.POST)
    then = request.POST.get("then")
    if then == "preview":
        return HttpResponse(render_to_string("profiles/_editor.html", show_sheet(sheet)))
    if sheet.errors:
        return _page(request, saved, sheet)
    try:
        saved = _save(request, saved, sheet)
    except ValidationError as error:
        sheet.errors["target"] = error.messages[0]
        return _page(request, saved, sheet)
    if then == "call":
        return redirect(f"{reverse('calls:place')}?draft={saved.pk}")
    if then == "apply" and saved.agent and saved.platform in ("vapi", "retell", "elevenlabs"):
        # Its callers get nothing from a live profile.
        return redirect(f"{saved.get_absolute_url()}#hosted-agent")
    if then == "apply":
        return redirect("profiles:apply", saved.pk)
    messages.success(request, f"Saved as revision {saved.revision}. Live calls are unchanged until it is applied.")
    return redirect(saved)


@transaction.atomic
def _save(request: HttpRequest, saved: Draft, sheet: Sheet) -> Draft:
    user, edited = acting_user(request), sheet.draft
    if not saved.pk:
        label = {"name": edited.name, "scope": edited.scope, "target": edited.target}
        return drafts.create_draft(
            saved.workspace, **label, settings=edited.settings, user=user, platform=edited.platform
        )
    Draft.objects.filter(pk=saved.pk).update(platform=edited.platform)
    if sheet.is_aimed:
        drafts.aim_draft(saved, edited.scope, edited.target, user)
    if sheet.is_renamed:
        drafts.rename_draft(saved, edited.name, user)
    return drafts.change_draft(saved, sheet.changes, user)


def _page(request: HttpRequest, saved: Draft, sheet: Sheet) -> HttpResponse:
    draft = sheet.draft
    context = {
        **show_sheet(sheet),
        "saved": saved,
        "title": draft.name or "New draft",
        "history": show_changes(draft.changes.all()[:CHANGES_LISTED]) if draft.pk else [],
        "panels": panels_for(request, draft) if draft.pk else [],
    }
    return render_page(request, "profiles/draft.html", context)
