"""Finding calls and chats by what was said, the same on either database."""

from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from calls.assistant.models import Conversation, TurnRecord
from calls.models import Agent, Call
from calls.record.snapshot import Snapshot
from calls.search import finding
from calls.search.finding import saying
from calls.search.models import Passage
from reviews.lifecycle.earlier_words import index_missing_words
from tests.support import conversation
from tests.support.pages import parse
from tests.support.written import written_call
from voicelab.workspaces.models import Workspace

LIST = "/admin/calls/call/"
SAID = {
    "refund": "I'd like a refund, it's for José's order 555-0142.",
    "parking": "Is there parking? A refund is not what I like.",
    "hindi": "मुझे पैसे वापस चाहिए",
    "chinese": "我想要退款谢谢",
}


def call_saying(workspace, words, snapshot=None, **fields):
    talk = conversation.Conversation(logged=True).turn(ask=words, answer="Certainly.")
    return written_call(workspace, talk, snapshot, **fields)


def chat_saying(workspace, words):
    chat = Conversation.objects.create(id=uuid4(), workspace=workspace, kind="chat")
    prep = {"marks": {}, "reranker": None, "fallback_reason": None}
    TurnRecord.objects.create(
        workspace=workspace, conversation=chat, request_id=uuid4(), text=words, prep=prep, provider={}
    )
    return chat


def test_the_api_finds_words_beginnings_and_phrases_in_any_script(workspace, api):
    desk = Agent.objects.create(workspace=workspace, name="desk")
    for label, words in SAID.items():
        call_saying(workspace, words, label=label, agent=desk if label == "parking" else None)
    call_saying(Workspace.objects.create(name="Theirs"), SAID["refund"], label="theirs")
    expected = {
        "REFUND": ["parking", "refund"],
        "park refund": ["parking"],
        '"like a refund"': ["refund"],
        '"park"': [],
        "jose certainly": ["refund"],
        "555-0142": ["refund"],
        "पैसे": ["hindi"],
        "पास": [],
        "退款": ["chinese"],
        "款退": [],
        "refund OR zebra": [],
        "*": [],
    }

    def found(**query):
        return [call["label"] for call in api.get("/api/calls/", query).json()["results"]]

    assert {words: found(q=words) for words in expected} == expected
    assert found(q="refund", agent="desk") == found(agent="desk", q="") == ["parking"]
    assert found(agent="nobody") == []


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.text(st.sampled_from("ab1é'\"*:&|!()<->^\\%_ ́") | st.characters(codec="utf-8", min_codepoint=1)))
def test_nothing_that_is_asked_is_read_as_an_operator(db, words):
    assert saying(Call.objects.all(), words) == []


def test_the_list_finds_labels_and_words_and_leads_to_chats(workspace, admin_client):
    said, labelled = call_saying(workspace, SAID["refund"]), call_saying(workspace, "Hello.", label="refunds.wav")
    call_saying(workspace, "Goodbye.")
    chat, _ = chat_saying(workspace, "About my refund"), chat_saying(workspace, "Something else")

    page = admin_client.get(LIST, {"q": "refund"})

    assert list(page.context["cl"].result_list) == [labelled, said]
    link = parse(page).find("a", string="Search the chats")["href"]
    assert [turn.conversation for turn in admin_client.get(link).context["cl"].result_list] == [chat]
    assert list(admin_client.get("/admin/turns/conversation/?q=refund").context["cl"].result_list) == [chat]


@pytest.mark.parametrize("few_rows", [0, finding.FEW_ROWS])
def test_a_search_says_when_it_gives_only_the_latest(workspace, admin_client, api, monkeypatch, few_rows):
    monkeypatch.setattr(finding, "MOST_FOUND", 2)
    monkeypatch.setattr(finding, "FEW_ROWS", few_rows)
    said = ("Parking at the shop?", "Any parking?", "Is parking free?")
    calls, chats = ([make(workspace, words) for words in said] for make in (call_saying, chat_saying))
    turns = [chat.turns.get() for chat in chats]
    lists = {LIST: calls, "/admin/turns/conversation/": chats, "/admin/turns/turnrecord/": turns}

    for words, found, is_cut_short in (("PARK", [2, 1], True), ("park shop", [0], False)):
        for path, rows in lists.items():
            page = admin_client.get(path, {"q": words})
            assert list(page.context["cl"].result_list) == [rows[place] for place in found]
            assert ("Only the latest" in page.text) == is_cut_short
        answer = api.get("/api/calls/", {"q": words}).json()
        assert (answer["count"], answer["is_cut_short"]) == (len(found), is_cut_short)


def test_the_list_filters_and_sorts_by_the_review_with_the_unmeasured_last(workspace, admin_client):
    desk = Agent.objects.create(workspace=workspace, name="desk")
    quick = written_call(workspace, conversation.Conversation().turns(2), Snapshot(tags=("city=Zürich",)), agent=desk)
    slow = written_call(workspace, conversation.Conversation().turns(2, 5))
    Call.objects.update(label="A call")
    queued = Call.objects.create(workspace=workspace, snapshot={})
    expected = {
        "o=5": [quick, slow, queued],
        "o=-5": [slow, quick, queued],
        "o=5&q=call": [quick, slow],
        "o=-5&q=call": [slow, quick],
        "q=call&wait_over=3": [slow],
        "agent=desk": [quick],
        "wait_over=3": [slow],
        "score=good": [quick],
        "verdict=fail": [],
        "tag=city%3DZürich": [quick],
        "tag=city": [],
    }

    assert {
        query: list(admin_client.get(f"{LIST}?{query}").context["cl"].result_list) for query in expected
    } == expected


@pytest.mark.parametrize("model", [Call, TurnRecord])
def test_earlier_words_are_indexed_by_an_upgrade_and_go_with_their_row(workspace, model):
    call_saying(workspace, SAID["refund"])
    chat_saying(workspace, SAID["refund"])
    Passage.objects.all().delete()
    assert saying(model.objects.all(), "refund") == []

    index_missing_words()
    index_missing_words()
    assert saying(model.objects.all(), "refund") == [model.objects.get().pk]

    model.objects.all().delete()
    assert Passage.objects.count() == 1
