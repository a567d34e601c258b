"""Real servers on loopback."""

import socket
import threading
from contextlib import contextmanager
from importlib import import_module

import httpx
import pytest
import uvicorn
from django.conf import settings

from tests.rerank.stand_ins import Host
from tests.support.waiting import wait_until
from voicelab.runtime.processes.supervisor import Child
from voicelab.web.network import LOOPBACK, free_port


def answers(url):
    try:
        return httpx.get(url, timeout=10, trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def serve_asgi(application, **options):
    """Serve an ASGI application from a thread, and give its base URL."""
    server = uvicorn.Server(
        uvicorn.Config(application, lifespan="off", log_config=None, timeout_graceful_shutdown=2, **options)
    )
    with socket.create_server((LOOPBACK, 0)) as listener:
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started, "the server to start")
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def live_url(transactional_db):
    """The base URL of the whole web application, sockets included, served from this process on the test database."""
    with serve_asgi(import_module("voicelab.asgi").application) as url:
        yield url


@pytest.fixture(scope="session")
def model_server():
    """The `/v1` base URL of the real built-in model server, which also becomes `settings.MODEL_SERVER_URL`."""
    import_module("voicelab.modelserver.store").ensure_models()
    port = free_port()
    server = Child("model server", ["voicelab.modelserver", "--port", str(port)])
    server.start()
    try:
        wait_until(lambda: not server.running or answers(f"http://{LOOPBACK}:{port}/health"), "the model server", 300)
        assert server.running, "the model server stopped as it started"
        settings.MODEL_SERVER_URL = f"http://{LOOPBACK}:{port}/v1"
        yield settings.MODEL_SERVER_URL
    finally:
        server.kill()


@pytest.fixture(scope="session")
def serve():
    """Serves a stand-in on loopback, and sets its `address`."""
    host = Host()
    with serve_asgi(host) as url:

        def serve(stand_in):
            host.stand_ins.append(stand_in)
            stand_in.address = f"{url}/{len(host.stand_ins) - 1}" + ("/v1" if stand_in.dialect == "openai" else "")
            return stand_in

        yield serve


@pytest.fixture
def dead_address():
    """A port that this test holds and does not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
