"""Making workspaces and their members."""

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from voicelab.profiles.models import Membership, Role, Workspace

FIRST_WORKSPACE_NAME = "My workspace"


@transaction.atomic
def create_workspace(name: str) -> Workspace:
    workspace = Workspace.objects.create(name=name)
    return workspace


def ensure_first_workspace() -> Workspace:
    try:
        return Workspace.objects.first() or create_workspace(FIRST_WORKSPACE_NAME)
    except IntegrityError:
        # Another process starting at the same moment made it.
        return Workspace.objects.get(name=FIRST_WORKSPACE_NAME)


@transaction.atomic
def add_member(workspace: Workspace, user: User, role: Role = Role.OPERATOR) -> Membership:
    """Add a member, or change their role."""
    if not user.is_staff:
        # To Django this means only "may sign in to the admin". Platform staff are superusers.
        user.is_staff = True
        user.save(update_fields=["is_staff"])
    return Membership.objects.update_or_create(workspace=workspace, user=user, defaults={"role": role})[0]
