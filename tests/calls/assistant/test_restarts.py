"""A turn through real restarts of PostgreSQL and Redis."""

import threading

import pytest

from tests.calls.assistant.client import Chat, http_client, receive_until
from tests.calls.assistant.stand_ins import ChatServer
from tests.support.backends import Postgres, Redis
from tests.support.lab import Lab
from tests.support.servers import answers, serve_asgi
from tests.support.waiting import wait_until

SET_UP = """
from django.contrib.auth.models import User
from django.core.management import call_command
from voicelab.workspaces.tokens import issue_token
from voicelab.workspaces.founding import create_workspace
call_command("migrate", verbosity=0)
print(issue_token(create_workspace("Shop"), User.objects.create_superuser("owner")))
"""


@pytest.fixture
def servers():
    model = ChatServer()
    with Postgres() as postgres, Redis() as redis, serve_asgi(model.app) as url:
        yield postgres, redis, model, f"{url}/v1"


def test_a_turn_outlives_its_database_and_broker_and_its_screen_catches_up(servers, tmp_path):
    postgres, redis, model, model_url = servers
    lab = Lab(tmp_path / "home", DATABASE_URL=postgres.new_url(), REDIS_URL=redis.new_url(), MODEL_SERVER_URL=model_url)
    token = lab.run("shell", "--no-imports", "--command", SET_UP).stdout.strip()
    chat = Chat(http_client(lab.url, token))
    model.answers = [["We open", gate := threading.Event(), " at nine."]]

    with lab.running("web", "--port", lab.port):
        wait_until(lambda: answers(f"{lab.url}/healthz/live"), "the web process")
        with chat.socket() as screen, chat.saying("I would like to come by.") as events:
            receive_until(screen, lambda entry: entry["stage"] == "writing")
            postgres.stop()
            redis.stop()
            gate.set()
            assert [next(events)["text"] for _ in range(2)] == ["We open", " at nine."]
            postgres.start()
            redis.start()

            assert next(events)["outcome"] == "answered"
            receive_until(screen, lambda entry: entry["detail"] == "answered")
        stored = f"/api/chat/conversations/{chat.id}/"
        turns = wait_until(lambda: chat.http.get(stored).json().get("turns"), "the turn's record")

    assert [turn["reply"] for turn in turns] == ["We open at nine."]
