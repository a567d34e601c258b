import os
import subprocess
import sys
from contextlib import suppress
from uuid import uuid4

import pytest
import redis
from django.apps import apps

from calls.assistant.board.hub import REDIS_CHANNEL
from rerank.knowledge.writing import remember
from tests.calls.assistant.client import PNG, Chat, receive_until
from tests.calls.assistant.stand_ins import calls
from tests.support.backends import Redis
from tests.support.waiting import wait_until
from voicelab.directory.models import Contact

PUBLISHER = """
import sys, uuid, django
django.setup()
from calls.assistant.board.publishing import written
from calls.assistant.turn.marks import Marks
from calls.assistant.stages import TurnScope, Stage
Marks(TurnScope(int(sys.argv[1]), uuid.UUID(sys.argv[2]), private=True)).enter(Stage.THINKING)
written().result()
"""


@pytest.fixture
def redis_server(settings):
    with Redis() as server:
        settings.REDIS_URL = server.new_url()
        yield server


def everything_under(*paths):
    contents = []
    for path in paths:
        for file in [path, *path.rglob("*")]:
            # A running Lab removes files as they are read.
            with suppress(FileNotFoundError, IsADirectoryError):
                contents += [os.fsencode(file), file.read_bytes()]
    return b"\n".join(contents)


def converse(chat, word):
    """Through every route that carries words. Returns what a trace of it would look like."""
    take = chat.http.post("/api/chat/speech/", json={"text": "Please keep this to yourself."}).content
    recording_id = chat.upload("recordings", take).json()["recording_id"]
    photo = chat.upload("photos", PNG + word.encode()).json()["photo"]
    assert chat.say(f"My password is {word}.", recording_id=recording_id, photos=[photo])["outcome"] == "answered"
    half = {"conversation_id": chat.id, "request_id": chat.request_id, "private": "private" in chat.fields}
    chat.http.post("/api/chat/timeline/", json=half).raise_for_status()
    return [word.encode(), photo.encode(), chat.id.encode(), chat.id.replace("-", "").encode()]


def test_a_search_of_a_running_labs_folder_database_broker_and_logs_finds_nothing(lab):
    private = converse(Chat(lab.api, private=True), f"private{uuid4().hex[:6]}")
    stored = converse(Chat(lab.api), f"stored{uuid4().hex[:6]}")

    found = everything_under(lab.home, lab.log)
    assert [trace for trace in private if trace in found] == []
    assert [trace for trace in stored if trace not in found] == []
    assert all(f"[{tag}] private " in lab.output for tag in ("turn-prep", "turn-provider", "voice-turn"))


def test_it_has_a_history_and_adds_no_row_task_or_redis_key(
    redis_server, model_server, scripted, chat, contact, workspace, settings, writer
):
    remember(workspace, contact, "Their dog is called Biscuit.")
    private = chat.another(private=True, contact=contact.number)
    scripted.answers = [calls("remember_fact", {"fact": "zebrafish"}), calls("zebrafish", {})]

    def kept():
        tables = {model: model.objects.count() for model in apps.get_models()}
        return tables, sorted(path for path in settings.VOICELAB_HOME.rglob("*") if "sqlite" not in path.name)

    before = kept()
    with redis.Redis.from_url(settings.REDIS_URL) as client, client.monitor() as monitor:
        converse(private, "zebrafish")
        private.say("Another long story. " * 190)
        private.say("And one more. " * 280)
        assert all(word in scripted.last_prompt for word in ("zebrafish", "Biscuit", "image/png"))
        assert chat.http.post("/api/chat/compact/", json=private.fields).json() == {"compacted": True}
        writer()
        client.echo("finished")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO finished"))
        assert client.keys() == []

    assert kept() == before
    assert any(command.startswith("PUBLISH") for command in commands)
    assert "zebrafish" not in "".join(commands)


def test_a_conversation_is_private_or_stored_for_life(scripted, chat):
    private = chat.another(private=True, contact="+14155550177")
    private.say("A secret.")
    chat.say("Hello.")

    assert not Contact.objects.exists()
    assert private.post("Hello.", private=False).status_code == 409
    assert chat.post("A secret.", private=True).status_code == 409
    assert chat.http.delete(f"/api/chat/conversations/{private.id}/").status_code == 204
    private.say("What did I say?")
    assert "A secret." not in scripted.last_prompt


def test_another_process_wakes_a_watcher_through_redis_even_after_it_restarts(redis_server, chat, workspace, settings):
    def subscribed():
        with redis.Redis.from_url(settings.REDIS_URL) as client:
            return client.pubsub_numsub(REDIS_CHANNEL)[0][1]

    with chat.socket() as watcher:
        wait_until(subscribed)
        redis_server.stop()
        redis_server.start()
        wait_until(subscribed)
        variables = {**os.environ, "REDIS_URL": settings.REDIS_URL, "DJANGO_SETTINGS_MODULE": "voicelab.settings"}
        subprocess.run([sys.executable, "-c", PUBLISHER, str(workspace.pk), chat.id], env=variables, check=True)

        receive_until(watcher, lambda entry: entry["stage"] == "thinking")
    assert chat.stage()["stage"] == "thinking"
