from contextlib import nullcontext
from xml.etree import ElementTree

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command

from calls.models import Call
from calls.record.events import StepPlayed
from calls.record.records import finish_call
from calls.vendors.models import VendorAccount
from reviews.lifecycle.backlog import owe_review, write_review
from reviews.tuning.management import base
from reviews.tuning.models import Run
from reviews.tuning.prompt_prices import prompt_prices
from reviews.tuning.runs import running, starting
from tests.reviews.tuning.world import plain_world, play
from tests.support.conversation import Conversation
from voicelab.directory.models import Line
from voicelab.profiles.drafts import aim_draft, change_draft, create_draft
from voicelab.profiles.models import Change, Draft

LINE, OTHER_LINE = "+12025550100", "+12025550101"


def scripts_called(run):
    return [step.call.snapshot["scenario"]["name"] for step in run.steps.all()]


@pytest.mark.parametrize(("silence_ms", "threshold_ms"), [(3500, 3000), (200, 50)])
def test_tuning_cures_either_fault_confirms_on_other_words_and_touches_nothing_live(
    workspace, silence_ms, threshold_ms
):
    run = starting.start_tuning(workspace, settings={"end_silence_ms": silence_ms, "interrupt_min_ms": threshold_ms})

    result = play(run)

    assert (run.status, result.confirmed) == ("done", True)
    assert result.before.score < 90 < 95 <= result.after.score
    tuned_on, confirmed_on = (
        {line.text for line in report.transcript if line.speaker == "caller"}
        for report in (result.before, result.after)
    )
    assert confirmed_on
    assert tuned_on.isdisjoint(confirmed_on)
    assert result.after.interruptions
    assert result.after.backchannels
    assert result.calls <= 6
    assert (run.draft.settings, run.draft.is_tested) == (result.settings, True)
    assert not Change.objects.filter(is_live=True).exists()


def test_a_cure_that_holds_only_on_the_words_tuned_on_is_not_confirmed(workspace):
    tuned_on = []

    def world(snapshot):
        tuned_on.append(snapshot.scenario["steps"])
        return plain_world(snapshot) if tuned_on[-1] == tuned_on[0] else Conversation().turns(2).interruption(3)

    result = play(starting.start_tuning(workspace, settings={"end_silence_ms": 3500}), world)

    assert 100 in [attempt.score for attempt in result.attempts]
    assert (result.confirmed, result.standing[:13]) == (False, "Not confirmed")


def test_a_change_that_did_not_help_is_rolled_back_and_each_other_cure_is_tried_once(workspace):
    def deaf_world(snapshot):
        return Conversation().turns(4).interruption(3)

    run = starting.start_tuning(workspace, settings={"interrupt_min_ms": 3000})

    result = play(run, deaf_world)

    assert [(attempt.note, attempt.kept) for attempt in result.attempts] == [
        ("As it was", True),
        ("Speech needed to interrupt → 600 ms", False),
        ("Speech needed to interrupt → 300 ms", False),
    ]
    assert (result.changed, result.confirmed, run.draft.settings) == ({}, False, {"interrupt_min_ms": 3000})


def test_no_murmur_is_cured_at_the_price_of_the_prompt_stop(workspace):
    def world(snapshot):
        stops = snapshot.value("interrupt_min_ms") < 800 and snapshot.value("interrupt_min_words") < 2
        talk = Conversation().turns(3).interruption(0.7).interruption(0.7)
        return talk.backchannel(stops=stops, lasts_s=0.65).backchannel(stops=stops, lasts_s=0.65)

    run = starting.start_tuning(workspace, settings={"interrupt_min_ms": 200})

    play(run, world)

    tried = [step.call.read_snapshot() for step in run.steps.all()]
    assert {(each.value("interrupt_min_ms"), each.value("interrupt_min_words")) for each in tried} == {
        (200, 0),
        (600, 0),
    }


def test_a_model_limited_finding_is_never_chased(workspace):
    def slow_model(snapshot):
        return Conversation().turns(6, 5, stages_ms={"end_silence": 500, "first_token": 4500})

    result = play(starting.start_tuning(workspace), slow_model)

    assert (result.calls, result.changed) == (1, {})
    assert result.before.raw_score < result.before.score


def test_the_last_call_of_a_small_budget_is_the_confirmation(workspace):
    run = starting.start_tuning(workspace, settings={"end_silence_ms": 3500}, max_calls=2)

    play(run)

    assert scripts_called(run) == ["tuning", "confirming"]


def test_cancelling_keeps_finished_calls_and_leaves_no_draft(workspace):
    run = starting.start_tuning(workspace, settings={"end_silence_ms": 3500})
    play(run, calls=1)
    assert Draft.objects.get().settings != {"end_silence_ms": 3500}

    running.cancel(run)
    running.advance(run.pk)

    assert [step.call.status for step in run.steps.all()] == ["done", "interrupted"]
    assert (run.status, Draft.objects.count()) == ("cancelled", 0)


def test_runs_started_in_one_minute_name_their_drafts_apart_and_cancelling_spares_one_edited_by_hand(workspace):
    edited, untouched = (starting.start_tuning(workspace) for _ in range(2))
    assert edited.draft.name != untouched.draft.name
    change_draft(edited.draft, {"speed": 1.2})

    running.cancel(edited)
    running.cancel(untouched)

    assert list(Draft.objects.all()) == [edited.draft]


def test_a_draft_edited_by_hand_mid_run_is_left_as_the_person_made_it(workspace):
    run = starting.start_tuning(workspace, settings={"end_silence_ms": 3500})
    change_draft(run.draft, {"speed": 1.2})

    play(run)

    assert "edited by hand" in run.reason
    assert Draft.objects.get().settings == {"end_silence_ms": 3500, "speed": 1.2}


def test_a_draft_aimed_elsewhere_mid_run_is_not_called_on_its_old_line_and_reported_as_tested(workspace):
    draft = create_draft(workspace, scope="line", target=LINE, settings={"end_silence_ms": 3500})
    run = starting.start_tuning(workspace, draft=draft)
    aim_draft(run.draft, "line", OTHER_LINE)

    play(run)

    assert (run.status, Call.objects.count(), run.draft.is_tested) == ("failed", 1, False)


@pytest.mark.parametrize("kind", ["tune", "experiment"])
@pytest.mark.parametrize(("scope", "target"), [("line", LINE), ("purpose", "sales")])
def test_no_run_takes_a_draft_with_a_line_that_it_is_not_for(client, api, workspace, operator, kind, scope, target):
    other = Line.objects.create(workspace=workspace, number=OTHER_LINE, purpose="support")
    draft = create_draft(workspace, scope=scope, target=target, settings={"speed": 1.1})
    body = {"draft": draft.pk} if kind == "tune" else {"drafts": [draft.pk]}
    form = {"line": other.pk, "max_calls": 2, "max_cost": 0, "scenarios": "questions", "calls_a_side": 3}
    client.force_login(operator)

    assert "is aimed at" in client.post(f"/lab/{kind}/", body | form).text
    assert "is aimed at" in api.post(f"/api/runs/{kind}/", body | {"line": OTHER_LINE}).json()["detail"]
    assert (Run.objects.count(), Draft.objects.count()) == (0, 1)


@pytest.mark.parametrize("command", [("tune", "--draft"), ("experiment",)])
def test_no_command_takes_a_draft_with_another_line(workspace, monkeypatch, command):
    monkeypatch.setattr(base, "running_lab", lambda name: nullcontext(workspace))
    monkeypatch.setattr(running, "wait_for", lambda run, on_call: running.cancel(run))
    create_draft(workspace, name="quicker", scope="line", target=LINE)

    with pytest.raises(CommandError, match="is aimed at Line"):
        call_command(*command, "quicker", "--line", OTHER_LINE)

    assert [line.number for line in Line.objects.all()] == [LINE]


def test_a_run_does_not_bring_back_its_deleted_line(workspace):
    line = Line.objects.create(workspace=workspace, number=LINE)
    run = starting.start_experiment(workspace, [create_draft(workspace, settings={"speed": 1.1})], line=line)
    line.delete()

    play(run)

    assert (run.reason, Line.objects.count()) == (f"The line {LINE} was deleted.", 0)


def test_a_killed_call_ends_its_run_and_is_not_redialled(workspace):
    run = starting.start_tuning(workspace)
    call = Call.objects.get()
    finish_call(call, Call.Status.INTERRUPTED, failure="The worker died.")
    owe_review(call)
    write_review(call.pk)

    play(run)
    running.advance(run.pk)

    run.refresh_from_db()
    assert (run.status, Call.objects.count()) == ("failed", 1)
    assert "The worker died." in run.reason


def test_a_paid_run_needs_a_budget_and_stops_at_it(workspace):
    VendorAccount.objects.create(workspace=workspace, vendor="openai_realtime", api_key="key")
    paid = create_draft(workspace, settings={"engine": "openai_realtime"})
    with pytest.raises(ValidationError, match=r"likely cost \$0.54.*budget of \$0.00"):
        starting.start_tuning(workspace, draft=paid)
    assert (Run.objects.count(), Draft.objects.count()) == (0, 1)

    run = starting.start_experiment(workspace, [paid], max_cost=0.36)
    play(run, lambda snapshot: Conversation().turn())

    assert (run.status, Call.objects.filter(engine="openai_realtime").count()) == ("failed", 2)


def test_an_experiment_interleaves_its_sides_on_the_drafts_line_and_finds_the_better(api, client, workspace, operator):
    draft = create_draft(workspace, scope="line", target="+12025550100", settings={"end_silence_ms": 1500})
    body = {"drafts": [draft.pk], "scenarios": ["questions", "hesitant"], "calls_a_side": 4}
    run = Run.objects.get(pk=api.post("/api/runs/experiment/", body).json()["id"])

    play(run, lambda snapshot: Conversation().turns(3, 2.4 - snapshot.value("end_silence_ms") / 1000))

    [challenge] = api.get(f"/api/runs/{run.pk}/").json()["result"]["challenges"]
    assert challenge["comparison"]["verdict"] == "better"
    assert challenge["comparison"]["differences"][0]["difference"] == pytest.approx(-1)
    assert [step.arm for step in run.steps.all()] == [0, 1, 0, 1, 1, 0, 1, 0]
    assert {call.line.number for call in Call.objects.all()} == {"+12025550100"}
    client.force_login(operator)
    assert "Better: gained on median wait" in client.get(run.get_absolute_url()).text


def test_an_experiment_stops_when_a_draft_is_edited_under_it(workspace):
    draft = create_draft(workspace, settings={"speed": 1.1})
    run = starting.start_experiment(workspace, [draft])
    change_draft(draft, {"speed": 1.3})

    play(run)

    assert (run.status, "was edited" in run.reason) == ("failed", True)


def test_a_suite_fails_on_a_threshold_or_an_unexercised_step_and_writes_junit(api, workspace):
    def world(snapshot):
        name = snapshot.scenario["name"]
        missed = [StepPlayed(at_s=3, step=1, action="cut_in", exercised=False)] * (name == "interruptions")
        return Conversation().turns(3, 2.0 if name == "hesitant" else 0.6).log(*missed)

    body = {"scenarios": ["questions", "hesitant", "interruptions"], "thresholds": {"max_median_wait_s": 1}}
    run = Run.objects.get(pk=api.post("/api/runs/suite/", body).json()["id"])
    play(run, world)

    cases = ElementTree.fromstring(api.get(f"/api/runs/{run.pk}/junit/").content).iter("testcase")

    assert {case.get("name"): [failure.get("message") for failure in case] for case in cases} == {
        "questions": [],
        "hesitant": ["Median wait of at most 1 s: failed. median_wait_s was 2, over 1."],
        "interruptions": ["Runs through every step: failed. Step 2 was not exercised."],
    }
    assert api.post("/api/runs/suite/", {"thresholds": {"loudness": 1}}).status_code == 400


def test_a_count_of_faults_passes_no_suite_when_nothing_was_measured(workspace):
    run = starting.start_suite(workspace, thresholds={"min_score": None, "max_false_stops": 0})

    assert play(run, lambda snapshot: Conversation()).cases[0].failures == (
        "At most 0 false stops: could not be judged. false_stops was not measured.",
    )


def test_a_call_that_ends_before_its_script_does_passes_no_suite_and_confirms_no_tuning(workspace):
    suite = play(starting.start_suite(workspace), lambda snapshot: Conversation().turns(3), steps_played=3)
    tuning = play(starting.start_tuning(workspace, settings={"end_silence_ms": 3500}), steps_played=3)

    assert suite.cases[0].failures == (
        "Runs through every step: failed. Step 4 was not exercised. Step 5 was not exercised.",
    )
    assert not tuning.confirmed


def test_a_later_change_that_is_worse_than_the_best_so_far_is_rolled_back(workspace):
    def world(snapshot):
        if snapshot.scenario["name"] == "tuning":
            return plain_world(snapshot)
        return (
            Conversation().turns(4).interruption(3)
            if snapshot.scenario["name"] == "confirming"
            else Conversation().turns(3, 3)
        )

    result = play(starting.start_tuning(workspace, settings={"end_silence_ms": 4500}), world)

    assert [attempt.kept for attempt in result.attempts] == [True, True, True, False, True]
    assert list(result.settings) == ["end_silence_ms"]


def test_a_measuring_run_prices_each_block_in_the_editor(client, workspace, operator):
    def world(snapshot):
        first_token_ms = 100 + snapshot.instructions_chars / 10
        talk = Conversation().turn(model_first_token_ms=first_token_ms)
        return talk.turn(model_first_token_ms=10 * first_token_ms, cold=True)

    client.force_login(operator)
    client.post("/lab/prompt-prices/", {"max_cost": 0})
    play(Run.objects.get(), world)

    assert [(price.cold, price.ms_per_1000_chars) for price in prompt_prices(workspace.pk)] == [
        (False, 100),
        (True, 1000),
    ]
    draft = create_draft(workspace, settings={"instructions": "Be brief. " * 199 + "Be polite."})
    assert "+200 ms" in client.get(draft.get_absolute_url()).text
