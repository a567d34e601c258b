"""Turns and their screens while the database or Redis restarts, and after the web process is killed."""

import json
import threading
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.db import OperationalError
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from calls.assistant.board import publishing, sockets, store
from calls.assistant.conversations import open_conversation
from calls.assistant.models import Conversation, TurnRecord
from calls.assistant.stages import Stage, TurnScope
from calls.assistant.tasks import compact_conversation
from calls.assistant.turn import marks, tools
from calls.assistant.turn.marks import Marks
from tests.calls.assistant.client import receive_until
from tests.calls.assistant.stand_ins import calls
from tests.support.waiting import wait_until


@pytest.fixture
def outage(monkeypatch):
    """While it is entered, every query of every thread fails as it does when the database is away."""
    refused = []

    def refuse(cursor, sql, *_):
        refused.append((threading.current_thread().name, sql))
        raise OperationalError("the database system is shutting down")

    @contextmanager
    def away():
        with monkeypatch.context() as patch:
            patch.setattr(CursorWrapper, "execute", refuse)
            yield refused

    monkeypatch.setattr(publishing, "WAIT_FOR_WRITER_S", 0.05)
    return away


def test_a_turn_that_ends_during_an_outage_is_answered_and_then_recorded(
    scripted, chat, contact, outage, writer, monkeypatch
):
    monkeypatch.setattr(tools, "REMEMBER_WITHIN_S", 0.05)
    gate = threading.Event()
    scripted.answers = [["Well.", gate, *calls("remember_fact", {"fact": "Likes tea."})], ["Noted."]]

    with chat.socket() as screen, chat.saying("I like tea.", contact=contact.number) as events:
        receive_until(screen, lambda entry: entry["stage"] == "writing")
        with outage() as refused:
            gate.set()
            done = list(events)[-1]
            wait_until(lambda: sum(thread == "turn-writer" for thread, _ in refused) > 2)
        shown = receive_until(screen, lambda entry: entry["stage"] == "done")
    writer()

    assert (done["outcome"], done["text"]) == ("answered", "Well. Noted.")
    assert "may not have been remembered" in scripted.last_prompt
    assert (shown["detail"], "tool" in shown["entered"]) == ("answered", True)
    assert TurnRecord.objects.get().reply == "Well. Noted."


def test_a_compaction_before_the_reply_waits_for_the_database(scripted, chat, outage, monkeypatch):
    monkeypatch.setattr("calls.assistant.chat.compaction.BEFORE_REPLY_AT_CHARS", 10)
    chat.say("A first turn, which is long enough.")
    scripted.answers = [[gate := threading.Event(), "They spoke."]]

    with chat.saying("And then?") as events:
        chat.reach("compacting")
        with outage() as refused:
            gate.set()
            wait_until(lambda: any("summarised_through" in sql for _, sql in refused))

        assert list(events)[-1]["outcome"] == "answered"
    assert Conversation.objects.get().summary == "They spoke."


def test_a_broker_that_hangs_holds_up_no_stage_or_record(scripted, chat, monkeypatch):
    asked, back = threading.Event(), threading.Event()
    monkeypatch.setattr("calls.assistant.chat.compaction.BACKGROUND_AT_CHARS", 1)
    monkeypatch.setattr(compact_conversation, "delay", lambda _: (asked.set(), back.wait()))
    try:
        chat.say("Hello.")
        asked.wait()
        monkeypatch.setattr("calls.assistant.chat.compaction.BACKGROUND_AT_CHARS", 1000)
        chat.say("Again.")

        assert (chat.stage(request_id=chat.request_id)["stage"], TurnRecord.objects.count()) == ("done", 2)
    finally:
        back.set()


def test_a_turn_whose_process_died_reads_as_failed_and_may_be_sent_again(
    scripted, chat, workspace, writer, monkeypatch
):
    monkeypatch.setattr(sockets, "HEARTBEAT_S", 0.02)
    scope = TurnScope(workspace.pk, UUID(chat.id))
    open_conversation(scope, Conversation.Kind.CHAT)
    orphan = Marks(scope)
    orphan.enter(Stage.WRITING)
    writer()
    request_id = str(orphan.request_id)
    assert chat.post("Hello.", request_id=request_id).status_code == 409

    with chat.socket() as screen:
        assert json.loads(screen.recv())["stage"] == "writing"
        later = timezone.now() + timedelta(seconds=30)
        monkeypatch.setattr(timezone, "now", lambda: later)

        assert receive_until(screen, lambda entry: entry["stage"] == "done")["detail"] == "failed"
    assert chat.say("Hello.", request_id=request_id)["outcome"] == "answered"


def test_a_slow_turn_keeps_its_lease_without_seeming_to_move(scripted, chat, workspace, monkeypatch):
    monkeypatch.setattr(marks, "RENEW_EVERY_S", 0.02)
    monkeypatch.setattr(sockets, "HEARTBEAT_S", 3600)
    scripted.answers = [[gate := threading.Event(), "At last."]]

    with chat.socket() as screen, chat.saying("Take your time.") as events:
        waiting = chat.reach("model")
        later = timezone.now() + timedelta(minutes=2)
        monkeypatch.setattr(timezone, "now", lambda: later)
        wait_until(lambda: store.board_of(UUID(chat.id), [workspace.pk]).turn.leased_until > later)

        assert chat.stage() == waiting
        for _renewal in range(3):
            receive_until(screen, lambda entry: entry == waiting)
        gate.set()
        assert list(events)[-1]["outcome"] == "answered"


def test_an_outside_agent_needs_no_lease(chat, monkeypatch):
    chat.publish(uuid4(), "thinking")
    later = timezone.now() + timedelta(minutes=9)
    monkeypatch.setattr(timezone, "now", lambda: later)

    assert chat.stage()["stage"] == "thinking"
