"""A workspace, a member of it, and clients that act as that member."""

import pytest
from django.utils.module_loading import import_string
from rest_framework.test import APIClient


@pytest.fixture
def workspace(db):
    return import_string("voicelab.profiles.models.Workspace").objects.create(name="Test workspace")


@pytest.fixture
def operator(workspace, django_user_model):
    """A user with the operator role in `workspace`, and no other rights."""
    user = django_user_model.objects.create_user("operator", is_staff=True)
    import_string("voicelab.profiles.models.Membership").objects.create(workspace=workspace, user=user, role="operator")
    return user


@pytest.fixture
def api(workspace, operator):
    """A DRF client with the operator's token. It sends JSON."""
    client = APIClient()
    token = import_string("voicelab.profiles.tokens.issue_token")(workspace, operator)
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    return client
