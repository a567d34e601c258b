"""Retrieval on a real PostgreSQL server of its own, which is stopped, restarted and made to hang."""

from contextlib import contextmanager

import psycopg
import pytest
from django.apps import apps
from django.db import connection, connections
from django.db.backends.utils import CursorWrapper

from rerank.knowledge.embedding import embed_pending
from rerank.knowledge.writing import add_fact
from rerank.retrieval.retriever import Retrieval
from tests.rerank.conftest import Turns
from tests.support.backends import Postgres
from tests.support.waiting import wait_until
from voicelab.directory.models import Contact
from voicelab.runtime import database_thread
from voicelab.storage.backends import database_from_url
from voicelab.workspaces.models import NeedsYouItem, Workspace

HOURS = "The shop opens at nine."
QUESTION = "when the shop opens"
FOUND = Retrieval((HOURS,), (), "careful", None)
NOTHING = Retrieval((), (), "careful", "Nothing was retrieved. The database did not answer.")


@pytest.fixture(scope="module")
def postgres(django_db_blocker):
    """It is the default database of this thread and of every new one."""
    usual = connections["default"]
    with Postgres() as server, django_db_blocker.unblock(), pytest.MonkeyPatch.context() as patch:
        settings = connections.configure_settings({"default": database_from_url(server.url(), home=None)})
        patch.setitem(connections.settings, "default", settings["default"])
        connections["default"] = connections.create_connection("default")
        try:
            with connection.schema_editor() as editor:
                for model in (Workspace, Contact, NeedsYouItem, *apps.get_app_config("rerank").get_models()):
                    editor.create_model(model)
            yield server
        finally:
            connection.close()
            connections["default"] = usual


@pytest.fixture
def workspace(postgres, request):
    return Workspace.objects.create(name=request.node.name)


@pytest.fixture
def turns(workspace, queued, server):
    add_fact(workspace, HOURS)
    embed_pending(workspace.pk)
    turns = Turns(workspace.pk)
    assert turns.ask(QUESTION) == FOUND
    yield turns
    turns.close()


@contextmanager
def stopped(postgres):
    connection.close()
    postgres.stop()
    try:
        yield
    finally:
        postgres.start()


def test_turns_go_on_through_an_outage_and_find_facts_again_after_it(postgres, turns):
    with stopped(postgres):
        assert [turns.ask(QUESTION), turns.ask(QUESTION)] == [NOTHING, NOTHING]

    assert turns.ask(QUESTION) == FOUND


def test_a_restart_in_the_middle_of_a_turn_costs_it_no_fact(postgres, turns, workspace, monkeypatch):
    execute, restarts = CursorWrapper.execute, []

    def restart_before_looking_for_new_facts(cursor, sql, params=None):
        if 'AND "rerank_fact"."vector" IS NULL' in sql and not restarts:
            restarts.append(postgres.stop())
            postgres.start()
        return execute(cursor, sql, params)

    add_fact(workspace, "Gift cards never expire.")
    connection.close()
    monkeypatch.setattr(CursorWrapper, "execute", restart_before_looking_for_new_facts)

    assert turns.ask("do gift cards expire", limit=1).facts == ("Gift cards never expire.",)
    assert restarts


def test_a_hung_database_holds_up_one_turn_and_not_the_next_or_the_end(postgres, turns, monkeypatch):
    @contextmanager
    def hung():
        with psycopg.connect(postgres.url()) as other:
            other.execute("LOCK TABLE rerank_knowledgestate")
            assert turns.ask(QUESTION, timeout_s=0.1) == NOTHING
            yield

    with hung():
        assert turns.start(QUESTION, timeout_s=3600).result(timeout=60) == NOTHING
    wait_until(lambda: turns.ask(QUESTION) == FOUND, "a turn with facts")

    monkeypatch.setattr(database_thread, "CLOSE_TIMEOUT_S", 0.1)
    with hung():
        turns.end()


def test_an_alert_that_the_database_refused_is_written_by_a_later_turn(turns, server, workspace):
    server.failures["rerank"] = [500] * 3
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE profiles_needsyouitem ADD CONSTRAINT refusing CHECK (false) NOT VALID")
        turns.ask(QUESTION)
        # This turn's queries are queued behind the first one's write.
        turns.ask(QUESTION)
        cursor.execute("ALTER TABLE profiles_needsyouitem DROP CONSTRAINT refusing")

    turns.ask(QUESTION)
    turns.end()

    assert NeedsYouItem.objects.get(workspace=workspace).key == "rerank:careful"
