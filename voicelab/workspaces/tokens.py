"""API tokens: one workspace each, stored hashed, revocable."""

import hashlib
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from voicelab.workspaces.models import ApiToken, Membership, Workspace

# Set on a user who came in by token. `access` reads it, so no view can forget that a token has one workspace.
TOKEN_WORKSPACE = "token_workspace"


def _digest(secret: str) -> str:
    # A fast hash is enough: a token has 256 random bits, so there is nothing to guess.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def mint(token: ApiToken) -> str:
    """Give an unsaved token its secret, and return the secret, which cannot be read again."""
    secret = f"vl_{secrets.token_urlsafe(32)}"
    token.prefix, token.digest = secret[:8], _digest(secret)
    return secret


def issue_token(workspace: Workspace, user: User, name: str = "") -> str:
    token = ApiToken(workspace=workspace, user=user, name=name)
    secret = mint(token)
    token.save()
    return secret


def revoke_tokens(tokens: QuerySet[ApiToken]) -> int:
    return tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


@receiver(post_delete, sender=Membership)
def _revoke_on_leaving(instance: Membership, **_: Any) -> None:
    """Otherwise the tokens would work again if their user came back."""
    revoke_tokens(ApiToken.objects.filter(workspace=instance.workspace_id, user=instance.user_id))


@receiver(post_save, sender=User)
def _revoke_on_losing_access(instance: User, created: bool, **_: Any) -> None:
    if created or (instance.is_active and instance.is_superuser):
        return
    still_in = instance.memberships.values_list("workspace", flat=True) if instance.is_active else []
    revoke_tokens(ApiToken.objects.filter(user=instance).exclude(workspace__in=still_in))


def bearer_secret(authorization: str) -> str | None:
    """The token in an Authorization header, or None if the header is of another kind."""
    scheme, _, secret = authorization.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def find_token(secret: str) -> ApiToken | None:
    """The working token with this secret. Its `user` is confined to its workspace."""
    working = ApiToken.objects.filter(revoked_at=None, user__is_active=True).select_related("user", "workspace")
    try:
        token = working.get(digest=_digest(secret))
    except ApiToken.DoesNotExist:
        return None
    setattr(token.user, TOKEN_WORKSPACE, token.workspace)
    return token
