from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from calls.models import Call
from calls.session.caveats import NotYetAccepted, ask_first
from calls.session.dialling import place_test_call
from reviews.start.forms import FirstAgentForm, FirstBusinessForm
from reviews.start.leaving import own_things_in, own_workspace
from reviews.start.next_step import BEGUN_IN
from voicelab.runtime.first_run import option_for
from voicelab.workspaces.access import (
    Right,
    acting_user,
    current_workspace,
    enter_workspace,
    has_role,
    is_platform_staff,
    lab_page,
    render_page,
    stay_in_workspace,
    workspace_if_any,
)
from voicelab.workspaces.models import Workspace

PATHS = {"recordings": "reviews:upload", "agent": "start:agent", "nothing": "start:business"}

reads_and_posts = require_http_methods(["GET", "HEAD", "POST"])


def is_newcomer(request: HttpRequest) -> bool:
    workspace = workspace_if_any(request)
    if workspace is None or not has_role(request, workspace, Right.PLACE_CALLS):
        return False
    return workspace.is_demo or not Call.objects.filter(workspace=workspace).exists()


def _enter_own_workspace(request: HttpRequest) -> Workspace:
    workspace = own_workspace(acting_user(request), current_workspace(request))
    enter_workspace(request, workspace)
    stay_in_workspace(request)
    return workspace


@lab_page
@reads_and_posts
def ask(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render_page(request, "start/ask.html", {"title": "Get started"})
    if (path := PATHS.get(request.POST.get("have", ""))) is None:
        raise BadRequest("Say whether you have recordings, an agent or nothing yet.")
    left, own = current_workspace(request), _enter_own_workspace(request)
    request.session[BEGUN_IN] = own.pk
    if own != left and is_platform_staff(request.user):
        messages.info(
            request, f"You are now in {own}. Commands use {left} until you remove it, unless you add {option_for(own)}."
        )
    return redirect(path)


@lab_page
@reads_and_posts
def agent(request: HttpRequest) -> HttpResponse:
    if request.method == "POST" and not is_platform_staff(request.user):
        raise PermissionDenied("Only platform staff may enter an address that the Lab connects to.")
    return _first_call(request, FirstAgentForm, "start/agent.html", "Connect your agent")


@lab_page
@reads_and_posts
def business(request: HttpRequest) -> HttpResponse:
    return _first_call(request, FirstBusinessForm, "start/business.html", "Describe your business")


def _first_call(
    request: HttpRequest, form_class: type[FirstAgentForm | FirstBusinessForm], template: str, title: str
) -> HttpResponse:
    workspace = current_workspace(request)
    form = form_class(workspace, request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"title": title, "form": form}
    if form.is_valid():
        try:
            # So that a call which is refused leaves nothing behind.
            with transaction.atomic():
                user, before_dialling = acting_user(request), ask_first(request.POST)
                call = place_test_call(workspace, user=user, before_dialling=before_dialling, **form.prepare())
        except NotYetAccepted as caveats:
            context["caveats"] = caveats
        except ValidationError as error:
            for name, problems in getattr(error, "message_dict", {"": error.messages}).items():
                form.add_error(name if name in form.fields else None, " ".join(problems))
        else:
            request.session[BEGUN_IN] = workspace.pk
            return redirect(call)
    return render_page(request, template, context)


@lab_page
@require_POST
def remove_demo(request: HttpRequest) -> HttpResponse:
    demo = current_workspace(request)
    if not is_platform_staff(request.user):
        raise PermissionDenied("Only platform staff may delete a workspace.")
    if not demo.is_demo:
        raise BadRequest("This workspace is not the demo. Nothing was removed.")
    own = _enter_own_workspace(request)
    if things := own_things_in(demo, acting_user(request)):
        messages.warning(request, f"The demo also holds your own {', '.join(things)}. They would go with it.")
        return redirect("admin:profiles_workspace_delete", demo.pk)
    demo.delete()
    messages.success(request, f"The demo is gone. You are now working in {own}.")
    return redirect("admin:index")
