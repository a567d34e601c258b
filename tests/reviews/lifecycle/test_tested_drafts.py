"""Which calls count as a draft's test."""

import pytest

from calls.models import Agent, Call
from calls.record.events import SettingsExchanged
from calls.record.records import claim_call, finish_call
from calls.session.dialling import hang_up, place_test_call
from tests.support.conversation import Conversation
from tests.support.written import review_as
from voicelab.profiles.drafts import create_draft


@pytest.fixture
def draft(workspace):
    return create_draft(workspace, settings={"speed": 1.1})


def counts(call, conversation):
    review_as(Call.objects.get(pk=call.pk), conversation)
    call.draft.refresh_from_db()
    return call.draft.is_tested


def test_only_an_answered_call_of_the_bare_draft_that_ran_its_course(workspace, draft):
    failed, hung_up, overridden, unanswered, sound = (
        claim_call(place_test_call(workspace, draft=draft, overrides=overrides).pk)
        for overrides in ({}, {}, {"speed": 1.2}, {}, {})
    )
    finish_call(failed, Call.Status.FAILED)
    hang_up(hung_up)

    assert [counts(call, Conversation().turn()) for call in (failed, hung_up, overridden)] == [False] * 3
    assert not counts(unanswered, Conversation().unanswered(6))
    assert counts(sound, Conversation().turn())


@pytest.mark.parametrize(("reported", "is_tested"), [({"speed": 1.1}, True), ({"speed": 1.0}, False), ({}, False)])
@pytest.mark.parametrize("logged", [True, False])
def test_an_outside_agent_must_have_taken_it_and_need_not_time_its_replies(
    workspace, draft, reported, is_tested, logged
):
    agent = Agent.objects.create(workspace=workspace, name="Desk", address="ws://127.0.0.1:9/ws")
    conversation = Conversation(logged=logged).turn()
    conversation.log(SettingsExchanged(at_s=0, side="confirmed", settings=reported))

    assert counts(place_test_call(workspace, draft=draft, agent=agent), conversation) is is_tested
