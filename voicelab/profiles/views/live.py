"""Pages about what is live: applying, a profile, a change, and who gets what."""

from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from voicelab.directory.models import Contact, Line
from voicelab.profiles import applying, editing
from voicelab.profiles.briefs.brief import Brief, build_brief
from voicelab.profiles.briefs.resolution import chosen, resolve
from voicelab.profiles.controls import ALL_CONTROLS, CONTROLS, ENGINE_NAMES, display_value
from voicelab.profiles.forms import WhoGetsWhatForm
from voicelab.profiles.layers import Layer
from voicelab.profiles.models import Change, Draft, Profile
from voicelab.profiles.readiness import warnings_after
from voicelab.profiles.sources import BUILTIN, DRAFT
from voicelab.profiles.views.display import (
    kind_badge,
    show_change,
    show_changes,
    show_differences,
    show_instructions,
    source_name,
)
from voicelab.profiles.views.sheet import LINES_SUGGESTED
from voicelab.web.panels import panels_for
from voicelab.workspaces.access import (
    acting_user,
    chosen_workspace,
    has_role,
    lab_page,
    open_row,
    read_id,
    render_page,
)

CHANGES_LISTED = 20


def _setting_rows(brief: Brief, keys: list[str]) -> list[dict[str, object]]:
    settings = chosen(brief.layers) | brief.settings
    return [
        {
            "key": key,
            "label": ALL_CONTROLS[key].label,
            "value": display_value(key, settings[key].value),
            "source": source_name(brief, settings[key].source),
            "badge": kind_badge(ALL_CONTROLS[key].support[brief.engine]),
            "beaten": [
                f"{source_name(brief, scope)}: {display_value(key, brief.layers[scope][key])}"
                for scope in reversed(Layer.values)
                if scope != settings[key].source and key in brief.layers.get(scope, {})
            ],
        }
        for key in keys
    ]


def _warn(request: HttpRequest, written: Change | Profile) -> None:
    for warning in warnings_after(written):
        messages.warning(request, warning.message)


@lab_page
def apply(request: HttpRequest, pk: int) -> HttpResponse:
    draft = open_row(request, Draft, pk=pk)
    refusal = ""
    if request.method == "POST":
        try:
            change = applying.apply_draft(
                draft,
                acting_user(request),
                draft_revision=read_id(request.POST.get("draft_revision", "")),
                profile_revision=read_id(request.POST.get("profile_revision", "")),
            )
        except ValidationError as error:
            refusal = error.messages[0]
        else:
            messages.success(request, f"Applied to the live profile: {change.layer_name}. New calls use it now.")
            _warn(request, change)
            return redirect(change)

    preview = applying.preview_apply(draft)
    brief = build_brief(draft.workspace, draft=draft)
    shadows = [
        (shadow, show_differences(editing.Difference(key, None, shadow.settings[key]) for key in shared))
        for shadow in preview.shadows
        if (shared := sorted(shadow.settings.keys() & draft.settings.keys()))
    ]
    context = {
        "title": f"Apply {draft.name}",
        "draft": draft,
        "preview": preview,
        "refusal": refusal,
        "differences": show_differences(preview.differences, resolve({**brief.layers, DRAFT: {}})),
        "shadows": shadows,
        "history": show_changes(preview.changes_since[:CHANGES_LISTED]),
        "warnings": preview.warnings,
    }
    return render_page(request, "profiles/apply.html", context, status=409 if refusal else 200)


def new_draft_url(workspace_id: int, scope: str, target: str) -> str:
    contacts = Contact.objects.filter(workspace=workspace_id, number=target)
    contact = contacts.first() if scope == Layer.CONTACT else None
    aim = {"contact_id": contact.pk} if contact else {"scope": scope, "target": target}
    return f"{reverse('profiles:new_draft')}?{urlencode({'workspace': workspace_id, **aim})}"


def linked_number(request: HttpRequest, workspace_id: int) -> str:
    """A link names a contact by `?contact_id=`, since addresses end up in histories and proxies' logs."""
    return get_object_or_404(Contact, workspace=workspace_id, pk=read_id(request.GET["contact_id"])).number


@lab_page
def profile(request: HttpRequest, pk: int) -> HttpResponse:
    profile = open_row(request, Profile, pk=pk)
    if request.method == "POST":
        editing.reset_setting(profile, request.POST.get("reset", ""), acting_user(request))
        profile.refresh_from_db()
        _warn(request, profile)
        return redirect(profile)

    layer = {"workspace_id": profile.workspace_id, "scope": profile.scope, "target": profile.target}
    # An empty draft aimed at the profile implies a call that resolves through it.
    brief = build_brief(profile.workspace, draft=Draft(**layer), facts=())
    rows = _setting_rows(brief, [key for key in ALL_CONTROLS if key in profile.settings])
    history = Change.objects.filter(**layer, is_live=True, kind__in=(Change.Kind.SETTINGS, Change.Kind.LINE))
    context = {
        "title": profile.layer_name,
        "profile": profile,
        "rows": [{**row, "value": display_value(str(row["key"]), profile.settings[row["key"]])} for row in rows],
        "engine_name": ENGINE_NAMES[brief.engine],
        "history": show_changes(history[:CHANGES_LISTED]),
        "new_draft_url": new_draft_url(profile.workspace_id, profile.scope, profile.target),
        "panels": panels_for(request, profile),
    }
    return render_page(request, "profiles/profile.html", context)


@lab_page
def change(request: HttpRequest, pk: int) -> HttpResponse:
    change = open_row(request, Change, pk=pk)
    refusal = ""
    if request.method == "POST":
        try:
            reversal = applying.undo(change, acting_user(request))
        except ValidationError as error:
            refusal = error.messages[0]
        else:
            messages.success(request, f"Change {change.pk} is undone.")
            _warn(request, reversal)
            return redirect(reversal.draft if reversal.draft and not reversal.is_live else reversal)
    layer = {"workspace": change.workspace_id, "scope": change.scope, "target": change.target}
    context = {
        "title": str(change),
        "change": change,
        "refusal": refusal,
        "profile": Profile.objects.filter(**layer).first(),
        "differences": show_change(change),
        "undone_by": Change.objects.filter(undoes=change).first(),
        "may_undo": has_role(request, change.workspace_id, applying.role_to_undo(change)),
    }
    return render_page(request, "profiles/change.html", context, status=409 if refusal else 200)


@lab_page
def who_gets_what(request: HttpRequest) -> HttpResponse:
    workspace = chosen_workspace(request)
    asked = {"contact": linked_number(request, workspace.pk)} if "contact_id" in request.GET else request.GET
    form = WhoGetsWhatForm(workspace, asked)
    lines = Line.objects.filter(workspace=workspace).order_by("number")[:LINES_SUGGESTED]
    context = {"title": "Who gets what", "form": form, "lines": lines, "chosen": workspace}
    try:
        brief = build_brief(workspace, **form.cleaned_data) if form.is_valid() else None
    except ValidationError as error:
        form.add_error(None, error)
        brief = None
    if brief:
        context |= {
            **show_instructions(brief),
            "engine_name": ENGINE_NAMES[brief.engine],
            "set_rows": _setting_rows(brief, [key for key in ALL_CONTROLS if key in chosen(brief.layers)]),
            "default_rows": _setting_rows(brief, [key for key in CONTROLS if brief.settings[key].source == BUILTIN]),
        }
    return render_page(request, "profiles/who_gets_what.html", context)
