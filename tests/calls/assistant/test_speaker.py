import asyncio
import json
from uuid import uuid4

import pytest

from calls.assistant.chat import speaker
from calls.assistant.models import SpeakerCheck, TurnRecord, Upload
from calls.assistant.stages import TurnScope
from calls.assistant.turn import lookup
from rerank.knowledge.writing import add_fact, remember
from rerank.models import RecentQuery
from tests.calls.assistant.stand_ins import SpeakerServer, calls
from tests.support.servers import serve_asgi
from tests.support.waiting import wait_until
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.editing import put_profile
from voicelab.workspaces.models import NeedsYouItem
from voicelab.workspaces.needs_you import dismiss

QUESTION = "What is the name of my dog?"
SECRETS = ("Biscuit", "Ada Lovelace", "allergic", "pirate", "4921")


@pytest.fixture
def checker(workspace, contact):
    server = SpeakerServer({"speaker": contact.number})
    with serve_asgi(server.app) as url:
        SpeakerCheck.objects.create(workspace=workspace, url=f"{url}/check", api_key="key", timeout_s=60)
        yield server
        server.gate.set()


@pytest.fixture
def owner(model_server, scripted, chat, workspace, contact):
    """A conversation whose contact has a secret in each place that can reach a prompt."""
    contact.name, contact.notes = "Ada Lovelace", "She is allergic to nuts."
    contact.save()
    remember(workspace, contact, "Her dog is called Biscuit.")
    add_fact(workspace, "Dogs are welcome in the shop.")
    put_profile(workspace, "contact", contact.number, {"persona": "You are a pirate."}, None)
    owner = chat.another(contact=contact.number)
    owner.say("My door code is 4921.")
    assert all(secret in scripted.last_prompt for secret in SECRETS)
    scripted.requests.clear()
    return owner


@pytest.fixture
def retrievals(monkeypatch):
    """The query and contact of each real retrieval, once it has finished."""
    finished, retrieve = [], lookup.Retriever.retrieve

    async def noting(self, query, **options):
        found = await retrieve(self, query, **options)
        finished.append((query, options["contact_id"]))
        return found

    monkeypatch.setattr(lookup.Retriever, "retrieve", noting)
    return finished


def turn_during_a_slow_check(owner, take, checker, retrievals):
    """The upload answers, and retrieval finishes, while the check has yet to."""
    recording_id = owner.upload("recordings", take).json()["recording_id"]
    with owner.saying(QUESTION, recording_id=recording_id) as events:
        owner.reach("voice_check")
        wait_until(lambda: retrievals, "the early retrieval")
        assert owner.stage()["stage"] == "voice_check"
        assert TurnRecord.objects.count() == 1
        checker.gate.set()
        return list(events)[-1]


def test_retrieval_runs_beside_a_slow_check_and_is_used(owner, take, checker, retrievals, scripted, contact):
    prep = turn_during_a_slow_check(owner, take, checker, retrievals)["prep"]

    assert (prep["speaker"], prep["early_retrieval"], prep["lane"]) == ("accepted", "used", "voice")
    assert retrievals == [(QUESTION, contact.pk)]
    assert all(secret in scripted.last_prompt for secret in SECRETS)
    [(claimed, authorization, wav)] = checker.requests
    assert (claimed, authorization, wav[:4]) == (contact.number, "Bearer key", b"RIFF")


def test_the_early_result_is_discarded_when_the_words_change(owner, take, checker, retrievals, contact):
    checker.answer["text"] = "Are dogs welcome?"

    prep = turn_during_a_slow_check(owner, take, checker, retrievals)["prep"]

    assert prep["early_retrieval"] == "discarded"
    assert retrievals == [(QUESTION, contact.pk), ("Are dogs welcome?", contact.pk)]
    assert TurnRecord.objects.last().text == "Are dogs welcome?"


def test_a_rejected_speaker_gets_nothing_of_the_contacts_and_leaves_nothing(
    owner, take, checker, retrievals, scripted, contact
):
    checker.answer = {"speaker": None}
    scripted.answers = [calls("search_knowledge", {"query": "dog"}), calls("remember_fact", {"fact": "Owes me."})]

    prep = turn_during_a_slow_check(owner, take, checker, retrievals)["prep"]

    assert (prep["speaker"], prep["early_retrieval"]) == ("rejected", "discarded")
    assert retrievals == [(QUESTION, contact.pk), (QUESTION, None), ("dog", None)]
    assert "Dogs are welcome" in scripted.last_prompt
    assert not any(secret in json.dumps(scripted.requests) for secret in SECRETS)
    assert (contact.memories.count(), RecentQuery.objects.count()) == (1, 1)
    owner.say("It is me again.")
    assert QUESTION not in scripted.last_prompt


def test_any_doubt_makes_the_speaker_a_stranger(owner, take, checker, scripted, contact, workspace):
    checker.gate.set()
    draft = create_draft(workspace, name="Hers", scope="contact", target=contact.number, settings={}, user=None)

    def verdict(chat=owner, **fields):
        recording_id = chat.upload("recordings", take).json()["recording_id"]
        return chat.say(QUESTION, recording_id=recording_id, **fields)["prep"]["speaker"]

    checker.status = 500
    assert verdict() == "failed"
    checker.status, checker.answer = 200, {"accepted": True}
    assert verdict() == "failed"
    checker.answer = {"speaker": "+14155550199"}
    assert verdict(owner.another(draft=draft.pk)) == "rejected"
    assert owner.say(QUESTION, spoken=True)["prep"]["speaker"] == "failed"
    checker.gate.clear()
    SpeakerCheck.objects.update(timeout_s=0.1)
    assert verdict() == "failed"

    assert not any(secret in json.dumps(scripted.requests) for secret in SECRETS)
    assert "within 0.1 s" in NeedsYouItem.objects.get(key="speaker-check").detail


def test_a_turn_finds_the_answer_that_another_process_received(owner, take, checker):
    checker.gate.set()
    recording_id = owner.upload("recordings", take).json()["recording_id"]
    wait_until(lambda: Upload.objects.get().heard)
    speaker._started.clear()

    assert owner.say(QUESTION, recording_id=recording_id)["prep"]["speaker"] == "accepted"


def test_trying_the_service_names_its_fault_and_raises_no_item(checker):
    checker.gate.set()
    check = SpeakerCheck.objects.get()

    assert asyncio.run(speaker.try_speaker_check(check)) is None
    checker.status = 401
    assert asyncio.run(speaker.try_speaker_check(check)) == "It answered HTTP 401."
    assert not NeedsYouItem.objects.exists()


def test_the_alert_goes_when_the_check_answers_and_returns_with_the_fault(checker, writer, workspace):
    checker.gate.set()
    check, scope = SpeakerCheck.objects.get(), TurnScope(workspace.pk, uuid4())

    def alerts_after(status):
        checker.status = status
        asyncio.run(speaker._check(check, scope, uuid4(), b"RIFF", None))
        writer()
        return list(NeedsYouItem.objects.all())

    dismiss(*alerts_after(500))
    assert alerts_after(200) == []
    assert [item.dismissed_at for item in alerts_after(500)] == [None]
    assert alerts_after(200) == []
