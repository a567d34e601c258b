import pytest

from calls.assistant.board.publishing import written
from tests.calls.assistant.client import Chat, http_client
from tests.calls.assistant.stand_ins import ChatServer
from tests.support.servers import serve_asgi
from voicelab.directory.finding import get_or_create_contact
from voicelab.inference.models import ModelServer
from voicelab.workspaces.tokens import issue_token


@pytest.fixture
def writer(transactional_db):
    """Waits for the writer's thread, which must also be done before the tables are emptied."""
    yield lambda: written().result()
    written().result()


@pytest.fixture
def scripted(writer, workspace):
    """A stand-in, configured as the workspace's chat server."""
    server = ChatServer()
    with serve_asgi(server.app) as url:
        ModelServer.objects.create(
            workspace=workspace, role="chat", dialect="openai", address=f"{url}/v1", model="scripted"
        )
        yield server


@pytest.fixture
def chat(writer, live_url, workspace, operator):
    with http_client(live_url, issue_token(workspace, operator)) as http:
        yield Chat(http)


@pytest.fixture
def contact(workspace):
    return get_or_create_contact(workspace, "+14155550123")


@pytest.fixture
def take(model_server, chat):
    """A spoken question, as WAV."""
    return chat.http.post("/api/chat/speech/", json={"text": "What is the name of my dog?"}).raise_for_status().content
