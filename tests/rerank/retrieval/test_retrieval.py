import logging

import pytest
from django.db import connection

from rerank.knowledge.embedding import embed_pending
from rerank.knowledge.writing import add_fact, remember, save_chunk
from rerank.models import Fact, Memory
from rerank.retrieval import retriever
from rerank.retrieval.index import FRESH_CHUNKS
from tests.rerank import stand_ins
from tests.support.waiting import wait_until
from voicelab.workspaces.models import NeedsYouItem
from voicelab.workspaces.needs_you import dismiss, open_items

HOURS = "The shop opens at nine."
PARKING = "Parking is behind the shop."
RETURNS = "Returns need a receipt."
QUESTION = "when the shop opens"


@pytest.fixture
def facts(turns, workspace, server):
    facts = [add_fact(workspace, text) for text in (RETURNS, PARKING, HOURS)]
    embed_pending(workspace.pk)
    server.requests.clear()
    return facts


def test_the_named_reranker_orders_the_nearest_chunks(turns, facts):
    assert turns.ask(QUESTION, limit=2) == retriever.Retrieval((HOURS, PARKING), (), "careful", None)
    assert turns.ask(QUESTION, reranker="contrary", limit=2).facts == (RETURNS, PARKING)
    assert turns.ask(QUESTION, reranker="contrary", limit=1, candidates=2).facts == (PARKING,)


def test_a_query_of_any_length_or_spelling_is_sent_within_bounds(turns, facts, server):
    assert turns.ask(f"{QUESTION} \ud83d " * 500, limit=1) == retriever.Retrieval((HOURS,), (), "careful", None)
    assert len(server.sent("rerank")[0]["query"]) <= 1000


def test_a_warm_turn_makes_two_requests_and_two_queries(turns, facts, server, monkeypatch):
    turns.ask(QUESTION)
    server.requests.clear()
    statements = []
    cursor = type(connection.cursor())
    execute = cursor.execute
    monkeypatch.setattr(cursor, "execute", lambda self, sql, *args: statements.append(sql) or execute(self, sql, *args))
    monkeypatch.setattr(retriever, "LISTING_FRESH_S", 3600)

    turns.ask(QUESTION)

    assert [name for name, _ in server.requests] == ["embeddings", "rerank"]
    assert len(statements) == 2


def test_no_model_is_asked_when_there_is_nothing_to_find(turns, server, workspace):
    assert turns.ask(QUESTION).facts == ()
    add_fact(workspace, HOURS)
    assert turns.ask(QUESTION, limit=0).facts == ()
    assert turns.ask("  ").facts == ()
    assert server.requests == []


def test_what_was_just_written_is_found_before_any_task_has_run(turns, facts, workspace, ada, server):
    turns.ask(QUESTION, contact_id=ada.pk)

    add_fact(workspace, "Gift cards never expire.")
    remember(workspace, ada, "Her dog is called Biscuit.")

    assert turns.ask("do gift cards expire", contact_id=ada.pk, limit=1).facts == ("Gift cards never expire.",)
    assert turns.ask("her dog", contact_id=ada.pk, limit=1).memories == ("Her dog is called Biscuit.",)
    assert not any("Biscuit" in text for text in server.sent("embeddings")[-1]["input"])


def test_a_turn_embeds_only_the_newest_of_a_backlog(turns, workspace, server):
    for number in range(FRESH_CHUNKS + 10):
        add_fact(workspace, f"Shelf number{number}")

    assert turns.ask(f"number{FRESH_CHUNKS + 9}", limit=1).facts == (f"Shelf number{FRESH_CHUNKS + 9}",)
    assert len(server.sent("embeddings")[0]["input"]) == FRESH_CHUNKS + 2
    embed_pending(workspace.pk)
    assert turns.ask("number0", limit=1).facts == ("Shelf number0",)


def test_an_edit_is_found_by_its_new_words(turns, facts):
    turns.ask(QUESTION)
    facts[0].text = "Refunds take five days."
    save_chunk(facts[0])

    assert turns.ask("refunds take", limit=1, candidates=1).facts == ("Refunds take five days.",)


def test_what_was_deleted_is_gone_and_leaves_no_gap(turns, facts, workspace):
    for number in range(20):
        add_fact(workspace, f"When the shop opens, part{number}")
    embed_pending(workspace.pk)
    turns.ask(QUESTION)

    Fact.objects.filter(text__contains="part").delete()
    assert turns.ask(QUESTION, limit=2, candidates=2).facts == (HOURS, PARKING)
    facts[2].delete()
    assert turns.ask(QUESTION, limit=2, candidates=2).facts == (PARKING, RETURNS)


@pytest.mark.parametrize("embedded", [True, False])
def test_memories_reach_only_their_own_contact(turns, facts, workspace, ada, ben, server, embedded):
    memory = remember(workspace, ada, "Her door code is 4471.")
    if embedded:
        embed_pending(workspace.pk)

    assert turns.ask("door code", contact_id=ada.pk).memories == (memory.text,)
    server.requests.clear()
    assert turns.ask("door code", contact_id=ben.pk).memories == ()
    assert turns.ask("door code", contact_id=None).memories == ()
    assert "4471" not in str(server.requests)

    memory.contact = ben
    save_chunk(memory)
    assert turns.ask("door code", contact_id=ada.pk).memories == ()
    assert turns.ask("door code", contact_id=ben.pk).memories == (memory.text,)


def test_nothing_of_another_workspace_is_found(turns, facts, other_workspace):
    stranger = other_workspace.contact_set.create(number="+14155550101")
    add_fact(other_workspace, "The secret shop opens at dawn.")
    remember(other_workspace, stranger, "The secret shop is theirs.")

    found = turns.ask("secret shop", contact_id=stranger.pk)

    assert (set(found.facts), found.memories) == ({HOURS, PARKING, RETURNS}, ())


def test_a_failing_reranker_leaves_embedding_order_and_tells_the_owner(turns, facts, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.failures["rerank"] = [500]

    found = turns.ask(f"{QUESTION} xylophone", reranker="contrary")
    turns.end()

    assert found.facts == (HOURS, PARKING, RETURNS)
    assert found.fallback_reason.startswith("Embedding order was used. contrary failed")
    item = NeedsYouItem.objects.get()
    assert (item.title, item.link) == ("The reranker contrary is not working", "/lab/settings/")
    assert "xylophone" not in f"{found.fallback_reason} {item.detail} {caplog.text}"


@pytest.mark.parametrize("kind", [stand_ins.LlamaSingle, stand_ins.Infinity, stand_ins.Tei, stand_ins.Vllm])
def test_a_vanished_model_is_noticed_even_where_any_name_is_accepted(turns, facts, serve, use, kind):
    replaced = serve(kind(["contrary"], []))
    use("rerank", kind.dialect, replaced.address, "careful")

    found = turns.ask(QUESTION)
    turns.end()

    assert found.facts == (HOURS, PARKING, RETURNS)
    assert "careful failed" in found.fallback_reason
    assert NeedsYouItem.objects.get().key == "rerank:careful"


def test_a_hung_reranker_holds_up_one_turn_and_no_other(turns, facts, server, monkeypatch):
    monkeypatch.setattr(retriever, "REST_S", 3600)
    rerank = retriever.Retriever.rerank

    def hurry_the_reranker(self, query, found, *, reranker, timeout_s):
        return rerank(self, query, found, reranker=reranker, timeout_s=0.2 if reranker == "contrary" else timeout_s)

    monkeypatch.setattr(retriever.Retriever, "rerank", hurry_the_reranker)
    server.hung.add("rerank")

    first, second = turns.ask(QUESTION, reranker="contrary"), turns.ask(QUESTION, reranker="contrary")

    assert first.facts == second.facts == (HOURS, PARKING, RETURNS)
    assert first.fallback_reason.endswith("did not answer within 0.2 s.")
    assert second.fallback_reason.endswith("a moment ago.")
    server.hung.clear()
    assert turns.ask(QUESTION).fallback_reason is None


def test_a_cancelled_turn_is_no_fault_and_spoils_no_other(turns, facts, server):
    server.hung.add("rerank")
    abandoned = turns.start(QUESTION)
    wait_until(lambda: server.sent("rerank"), "the rerank request")
    abandoned.cancel()
    server.hung.clear()

    assert turns.ask(QUESTION, limit=1) == retriever.Retrieval((HOURS,), (), "careful", None)
    turns.end()
    assert not NeedsYouItem.objects.exists()


def test_a_turn_goes_on_without_its_embedding_server(turns, facts, use, dead_address):
    use("embedding", "openai", dead_address, "counter")

    found = turns.ask(QUESTION)
    turns.end()

    assert (found.facts, found.fallback_reason) == (
        (),
        "Nothing was retrieved. Embedding failed: the server cannot be reached.",
    )
    assert NeedsYouItem.objects.get().key == "embedding:counter"


def test_a_running_retriever_follows_a_change_of_server(turns, facts, serve, use):
    turns.ask(QUESTION)
    newer = serve(stand_ins.Vllm(["contrary"]))
    use("rerank", "vllm", newer.address, "contrary")

    assert turns.ask(QUESTION, reranker=None, limit=1) == retriever.Retrieval((RETURNS,), (), "contrary", None)


@pytest.mark.parametrize("change", [{"salt": "other weights"}, {"dimensions": 200}])
def test_another_model_behind_the_same_name_is_never_searched_with_old_vectors(turns, facts, server, queued, change):
    turns.ask(QUESTION)
    vars(server).update(change)

    assert turns.ask(QUESTION, limit=1, candidates=1).facts == (HOURS,)
    assert not Fact.objects.exclude(vector=None).exists()
    assert queued == [("rerank.tasks.embed_workspace", [facts[0].workspace_id])]


def test_many_turns_at_once_each_get_their_own_contacts_memories(turns, facts, workspace, ada, ben):
    for contact in (ada, ben):
        remember(workspace, contact, f"The locker belongs to {contact.number}")

    started = [(contact, turns.start("locker", contact_id=contact.pk)) for contact in [ada, ben] * 6]

    for contact, turn in started:
        assert turn.result().memories == (Memory.objects.get(contact=contact).text,)


@pytest.mark.parametrize("route", ["rerank", "embeddings"])
def test_recovery_withdraws_an_alert_so_that_a_dismissed_one_returns(turns, facts, server, workspace, route):
    def fail_once():
        server.failures[route] = [500]
        assert turns.ask(QUESTION).fallback_reason
        wait_until(open_items(workspace).exists, "the alert")

    fail_once()
    dismiss(NeedsYouItem.objects.get())
    turns.ask(QUESTION)
    wait_until(lambda: not NeedsYouItem.objects.exists(), "the withdrawal")
    fail_once()
    turns.end()

    # The next call has a retriever of its own.
    turns.ask(QUESTION)
    turns.end()
    assert not NeedsYouItem.objects.exists()
