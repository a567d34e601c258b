"""A workspace, a member of it, and a client that acts as that member."""

import pytest
from rest_framework.test import APIClient

from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role, Workspace
from voicelab.workspaces.tokens import issue_token


@pytest.fixture
def workspace(db):
    return Workspace.objects.create(name="Test workspace")


@pytest.fixture
def operator(workspace, django_user_model):
    """A user with the operator role in `workspace`, and no other rights."""
    user = django_user_model.objects.create_user("operator")
    add_member(workspace, user, Role.OPERATOR)
    return user


@pytest.fixture
def api(workspace, operator):
    """A DRF client with the operator's token. It sends JSON."""
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(workspace, operator)}")
    return client
