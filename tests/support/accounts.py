"""A workspace, its members, and clients that act as them."""

import pytest
from django.contrib.auth.models import User
from django.test import Client
from rest_framework.test import APIClient

from voicelab.workspaces.founding import add_member, furnish_workspace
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


@pytest.fixture
def furnished(workspace):
    """`workspace`, with the shipped presets and regional languages."""
    if not workspace.humanprofile_set.exists():
        furnish_workspace(workspace)
    return workspace


@pytest.fixture
def member(workspace):
    def member(role, within=workspace):
        user = User.objects.create_user(f"{role}-{User.objects.count()}")
        add_member(within, user, Role(role))
        return user

    return member


@pytest.fixture
def administrator(member):
    return member("administrator")


@pytest.fixture
def signed_in():
    def signed_in(user):
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def admin_api(workspace, administrator):
    return APIClient(headers={"Authorization": f"Bearer {issue_token(workspace, administrator)}"})
