import pytest
from drf_spectacular.drainage import GENERATOR_STATS, reset_generator_stats
from drf_spectacular.generators import SchemaGenerator

from calls.assistant.board.publishing import written
from tests.calls.assistant.client import http_client
from tests.calls.assistant.stand_ins import ChatServer
from tests.support.servers import serve_asgi
from voicelab.inference.models import ModelServer
from voicelab.workspaces.founding import add_member
from voicelab.workspaces.models import Role
from voicelab.workspaces.tokens import issue_token


@pytest.fixture(scope="session")
def schema():
    reset_generator_stats()
    schema = SchemaGenerator().get_schema(public=True)
    assert not GENERATOR_STATS, "drf-spectacular could not work something out, and has printed what"
    return schema


@pytest.fixture
def administrator_token(workspace, django_user_model):
    user = django_user_model.objects.create_user("administrator")
    add_member(workspace, user, Role.ADMINISTRATOR)
    return issue_token(workspace, user)


@pytest.fixture
def http(live_url, model_server, workspace, administrator_token):
    """An administrator's client of a Lab with no workers, so that nothing is dialled. Its chat model is scripted."""
    with serve_asgi(ChatServer().app) as chat_url, http_client(live_url, administrator_token) as client:
        ModelServer.objects.create(
            workspace=workspace, role="chat", dialect="openai", address=f"{chat_url}/v1", model="scripted"
        )
        yield client
        written().result()
