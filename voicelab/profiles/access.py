"""Who may see and do what. Pages, the admin, the API and sockets all ask here.

Platform staff are Django's superusers, and are administrators of every workspace. Everybody else has a role in the
workspaces that they are a member of. A token confines even platform staff to its own workspace.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from channels.db import database_sync_to_async
from django.contrib import admin
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.cache import add_never_cache_headers

from voicelab.profiles.models import Membership, Role, Workspace
from voicelab.profiles.tokens import TOKEN_WORKSPACE, bearer_secret, find_token

__all__ = [
    "Role",
    "acting_user",
    "chosen_workspace",
    "current_workspace",
    "has_role",
    "is_platform_staff",
    "lab_page",
    "read_id",
    "render_page",
    "require_role",
    "require_user_role",
    "switch_workspace",
    "visible_rows",
    "visible_workspaces",
    "workspace_ids_for_scope",
]

AnyUser = AbstractBaseUser | AnonymousUser
Row = TypeVar("Row", bound=Model)
Arguments = ParamSpec("Arguments")

READ_METHODS = ("GET", "HEAD", "OPTIONS")
_SESSION_KEY = "workspace_id"


def _is_superuser(user: AnyUser) -> bool:
    return isinstance(user, User) and user.is_active and user.is_superuser


def is_platform_staff(user: AnyUser) -> bool:
    return _is_superuser(user) and not hasattr(user, TOKEN_WORKSPACE)


def visible_workspaces(user: AnyUser, role: Role = Role.VIEWER) -> QuerySet[Workspace]:
    """The workspaces in which the user has at least this role."""
    if not (isinstance(user, User) and user.is_active):
        return Workspace.objects.none()
    workspaces = Workspace.objects.all()
    if confined_to := getattr(user, TOKEN_WORKSPACE, None):
        workspaces = workspaces.filter(pk=confined_to.pk)
    if user.is_superuser:
        return workspaces
    memberships = Membership.objects.filter(user=user, role__in=Role(role).and_above)
    return workspaces.filter(pk__in=memberships.values("workspace"))


def visible_rows(request: HttpRequest, model: type[Row]) -> QuerySet[Row]:
    """The rows of a WorkspaceRow model that the request may see; pass it to `get_object_or_404`."""
    return model._default_manager.filter(workspace__in=visible_workspaces(request.user))


def _remembered(request: HttpRequest) -> dict[str, Any]:
    """Answers kept for one request, because an admin page asks the same question dozens of times."""
    memo: dict[str, Any] = vars(request).setdefault("_access_memo", {})
    return memo


def _roles(request: HttpRequest) -> dict[int, str]:
    memo = _remembered(request)
    if "roles" not in memo:
        memo["roles"] = dict(Membership.objects.filter(user=acting_user(request)).values_list("workspace", "role"))
    roles: dict[int, str] = memo["roles"]
    return roles


def has_role(request: HttpRequest, workspace: Workspace | int, role: Role) -> bool:
    workspace_id = workspace if isinstance(workspace, int) else workspace.pk
    confined_to = getattr(request.user, TOKEN_WORKSPACE, None)
    if not request.user.is_active or (confined_to and confined_to.pk != workspace_id):
        return False
    return _is_superuser(request.user) or _roles(request).get(workspace_id) in Role(role).and_above


def require_role(request: HttpRequest, workspace: Workspace | int, role: Role) -> None:
    if not has_role(request, workspace, role):
        raise PermissionDenied(f"This needs the {role} role in the workspace.")


def require_user_role(user: AnyUser | None, workspace_id: int, role: Role) -> None:
    """For services. No user means the Lab itself, or a command run by whoever holds the database."""
    if user is not None and not visible_workspaces(user, role).filter(pk=workspace_id).exists():
        raise PermissionDenied(f"This needs the {role} role in the workspace.")


def acting_user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def current_workspace(request: HttpRequest) -> Workspace:
    """The token's workspace, or the one that the user switched to, or their first. PermissionDenied if none."""
    memo = _remembered(request)
    if "workspace" not in memo:
        workspace = getattr(request.user, TOKEN_WORKSPACE, None)
        if workspace is None:
            visible = visible_workspaces(request.user)
            chosen_id = getattr(request, "session", {}).get(_SESSION_KEY)
            workspace = (chosen_id and visible.filter(pk=chosen_id).first()) or visible.first()
        if workspace is None or not has_role(request, workspace, Role.VIEWER):
            raise PermissionDenied("You are not a member of a workspace. Ask an administrator to add you.")
        memo["workspace"] = workspace
    current: Workspace = memo["workspace"]
    return current


def chosen_workspace(request: HttpRequest) -> Workspace:
    """The workspace that a link names with `?workspace=ID`, or else the current one."""
    if (chosen_id := request.GET.get("workspace")) is None:
        return current_workspace(request)
    return get_object_or_404(visible_workspaces(request.user), pk=read_id(chosen_id))


def read_id(text: str) -> int:
    """A row's id from a query or a form; Http404 if it could not be one."""
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise Http404
    return int(text)


def switch_workspace(request: HttpRequest, workspace: Workspace) -> None:
    require_role(request, workspace, Role.VIEWER)
    request.session[_SESSION_KEY] = workspace.pk
    _remembered(request)["workspace"] = workspace


def lab_page(
    view: Callable[Concatenate[HttpRequest, Arguments], HttpResponseBase],
) -> Callable[Concatenate[HttpRequest, Arguments], HttpResponseBase]:
    """Admit signed-in members, and only operators to anything but a read.

    The role is checked in the current workspace. A view that writes to a row must call `require_role` for that row's.
    """

    @wraps(view)
    def guarded(request: HttpRequest, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        role = Role.VIEWER if request.method in READ_METHODS else Role.OPERATOR
        require_role(request, current_workspace(request), role)
        response = view(request, *args, **kwargs)
        if not response.has_header("Cache-Control"):
            add_never_cache_headers(response)
        return response

    return guarded


def render_page(
    request: HttpRequest, template: str, context: Mapping[str, Any] | None = None, status: int = 200
) -> HttpResponse:
    """Render a template that extends voicelab/page.html, inside the admin's frame."""
    request.current_app = admin.site.name
    frame = {**admin.site.each_context(request), "workspace": current_workspace(request)}
    return render(request, template, {**frame, **(context or {})}, status=status)


def _workspace_ids(scope: Mapping[str, Any], role: Role) -> set[int]:
    user = scope.get("user") or AnonymousUser()
    secret = bearer_secret(dict(scope.get("headers", ())).get(b"authorization", b"").decode("latin-1"))
    if secret is not None:
        token = find_token(secret)
        user = token.user if token else AnonymousUser()
    return set(visible_workspaces(user, role).values_list("pk", flat=True))


async def workspace_ids_for_scope(scope: Mapping[str, Any], role: Role = Role.VIEWER) -> set[int]:
    """The workspaces in which a socket's session or Bearer token has this role; empty for a stranger."""
    workspace_ids: set[int] = await database_sync_to_async(_workspace_ids)(scope, role)
    return workspace_ids
