"""Who may see and do what. Pages, the admin, the API and sockets all ask here.

Platform staff are Django's superusers, and are administrators of every workspace. Everybody else has a role in the
workspaces that they are a member of. A token confines even platform staff to its own workspace.

A request works in one workspace: that of the row that it opens, else the one in which its form or page was drawn, else
the one that the session last entered. So two tabs can stay in two workspaces.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from channels.db import database_sync_to_async
from django.contrib import admin
from django.contrib.auth import get_user
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser, User
from django.contrib.auth.views import redirect_to_login
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.cache import add_never_cache_headers

from voicelab.workspaces.models import Membership, Role, Workspace
from voicelab.workspaces.rights import Right
from voicelab.workspaces.tokens import TOKEN_WORKSPACE, bearer_secret, find_token

__all__ = [
    "ADMISSIONS",
    "Admission",
    "Right",
    "Role",
    "acting_user",
    "chosen_workspace",
    "current_workspace",
    "enter_workspace",
    "has_role",
    "is_navigation",
    "is_platform_staff",
    "lab_page",
    "note_drawn_in",
    "open_row",
    "read_id",
    "render_page",
    "require_role",
    "require_user_role",
    "stay_in_workspace",
    "visible_rows",
    "visible_workspaces",
    "workspace_ids_for_scope",
    "workspace_if_any",
]

AnyUser = AbstractBaseUser | AnonymousUser
Row = TypeVar("Row", bound=Model)
Arguments = ParamSpec("Arguments")

READ_METHODS = ("GET", "HEAD", "OPTIONS")
# By this header a page's script names the workspace in which the page was drawn.
WORKSPACE_HEADER = "X-Workspace"
# The list in a socket's scope from which `voicelab.web.socket_watch` learns what to check again.
ADMISSIONS = "admissions"
_SESSION_KEY = "workspace_id"


def _is_superuser(user: AnyUser) -> bool:
    return isinstance(user, User) and user.is_active and user.is_superuser


def is_platform_staff(user: AnyUser) -> bool:
    return _is_superuser(user) and not hasattr(user, TOKEN_WORKSPACE)


def may_save_agents(user: AnyUser) -> bool:
    """The one thing of platform staff's that their tokens may do too, so that a deployment can name its agent."""
    return _is_superuser(user)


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
    """The rows of a WorkspaceRow model that the request may act on, in any workspace. For one row, use `open_row`."""
    return model._default_manager.filter(workspace__in=visible_workspaces(request.user, _role_needed(request)))


def open_row(request: HttpRequest, rows: type[Row] | QuerySet[Row], **lookup: Any) -> Row:
    """The row that a page is about, whose workspace the request enters. Http404 if the user may not see it."""
    among = rows if isinstance(rows, QuerySet) else rows._default_manager.all()
    visible = among.filter(workspace__in=visible_workspaces(request.user)).select_related("workspace")
    row: Any = get_object_or_404(visible, **lookup)
    enter_workspace(request, row.workspace)
    return row  # type: ignore[no-any-return]


def _remembered(request: HttpRequest) -> dict[str, Any]:
    """Answers kept for one request, because an admin page asks the same question dozens of times."""
    memo: dict[str, Any] = vars(request).setdefault("_access_memo", {})
    return memo


def _role_needed(request: HttpRequest) -> Role:
    role: Role = _remembered(request).get("role needed", Right.READ)
    return role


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
    """The workspace that the request works in. PermissionDenied if there is none, or the user's role is too low."""
    memo = _remembered(request)
    if "workspace" not in memo:
        memo["workspace"] = getattr(request.user, TOKEN_WORKSPACE, None) or _find_workspace(request)
    workspace: Workspace | None = memo["workspace"]
    if workspace is None or not has_role(request, workspace, Right.READ):
        raise PermissionDenied("You are not a member of a workspace. Ask an administrator to add you.")
    require_role(request, workspace, _role_needed(request))
    return workspace


def workspace_if_any(request: HttpRequest) -> Workspace | None:
    try:
        return current_workspace(request)
    except PermissionDenied:
        return None


def _find_workspace(request: HttpRequest) -> Workspace | None:
    visible = visible_workspaces(request.user)
    if drawn_in := _remembered(request).get("drawn in") or request.headers.get(WORKSPACE_HEADER):
        if workspace := visible.filter(pk=read_id(str(drawn_in))).first():
            return workspace
        raise PermissionDenied("This page was drawn in a workspace that you are no longer in. Nothing was changed.")
    last_entered = getattr(request, "session", {}).get(_SESSION_KEY)
    return (last_entered and visible.filter(pk=last_entered).first()) or visible.order_by("is_demo", "pk").first()


def note_drawn_in(request: HttpRequest, workspace_id: int | None) -> None:
    _remembered(request)["drawn in"] = workspace_id


def enter_workspace(request: HttpRequest, workspace: Workspace) -> None:
    require_role(request, workspace, _role_needed(request))
    _remembered(request)["workspace"] = workspace


def stay_in_workspace(request: HttpRequest) -> None:
    """Let the next page open in this request's workspace. What a tab fetches in the background moves nobody."""
    workspace = _remembered(request).get("workspace")
    if workspace and is_navigation(request) and request.session.get(_SESSION_KEY) != workspace.pk:
        request.session[_SESSION_KEY] = workspace.pk


def is_navigation(request: HttpRequest) -> bool:
    """Whether a person will see the answer as a page. Browsers say so only over HTTPS and to localhost."""
    return request.headers.get("Sec-Fetch-Dest", "document") in ("document", "iframe")


def chosen_workspace(request: HttpRequest) -> Workspace:
    """Enter the workspace that a link names with `?workspace=ID`, or else stay in the current one."""
    if (chosen_id := request.GET.get("workspace")) is None:
        return current_workspace(request)
    enter_workspace(request, get_object_or_404(visible_workspaces(request.user), pk=read_id(chosen_id)))
    return current_workspace(request)


def read_id(text: str) -> int:
    """A row's id from a query or a form; Http404 if it could not be one."""
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise Http404
    return int(text)


def lab_page(
    view: Callable[Concatenate[HttpRequest, Arguments], HttpResponseBase],
) -> Callable[Concatenate[HttpRequest, Arguments], HttpResponseBase]:
    """Admit signed-in members, and only operators to anything but a read.

    Only the view knows which workspace it works in, so `open_row` and `current_workspace` check the role there.
    """

    @wraps(view)
    def guarded(request: HttpRequest, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        role = Role.VIEWER if request.method in READ_METHODS else Role.OPERATOR
        if not (is_platform_staff(request.user) or set(_roles(request).values()) & set(role.and_above)):
            require_role(request, current_workspace(request), role)
        _remembered(request)["role needed"] = role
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


@dataclass(frozen=True)
class Admission:
    """What a socket was granted, and on the strength of which token or session."""

    token_secret: str | None = field(repr=False)
    session_key: str | None = field(repr=False)
    role: Role
    workspace_ids: frozenset[int]

    def stands(self) -> bool:
        request = HttpRequest()
        request.session = SessionStore(self.session_key)
        kept = _workspace_ids(self.token_secret, get_user(request), self.role)
        # The deletion of some other workspace is no reason to drop a call.
        return bool(kept) and not Workspace.objects.filter(pk__in=self.workspace_ids - kept).exists()


def _workspace_ids(token_secret: str | None, user: AnyUser | None, role: Role) -> set[int]:
    if token_secret is not None:
        token = find_token(token_secret)
        user = token.user if token else None
    return set(visible_workspaces(user or AnonymousUser(), role).values_list("pk", flat=True))


async def workspace_ids_for_scope(scope: Mapping[str, Any], role: Role = Role.VIEWER) -> set[int]:
    """The workspaces in which a socket's session or Bearer token has this role; empty for a stranger."""
    secret = bearer_secret(dict(scope.get("headers", ())).get(b"authorization", b"").decode("latin-1"))
    workspace_ids: set[int] = await database_sync_to_async(_workspace_ids)(secret, scope.get("user"), role)
    if ADMISSIONS in scope:
        scope[ADMISSIONS].append(Admission(secret, scope["session"].session_key, role, frozenset(workspace_ids)))
    return workspace_ids
