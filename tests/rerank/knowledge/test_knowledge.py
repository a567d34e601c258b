from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from calls.assistant.models import Conversation
from rerank import tasks
from rerank.knowledge import embedding
from rerank.knowledge.embedding import count_pending, embed_pending
from rerank.knowledge.writing import add_fact, remember, save_chunk, standing_context
from rerank.models import Fact, KnowledgeState, Memory, RecentQuery
from rerank.retrieval import queries
from rerank.servers import delete_server
from voicelab.inference.models import ModelServer
from voicelab.profiles.briefs.brief import build_brief
from voicelab.workspaces.models import NeedsYouItem

EMBED = "rerank.tasks.embed_workspace"


def vector_of(chunk):
    chunk.refresh_from_db()
    return chunk.vector and bytes(chunk.vector)


def test_writing_queues_a_task_after_commit_that_embeds_it(
    workspace, ada, server, queued, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        chunks = [add_fact(workspace, "We open at nine."), remember(workspace, ada, "She prefers mornings.")]
        assert queued == []
    assert queued == [(EMBED, [workspace.pk])] * 2

    tasks.embed_workspace(workspace.pk)
    tasks.embed_workspace(workspace.pk)

    assert all(map(vector_of, chunks))
    assert len(server.sent("embeddings")) == 1


def test_the_sweeper_takes_up_what_a_server_that_was_away_left(
    workspace, server, queued, django_capture_on_commit_callbacks
):
    add_fact(workspace, "We open at nine.")
    server.failures["embeddings"] = [503]
    tasks.embed_workspace(workspace.pk)
    assert (count_pending(workspace.pk), NeedsYouItem.objects.get().key) == (1, "embedding:counter")

    with django_capture_on_commit_callbacks(execute=True):
        tasks.sweep()
    assert queued == [(EMBED, [workspace.pk])]
    tasks.embed_workspace(workspace.pk)

    assert (count_pending(workspace.pk), NeedsYouItem.objects.count()) == (0, 0)


@pytest.mark.parametrize(("lease_left_s", "pending"), [(60, 1), (-1, 0)])
def test_another_workers_lease_holds_until_it_lapses(workspace, server, lease_left_s, pending):
    add_fact(workspace, "We open at nine.")
    KnowledgeState.objects.update(lease_until=timezone.now() + timedelta(seconds=lease_left_s))

    tasks.embed_workspace(workspace.pk)

    assert count_pending(workspace.pk) == pending


def test_changing_the_embedding_model_erases_every_vector_and_embeds_again(workspace, ada, server, use):
    chunks = [add_fact(workspace, "We open at nine."), remember(workspace, ada, "She prefers mornings.")]
    embed_pending(workspace.pk)
    before = list(map(vector_of, chunks))
    use("rerank", "openai", server.address, "contrary")
    assert list(map(vector_of, chunks)) == before

    server.embedders.append("tally")
    use("embedding", "openai", server.address, "tally")
    assert list(map(vector_of, chunks)) == [None, None]
    assert embed_pending(workspace.pk) == 2
    assert not set(map(vector_of, chunks)) & set(before)

    delete_server(ModelServer.objects.get(role="embedding"))
    assert count_pending(workspace.pk) == 2


def meanwhile(monkeypatch, interference):
    """Run something once, between a batch being embedded and its being stored."""
    confirm, waiting = embedding.confirm_space, [interference]

    def interfered(*arguments):
        confirmed = confirm(*arguments)
        while waiting:
            waiting.pop()()
        return confirmed

    monkeypatch.setattr(embedding, "confirm_space", interfered)


def test_a_batch_in_flight_when_the_model_changes_is_thrown_away(workspace, server, use, monkeypatch):
    add_fact(workspace, "We open at nine.")
    server.embedders.append("tally")
    meanwhile(monkeypatch, lambda: use("embedding", "openai", server.address, "tally"))

    assert embed_pending(workspace.pk) == 1
    assert [body["model"] for body in server.sent("embeddings")] == ["counter", "tally"]


def test_an_edit_made_while_embedding_never_gets_the_old_texts_vector(workspace, server, monkeypatch):
    fact = add_fact(workspace, "We open at nine.")
    fact.text = "We open at ten."
    meanwhile(monkeypatch, lambda: save_chunk(fact))

    assert embed_pending(workspace.pk) == 1
    assert server.sent("embeddings")[-1]["input"][-1] == "We open at ten."


def test_a_server_whose_vectors_never_agree_is_a_fault_and_not_a_loop(workspace, server, monkeypatch):
    monkeypatch.setattr(embedding, "BATCH_CHUNKS", 1)
    add_fact(workspace, "We open at nine.")
    add_fact(workspace, "We close at five.")
    embed = server.embeddings

    def another_model_each_time(body):
        server.salt += "x"
        return embed(body)

    server.embeddings = another_model_each_time

    tasks.embed_workspace(workspace.pk)

    assert "different vectors" in NeedsYouItem.objects.get().detail


@pytest.mark.parametrize(("text", "cause"), [(" \n", "blank"), ("x" * 2001, "2000"), ("a\0b", "Null")])
def test_a_fact_that_cannot_be_stored_is_refused_with_the_cause(workspace, text, cause):
    with pytest.raises(ValidationError, match=cause):
        add_fact(workspace, text)


def test_a_memory_cannot_be_filed_under_another_workspaces_contact(other_workspace, ada):
    with pytest.raises(ValidationError, match="another workspace"):
        remember(other_workspace, ada, "She prefers mornings.")


def test_instructions_get_pinned_facts_and_only_this_contacts_memories(workspace, ada, ben):
    add_fact(workspace, "Nine to five.", title="Hours", pinned=True)
    add_fact(workspace, "Parking is free.")
    for contact, text in ((ada, "Older"), (ben, "His"), (ada, "Newer"), (ada, " Older ")):
        remember(workspace, contact, text)

    assert standing_context(workspace, ada) == (["Hours\nNine to five."], ["Newer", "Older"])
    assert standing_context(workspace, None) == (["Hours\nNine to five."], [])
    instructions = build_brief(workspace, contact=ada).instructions.text
    assert ["Nine to five" in instructions, "Newer" in instructions, "Parking" in instructions] == [True, True, False]


def test_only_the_newest_queries_of_each_workspace_are_kept(workspace, other_workspace, monkeypatch):
    monkeypatch.setattr(queries, "KEPT_QUERIES", 3)
    queries.record_query(other_workspace.pk, "theirs")
    for text in ("one", "two", " ", "three", "four"):
        queries.record_query(workspace.pk, text)

    assert [query.text for query in RecentQuery.objects.order_by("id")] == ["theirs", "two", "three", "four"]


def test_a_conversations_queries_go_with_it(workspace):
    forgotten = Conversation.objects.create(workspace=workspace, id=uuid4(), kind="call")
    queries.record_query(workspace.pk, "gone", conversation_id=forgotten.pk)
    queries.record_query(workspace.pk, "kept", conversation_id=uuid4())

    forgotten.delete()

    assert RecentQuery.objects.get().text == "kept"


def test_deleting_a_contact_deletes_their_memories_and_queries(workspace, ada):
    add_fact(workspace, "We open at nine.")
    remember(workspace, ada, "She prefers mornings.")
    queries.record_query(workspace.pk, "my appointment", ada.pk)

    ada.delete()

    assert (Fact.objects.count(), Memory.objects.count(), RecentQuery.objects.count()) == (1, 0, 0)
