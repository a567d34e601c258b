"""The API's default authentication and permission."""

from typing import TYPE_CHECKING

from django.contrib.auth.models import User
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from voicelab.workspaces.access import READ_METHODS, Role, current_workspace, require_role
from voicelab.workspaces.models import ApiToken
from voicelab.workspaces.tokens import bearer_secret, find_token

if TYPE_CHECKING:
    # DRF imports this module while it defines APIView.
    from rest_framework.views import APIView


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        secret = bearer_secret(request.headers.get("Authorization", ""))
        if secret is None:
            return None
        token = find_token(secret)
        if token is None:
            raise AuthenticationFailed("This token is unknown or revoked. `voicelab token` prints a new one.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class WorkspaceMember(BasePermission):
    """Viewers read and operators write, unless the view sets `read_role` or `write_role`."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not request.user.is_authenticated:
            return False
        if request.method in READ_METHODS:
            role = getattr(view, "read_role", Role.VIEWER)
        else:
            role = getattr(view, "write_role", Role.OPERATOR)
        require_role(request, current_workspace(request), role)
        return True
