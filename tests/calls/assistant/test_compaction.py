import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from starlette.responses import JSONResponse

from calls.assistant.models import Conversation, TurnRecord
from calls.assistant.tasks import compact_conversation
from tests.support.waiting import wait_until
from voicelab.profiles.editing import put_profile


@pytest.fixture(autouse=True)
def queued(monkeypatch):
    ids = []
    monkeypatch.setattr(compact_conversation, "delay", ids.append)
    return ids


def talk_at_length(chat, turns):
    for number in range(turns):
        chat.say(f"Chapter {number}. " + "word " * 640)


def as_a_worker(conversation_id):
    compact_conversation(conversation_id)
    connection.close()


@pytest.mark.parametrize("private", [False, True])
def test_a_long_history_is_summarised_before_the_reply_as_a_stage(scripted, chat, queued, private):
    chat = chat.another(private=private)
    talk_at_length(chat, 4)
    scripted.answers = [[gate := threading.Event(), "First part."], ["They told four chapters."]]

    with chat.saying("And then?") as events:
        assert chat.reach("compacting")["detail"] == "before_reply"
        gate.set()
        done = list(events)[-1]

    first, second, reply = map(str, scripted.requests[-3:])
    assert "Chapter 0" in first
    assert "First part." in second
    assert "Chapter 3" in second
    assert "They told four chapters." in reply
    assert "Chapter" not in reply
    assert done["prep"]["marks"]["compacting"] < done["prep"]["marks"]["model"]
    assert chat.stage()["compacted"]["kind"] == "before_reply"
    assert not queued if private else wait_until(lambda: queued)


def test_a_background_pass_loses_no_turn_and_masks_none(scripted, chat, queued):
    talk_at_length(chat, 2)
    summarised, answered = threading.Event(), threading.Event()
    scripted.answers = [[summarised, "Two chapters."], ["Well", answered]]

    with ThreadPoolExecutor() as pool:
        worker = pool.submit(as_a_worker, *wait_until(lambda: queued))
        wait_until(lambda: len(scripted.requests) == 3 and chat.stage()["compacting"] == "background")
        with chat.saying("Meanwhile?") as events:
            chat.reach("writing")
            summarised.set()
            worker.result()
            assert (chat.stage()["stage"], chat.stage()["compacted"]["by"]) == ("writing", "scripted")
            answered.set()
            list(events)
    compact_conversation(chat.id)
    chat.say("Go on.")

    said = [message["content"] for message in scripted.requests[-1]["messages"] if message["role"] == "user"]
    assert said == ["Summary of our conversation so far:\nTwo chapters.", "Meanwhile?", "Go on."]
    assert (len(scripted.requests), TurnRecord.objects.count()) == (5, 4)


def test_a_failed_pass_says_why_and_changes_nothing(scripted, chat):
    chat.say("Hello")
    scripted.answers = [JSONResponse({"error": {"message": "Loading model"}}, 503), [" "]]

    for cause in ("Loading model", "empty summary"):
        response = chat.http.post("/api/chat/compact/", json=chat.fields)
        assert response.status_code == 502
        assert cause in response.json()["detail"]

    wait_until(lambda: chat.stage()["compacting"] is None)
    assert (Conversation.objects.get().summarised_through, chat.stage()["compacted"]) == (0, None)


def test_the_built_in_model_summarises_on_request(model_server, chat, workspace):
    put_profile(workspace, "workspace", "", {"max_reply_tokens": 60})
    assert chat.http.post("/api/chat/compact/", json=chat.fields).json() == {"compacted": False}
    chat.say("Please book a table for Tuesday.")

    assert chat.http.post("/api/chat/compact/", json=chat.fields).json() == {"compacted": True}

    assert Conversation.objects.get().summary
    assert (chat.stage()["compacted"]["kind"], chat.stage()["compacted"]["by"]) == ("manual", "operator")
