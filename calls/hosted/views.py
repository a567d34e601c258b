"""Applying a draft to a hosted agent, and undoing it."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string

from calls.hosted.accounts import is_hosted
from calls.hosted.applying import apply_to_agent, preview, undo_change
from calls.hosted.models import HOSTED_NAMES, PlatformChange
from calls.hosted.platforms.faults import PlatformFault
from calls.models import Agent, Call
from voicelab.profiles.controls.platforms import PLATFORMS, Platform
from voicelab.profiles.models import Draft
from voicelab.workspaces.access import Right, acting_user, has_role, lab_page, open_row, render_page

MOST_LISTED = 10


def draft_panel(request: HttpRequest, draft: Draft) -> str:
    agents = list(_agents_for(draft)[:MOST_LISTED])
    changes = list(draft.platform_changes.select_related("agent", "user")[:MOST_LISTED])
    unsaved = draft.agent if is_hosted(draft.agent) and not any(a.address == draft.agent for a in agents) else ""
    if not (agents or changes or unsaved):
        return ""
    context = {"draft": draft, "agents": agents, "changes": changes, "unsaved": unsaved}
    return render_to_string("hosted/panel.html", context, request)


def _agents_for(draft: Draft) -> QuerySet[Agent]:
    """The hosted agents that it was made for or tried on."""
    hosted = Agent.objects.filter(workspace=draft.workspace_id, address__regex=f"^({'|'.join(HOSTED_NAMES)}):")
    return hosted.filter(Q(name=draft.agent) | Q(address=draft.agent) | Q(pk__in=draft.calls.values("agent")))


@lab_page
def apply(request: HttpRequest, pk: int, agent_id: int) -> HttpResponse:
    draft = open_row(request, Draft, pk=pk)
    agent = get_object_or_404(Agent, workspace=draft.workspace_id, pk=agent_id)
    if not is_hosted(agent.address):
        messages.error(request, f"“{agent}” is not on Vapi, Retell or ElevenLabs, so the Lab cannot change it there.")
        return redirect(draft)
    platform, refusals = PLATFORMS[agent.address.partition(":")[0]], []
    if request.method == "POST":
        revision, fingerprint = request.POST.get("draft_revision", ""), request.POST.get("fingerprint", "")
        try:
            return redirect(
                apply_to_agent(
                    draft,
                    agent,
                    draft_revision=int(revision) if revision.isdecimal() and len(revision) < 10 else 0,
                    fingerprint=fingerprint,
                    user=acting_user(request),
                )
            )
        except (ValidationError, PlatformFault) as error:
            refusals.append(_words(error))
    context: dict[str, Any] = {}
    try:
        context["preview"] = seen = preview(draft, agent)
        context["differences"] = _differences(platform, seen.live.settings, seen.changes)
    except PlatformFault as fault:
        refusals.append(str(fault))
    tried = draft.calls.filter(agent=agent, status=Call.Status.DONE, snapshot__draft__revision=draft.revision)
    context |= {
        "title": f"Apply “{draft}” to {agent}",
        "draft": draft,
        "agent": agent,
        "platform": platform,
        "refusals": list(dict.fromkeys(refusals)),
        "was_tried": tried.filter(snapshot__draft__is_exact=True).exists(),
        "may_apply": has_role(request, draft.workspace_id, Right.CHANGE_LIVE),
    }
    return _page(request, "hosted/apply.html", context)


@lab_page
def change(request: HttpRequest, pk: int) -> HttpResponse:
    row, refusals = open_row(request, PlatformChange.objects.select_related("agent", "draft", "user"), pk=pk), []
    if request.method == "POST":
        try:
            return redirect(undo_change(row, acting_user(request)))
        except (ValidationError, PlatformFault) as error:
            refusals.append(_words(error))
    context = {
        "title": f"{'Undone' if row.undoes_id else 'Applied'} on {row.agent}",
        "change": row,
        "undoing": PlatformChange.objects.filter(undoes=row).first(),
        "differences": _differences(PLATFORMS.get(row.address.partition(":")[0]), row.before, row.after),
        "refusals": refusals,
        "may_apply": has_role(request, row.workspace_id, Right.CHANGE_LIVE),
    }
    return _page(request, "hosted/change.html", context)


def _page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    response = render_page(request, template, context)
    if request.method == "POST":
        response.status_code = HTTPStatus.CONFLICT
    return response


def _words(error: Exception) -> str:
    return " ".join(error.messages) if isinstance(error, ValidationError) else str(error)


def _differences(
    platform: Platform | None, before: Mapping[str, Any], after: Mapping[str, Any]
) -> list[dict[str, str]]:
    defaults = {setting.name: setting.default for setting in platform.settings} if platform else {}

    def shown(name: str, value: object) -> str:
        if value is not None:
            return str(value)
        return "not set" if defaults.get(name) is None else f"{defaults[name]} (the default)"

    return [
        {
            "label": name.rpartition(".")[2],
            "key": name,
            "before": shown(name, before[name]),
            "after": shown(name, value),
        }
        for name, value in after.items()
    ]
