"""A bad call becomes a scenario, and every copy of its caller goes when they do."""

import soundfile

from calls.models import Call, Scenario
from calls.record.snapshot import Snapshot
from calls.session.dialling import place_test_call
from reviews.analysis.reconcile import ReconciledCall
from reviews.tuning.capturing import scenario_from, steps_of
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs import starting
from tests.reviews.stored import reviewed_call
from tests.reviews.tuning.world import play
from tests.support.conversation import Conversation
from voicelab.directory.models import Contact
from voicelab.profiles.drafts import create_draft
from voicelab.workspaces.models import NeedsYouItem


def test_cut_ins_keep_their_place_against_the_voice_and_pauses_their_length():
    talk = Conversation().interruption(2.5).backchannel(stops=False).unanswered(5).turn()

    steps = [(step.action, step.after_ms) for step in steps_of(ReconciledCall(talk.timeline(), Snapshot(), []))]

    assert steps == [("say", 0), ("cut_in", 1000), ("say", 0), ("backchannel", 1000), ("say", 0), ("go_on", 5000)]


def test_one_click_makes_a_scenario_in_the_callers_own_voice_which_goes_when_they_do(client, workspace, operator):
    contact = Contact.objects.create(workspace=workspace, number="+12025550142")
    call = reviewed_call(workspace, contact=contact, label="A bad call")
    client.force_login(operator)

    for _ in range(2):
        client.post(f"/lab/reviews/{call.pk}/scenario/")

    steps = Scenario.objects.get(name="like-a-bad-call").steps.all()
    assert [step.action for step in steps] == ["say", "say", "backchannel"]
    assert all(0.1 < soundfile.info(step.recording.open()).duration < 3 for step in steps)
    assert Scenario.objects.filter(name="like-a-bad-call-2").exists()
    contact.delete()
    assert not Scenario.objects.filter(name__startswith="like").exists()


def test_deleting_a_contact_deletes_the_calls_runs_and_scenarios_that_copied_them(workspace):
    contact, other = (Contact.objects.create(workspace=workspace, number=f"+1202555014{n}") for n in (2, 3))
    theirs, kept = (scenario_from(reviewed_call(workspace, contact=each)) for each in (contact, other))
    replay = place_test_call(workspace, scenario=theirs)
    scenario_from(reviewed_call(workspace, snapshot=replay.read_snapshot()), "a copy of a copy")
    suite = Suite.objects.create(workspace=workspace, name="theirs")
    suite.scenarios.add(theirs)
    play(starting.start_suite(workspace, suite), lambda snapshot: Conversation())
    starting.start_tuning(workspace, draft=create_draft(workspace, scope="contact", target=contact.number))
    kept_run = starting.start_suite(workspace, scenarios=[kept.name])
    theirs.delete()
    suite.save()
    assert NeedsYouItem.objects.exists()

    contact.delete()

    assert set(Call.objects.all()) == {other.calls.get(), kept_run.steps.get().call}
    assert (Run.objects.get(), NeedsYouItem.objects.count()) == (kept_run, 0)
    assert not Scenario.objects.filter(name="a-copy-of-a-copy").exists()
