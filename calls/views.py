from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from calls.forms import TestCallForm, agent_choice, choices_of
from calls.models import Call
from calls.record.events import AgentSaid, CallerSaid, Notice, ReplyTimed
from calls.record.records import events_of
from calls.scenarios.shipped import DEFAULT_SCENARIO, install_shipped
from calls.session import dialling
from calls.session.caveats import NotYetAccepted, ask_first
from voicelab.profiles.models import Draft
from voicelab.web.downloads import ranged_response
from voicelab.web.forms.refusals import show_refusal
from voicelab.workspaces.access import (
    Right,
    Role,
    acting_user,
    current_workspace,
    is_platform_staff,
    lab_page,
    open_row,
    render_page,
    require_role,
)
from voicelab.workspaces.models import Workspace


def visible_call(request: HttpRequest, pk: UUID | str, role: Role = Right.READ) -> Call:
    """Http404 for a call that the user may not see, and PermissionDenied if they lack the role in its workspace."""
    call = open_row(request, Call.objects.select_related("draft"), pk=pk)
    require_role(request, call.workspace_id, role)
    return call


def _starting_point(request: HttpRequest) -> tuple[Workspace, dict[str, Any]]:
    """The form starts from an earlier call (`like`), or from a draft and the call that last tested it."""
    try:
        earlier = visible_call(request, request.GET["like"]) if "like" in request.GET else None
        draft = open_row(request, Draft, pk=request.GET["draft"]) if "draft" in request.GET else None
    except (ValueError, ValidationError) as error:
        raise Http404 from error
    if draft and not earlier:
        earlier = draft.calls.first()
    initial: dict[str, Any] = {"scenario": DEFAULT_SCENARIO, "draft": draft}
    initial |= agent_choice(draft.agent) if draft and draft.agent else {"agent": request.GET.get("agent")}
    if earlier:
        initial |= choices_of(earlier, draft or earlier.draft)
    origin = draft or earlier
    return origin.workspace if origin else current_workspace(request), initial


@lab_page
def place(request: HttpRequest) -> HttpResponse:
    workspace, initial = _starting_point(request)
    install_shipped(workspace)
    data = request.POST if request.method == "POST" else None
    form = TestCallForm(workspace, data, initial=initial, may_set_address=is_platform_staff(request.user))
    if form.is_bound:
        require_role(request, workspace, Right.PLACE_CALLS)
    context: dict[str, Any] = {"title": "Place a test call", "form": form}
    if form.is_valid():
        try:
            user, before_dialling = acting_user(request), ask_first(request.POST)
            return redirect(
                dialling.place_test_call(workspace, user=user, before_dialling=before_dialling, **form.cleaned_data)
            )
        except NotYetAccepted as caveats:
            context["caveats"] = caveats
        except ValidationError as error:
            show_refusal(form, error)
    return render_page(request, "calls/place.html", context)


@lab_page
@require_safe
def live(request: HttpRequest, pk: UUID) -> HttpResponse:
    call = visible_call(request, pk)
    if not call.is_open:
        return redirect(call)
    return render_page(request, "calls/live.html", {"title": str(call), "call": call, "snapshot": call.read_snapshot()})


@lab_page
@require_safe
def progress(request: HttpRequest, pk: UUID) -> JsonResponse:
    call = visible_call(request, pk)
    seen = request.GET.get("seen", "")
    from_seq = int(seen) if seen.isdecimal() and len(seen) < 10 else 0
    events = events_of(call, from_seq=from_seq)
    shown = (event for event in events if isinstance(event, CallerSaid | AgentSaid | ReplyTimed | Notice))
    return JsonResponse(
        {
            "status": call.status,
            "place_in_line": dialling.place_in_line(call),
            "answered": call.parts.exists(),
            "seen": from_seq + len(events),
            "events": [event.model_dump(mode="json") for event in shown],
            "url": call.get_absolute_url(),
        }
    )


@lab_page
@require_POST
def hang_up(request: HttpRequest, pk: UUID) -> HttpResponse:
    dialling.hang_up(visible_call(request, pk, Right.PLACE_CALLS))
    return redirect("calls:live", pk)


@lab_page
@require_safe
def recording(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    call = visible_call(request, pk)
    if not call.recording:
        raise Http404("This call has no recording.")
    return ranged_response(request, call.recording)
