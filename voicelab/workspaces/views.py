"""The list of a user's workspaces, and switching between them."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from voicelab.web.navigation import links_for
from voicelab.workspaces.access import (
    Role,
    enter_workspace,
    has_role,
    is_platform_staff,
    read_id,
    render_page,
    stay_in_workspace,
    visible_workspaces,
)


# Not `lab_page`: a viewer may switch too.
@login_required
@never_cache
def workspaces(request: HttpRequest) -> HttpResponse:
    visible = visible_workspaces(request.user)
    if request.method == "POST":
        workspace = get_object_or_404(visible, pk=read_id(request.POST.get("workspace", "")))
        enter_workspace(request, workspace)
        stay_in_workspace(request)
        messages.success(request, f"You are now working in {workspace}.")
        # The role there may not open the page that the user came from.
        wanted = request.POST.get("next", request.path)
        return redirect(wanted if wanted in links_for(request) else "admin:index")
    rows = [(row, next(role for role in reversed(Role) if has_role(request, row, role))) for row in visible]
    context = {"title": "Workspaces", "rows": rows, "may_add": is_platform_staff(request.user)}
    return render_page(request, "profiles/workspaces.html", context)
