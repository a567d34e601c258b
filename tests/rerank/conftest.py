import asyncio
import threading

import pytest

from rerank.retrieval.retriever import Retriever
from rerank.servers import save_server
from tests.rerank.stand_ins import StandIn
from voicelab.directory.finding import get_or_create_contact
from voicelab.inference.models import ModelServer
from voicelab.runtime.celery import app
from voicelab.workspaces.models import Workspace


@pytest.fixture
def use(workspace):
    def use(role, dialect, address, model, workspace=workspace):
        known = ModelServer.objects.filter(workspace=workspace, role=role).first()
        server = known or ModelServer(workspace=workspace, role=role)
        server.dialect, server.address, server.model = dialect, address, model
        return save_server(server)

    return use


@pytest.fixture
def server(serve, use):
    """A stand-in that embeds and reranks for the workspace."""
    stand_in = serve(StandIn())
    use("embedding", "openai", stand_in.address, "counter")
    use("rerank", "openai", stand_in.address, "careful")
    return stand_in


@pytest.fixture
def other_workspace(db):
    return Workspace.objects.create(name="Another workspace")


@pytest.fixture
def ada(workspace):
    return get_or_create_contact(workspace, "+14155550101")


@pytest.fixture
def ben(workspace):
    return get_or_create_contact(workspace, "+14155550102")


@pytest.fixture
def queued(monkeypatch):
    """The tasks sent to the broker, as (name, arguments)."""
    sent = []
    monkeypatch.setattr(app, "send_task", lambda name, arguments, **options: sent.append((name, arguments)))
    return sent


class Turns:
    """One long-lived retriever on its own event loop, as a call or a web process has, driven from a sync test."""

    def __init__(self, workspace_id):
        self._workspace_id, self.retriever = workspace_id, None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, query, *, reranker="careful", **options):
        self.retriever = self.retriever or Retriever(self._workspace_id)
        return asyncio.run_coroutine_threadsafe(
            self.retriever.retrieve(query, reranker=reranker, **options), self._loop
        )

    def ask(self, query, **options):
        return self.start(query, **options).result()

    def end(self):
        """Also waits for what the retriever writes behind a turn's back."""
        if self.retriever:
            asyncio.run_coroutine_threadsafe(self.retriever.aclose(), self._loop).result()
        self.retriever = None

    def close(self):
        self.end()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture
def turns(transactional_db, workspace):
    turns = Turns(workspace.pk)
    yield turns
    turns.close()


@pytest.fixture
def pages(client, operator):
    """A Django client logged in as the operator."""
    client.force_login(operator)
    return client
