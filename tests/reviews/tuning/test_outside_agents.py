"""Tune, experiments, What if and drafts on an agent that the Lab does not run."""

from functools import partial

import pytest
from django.core.exceptions import ValidationError

from calls.models import Agent, Call
from calls.record.events import SettingsExchanged
from calls.record.records import finish_call
from calls.record.snapshot import Setting
from calls.scenarios.script import Action, Script, ScriptStep
from calls.session.dialling import place_test_call
from reviews.lifecycle.backlog import owe_review, write_review
from reviews.lifecycle.drafting import put_in_draft
from reviews.lifecycle.writing import latest_report
from reviews.report import Recommendation
from reviews.tuning.runs import running, starting
from reviews.tuning.versions import compare_versions
from reviews.tuning.what_if import draft_the_best, predict
from tests.reviews.tuning.world import answer, plain_world, play
from tests.support.conversation import Conversation, only
from tests.support.written import review_as, written_call
from voicelab.profiles.applying import apply_draft
from voicelab.profiles.drafts import create_draft
from voicelab.profiles.models import Change, Draft

ADDRESS = "ws://127.0.0.1:9/ws"
MIN_DELAY = "turn_handling.endpointing.min_delay"


@pytest.fixture
def desk(workspace):
    return Agent.objects.create(workspace=workspace, name="desk", address=ADDRESS)


def agent_world(window_ms=3200, *, obeys=True, confirms=True, platform=None):
    def world(snapshot):
        sent_ms = snapshot.value("end_silence_ms") or 1000 * (snapshot.value(MIN_DELAY) or 0)
        own = {"end_silence_ms": int(obeys and sent_ms) or window_ms, "interrupt_min_ms": 600}
        settings = {key: Setting(value=value, source="draft") for key, value in own.items()}
        said = SettingsExchanged(at_s=0, side="confirmed", settings=own, platform=platform)
        return plain_world(snapshot.model_copy(update={"settings": settings})).log(*[said] * confirms)

    return world


def called(workspace, world, **options):
    call = place_test_call(workspace, **options)
    return review_as(call, world(call.read_snapshot()))


def own_script(name, pause_ms=0):
    steps = [ScriptStep(text=f"Question {word} about {name}?") for word in ("one", "two", "three")]
    if pause_ms:
        steps.append(ScriptStep(action=Action.GO_ON, text="And the rest of it.", after_ms=pause_ms))
    return Script(name=name, steps=tuple(steps))


def scripts_of(run):
    return [step.call.snapshot["scenario"]["name"] for step in run.steps.all()]


@pytest.mark.parametrize(
    ("world", "key"),
    [
        (agent_world(), "end_silence_ms"),
        (agent_world(confirms=False), "end_silence_ms"),
        (agent_world(platform="livekit"), MIN_DELAY),
    ],
)
def test_a_mistuned_agent_is_cured_within_six_calls_and_confirmed_against_a_baseline(
    workspace, desk, operator, signed_in, world, key
):
    run = starting.start_tuning(workspace, agent=desk)

    result = play(run, world)

    assert (result.confirmed, list(result.changed), result.calls <= 6) == (True, [key], True)
    assert max(result.before.score, result.baseline.score) < 90 < 95 <= result.after.score
    assert scripts_of(run)[-2:] == ["confirming", "confirming"]
    assert {call.agent for call in Call.objects.all()} == {desk}
    assert not Change.objects.filter(is_live=True).exists()
    client = signed_in(operator)
    assert "against a baseline" in client.get(run.get_absolute_url()).text
    assert f'name="{key}"' in client.get(run.draft.get_absolute_url()).text


def test_faults_that_a_slow_agent_hid_are_cured_next_and_livekits_by_counting_words(workspace, desk):
    def world(snapshot):
        own = {"end_silence_ms": 3200, "interrupt_min_ms": 500, "interrupt_min_words": 0}
        own |= {key: item.value for key, item in snapshot.settings.items()}
        is_slow = own["end_silence_ms"] > 3000
        talk = Conversation().turns(6, 4.5 if is_slow else 0.8)
        talk.backchannel(stops=not is_slow and not own["interrupt_min_words"])
        return talk.log(SettingsExchanged(at_s=0, side="confirmed", settings=own))

    desk.platform = "livekit"
    desk.save()

    result = play(starting.start_tuning(workspace, agent=desk), world)

    assert result.changed == {MIN_DELAY: 0.5, "turn_handling.interruption.min_words": 2}
    assert (result.confirmed, result.calls) == (True, 5)


def test_counting_words_is_rolled_back_where_the_transcriber_gives_them_only_after_the_interruption(workspace, desk):
    def world(snapshot):
        own = {"end_silence_ms": 3200, "interrupt_min_ms": 500, "interrupt_min_words": 0}
        own |= {key: item.value for key, item in snapshot.settings.items()}
        window_ms = own["end_silence_ms"]
        talk = Conversation().turns(6, window_ms / 1000 + 0.5, stages_ms={"end_silence": window_ms})
        # Late enough for the interruption not to pass for the rest of the question.
        talk.turn = partial(talk.turn, 1.2)
        talk.interruption(3.5 if own["interrupt_min_words"] else 0.6)
        talk.backchannel(stops=not own["interrupt_min_words"])
        return talk.log(SettingsExchanged(at_s=0, side="confirmed", settings=own))

    desk.platform = "livekit"
    desk.save()

    result = play(starting.start_tuning(workspace, agent=desk), world)

    assert (result.changed, result.confirmed) == ({MIN_DELAY: 0.5}, False)
    assert [attempt.kept for attempt in result.attempts] == [True, False, True, True, True]


def test_a_setting_is_not_taken_further_after_a_smaller_step_did_harm(workspace, desk):
    def world(snapshot):
        own = {"end_silence_ms": 500, "interrupt_min_ms": 200} | {k: s.value for k, s in snapshot.settings.items()}
        talk = Conversation().turns(3).backchannel(stops=own["interrupt_min_ms"] == 200)
        talk = talk.cut_in(1.0) if own["interrupt_min_ms"] > 200 else talk
        return talk.log(SettingsExchanged(at_s=0, side="confirmed", settings=own))

    play(run := starting.start_tuning(workspace, agent=desk), world)

    assert {step.call.read_snapshot().value("interrupt_min_ms") for step in run.steps.all()} == {None, 600}


def test_a_slow_agents_new_window_outlasts_the_pauses_heard_although_its_replies_take_longer(workspace, desk):
    def world(snapshot):
        window_ms = snapshot.value("end_silence_ms") or 3200
        talk = Conversation().unanswered(0.5).turns(6, window_ms / 1000 + 1, stages_ms={"end_silence": window_ms})
        return talk.log(SettingsExchanged(at_s=0, side="confirmed", settings={"end_silence_ms": window_ms}))

    desk.platform = "livekit"
    desk.save()

    result = play(starting.start_tuning(workspace, agent=desk), world)

    assert (result.changed, result.calls) == ({MIN_DELAY: 0.7}, 4)


def test_an_agent_that_ignores_its_settings_is_said_to_and_nothing_is_kept(workspace, desk):
    result = play(starting.start_tuning(workspace, agent=desk), agent_world(obeys=False, confirms=False))

    assert (result.changed, result.confirmed) == ({}, False)
    assert "confirmed none of the settings" in result.standing


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["a"], ["a", "a", "a-ljspeech", "a-ljspeech"]), (["a", "b", "c"], ["a", "b", "a", "b", "c", "c"])],
)
def test_own_scenarios_are_held_out_or_else_said_in_another_voice(workspace, desk, names, expected):
    run = starting.start_tuning(workspace, agent=desk, scenarios=[own_script(name) for name in names])

    assert play(run, agent_world()).confirmed
    assert scripts_of(run) == expected


@pytest.mark.parametrize(("pause_ms", "window_ms"), [(0, 500), (800, 1000)])
def test_a_sound_agent_is_given_the_shortest_wait_that_cuts_none_of_its_callers_off(
    workspace, desk, pause_ms, window_ms
):
    run = starting.start_tuning(workspace, agent=desk, scenarios=[own_script("a", pause_ms)])

    result = play(run, agent_world(1400))

    assert (result.before.score, result.after.summary.cut_ins, result.confirmed) == (100, 0, True)
    assert (result.changed_from, result.changed) == ({"end_silence_ms": 1400}, {"end_silence_ms": window_ms})


@pytest.mark.parametrize(
    ("world", "sent_ms", "verdict"),
    [
        (agent_world(), 900, "confirmed"),
        (agent_world(confirms=False), 2000, "confirmed"),
        (agent_world(obeys=False), 900, "contradicted"),
        (agent_world(1500, obeys=False, confirms=False), 500, "not_exercised"),
        (agent_world(700, obeys=False, confirms=False), 2000, "contradicted"),
    ],
)
def test_a_sent_setting_is_in_force_only_if_confirmed_or_proved(workspace, desk, world, sent_ms, verdict):
    call = called(workspace, world, agent=desk, overrides={"end_silence_ms": sent_ms, "speed": 1.1})

    proofs = {proof.key: proof.verdict for proof in latest_report(call.pk).proofs}

    assert (proofs["end_silence_ms"], proofs["speed"]) == (verdict, "not_exercised")


def test_put_in_draft_makes_a_draft_for_the_agent_in_its_platforms_names(workspace, desk, administrator, signed_in):
    Agent.objects.update(purpose="sales")
    call = called(workspace, agent_world(platform="livekit"), agent="desk")
    client = signed_in(administrator)
    assert "Put in draft" in client.get(call.get_absolute_url()).text

    draft = put_in_draft(call, only(latest_report(call.pk), "median_over_target").change)

    assert (draft.settings, draft.target, draft.agent, draft.platform) == ({MIN_DELAY: 0.5}, "sales", "desk", "livekit")
    editor = client.get(draft.get_absolute_url()).text
    assert ("What it lacks" in editor, 'name="end_silence_ms"' in editor) == (True, False)
    assert '<option value="desk" selected>' in client.get(f"/lab/place-call/?draft={draft.pk}").text
    client.post(draft.get_absolute_url(), {MIN_DELAY: "0.7", "turn_handling.endpointing.max_delay": "3.0"})
    draft.refresh_from_db()
    assert draft.settings == {MIN_DELAY: 0.7}
    assert MIN_DELAY in client.get(f"/lab/drafts/{draft.pk}/apply/").text
    assert MIN_DELAY in client.get(apply_draft(draft, None).get_absolute_url()).text
    assert place_test_call(workspace, agent="desk").snapshot["settings"]["end_silence_ms"]["value"] == 700
    assert place_test_call(workspace, purpose="sales").snapshot["settings"]["end_silence_ms"]["source"] == "builtin"


def test_a_line_is_never_drafted_in_place_of_a_prompt_that_the_lab_has_not_seen(workspace, desk):
    change = Recommendation(key="instructions", present=None, to="Be brief.", side_effect="", added_line="Be brief.")

    with pytest.raises(ValidationError, match="has not seen"):
        put_in_draft(called(workspace, agent_world(), agent=desk), change)

    assert not Draft.objects.exists()


def test_what_if_starts_from_the_agents_own_window_and_mixes_in_no_other_agent(workspace, desk):
    for world, agent in [
        (agent_world(), desk),
        (agent_world(confirms=False), "ws://127.0.0.1:8/"),
        (plain_world, None),
    ]:
        called(workspace, world, agent=agent)

    [forecast] = predict(workspace, agent=desk)

    assert (forecast.replayed.calls, predict(workspace)[0].replayed.calls) == (1, 1)
    assert (forecast.replayed.today.end_silence_ms, forecast.replayed.today.median_wait_s) == (3200, 3.22)
    assert draft_the_best(workspace, forecast, None).agent == "desk"
    for address, cause in [("ws://127.0.0.1:8/", "has not reported"), ("sip:desk@127.0.0.1", "takes no settings")]:
        with pytest.raises(ValidationError, match=cause):
            predict(workspace, agent=Agent(workspace=workspace, address=address))


def test_a_review_is_shown_against_its_own_agents_last_call_even_after_the_agent_is_deleted(
    workspace, desk, operator, signed_in
):
    client, first = signed_in(operator), called(workspace, agent_world(), agent=desk)
    others = [called(workspace, plain_world), called(workspace, agent_world(), agent="ws://127.0.0.1:8/")]
    second = called(workspace, agent_world(), agent=desk)

    def previous(call):
        shown = client.get(call.get_absolute_url()).context["previous"]
        return shown and shown["review"].call

    assert [previous(call) for call in (second, *others)] == [first, None, None]
    desk.delete()
    assert previous(second) == first


def test_two_agents_are_compared_side_by_side_within_the_limit_of_each(workspace, desk, api):
    Agent.objects.create(workspace=workspace, name="trunk", address="sip:desk@127.0.0.1", calls_at_once=4)
    started = api.post("/api/runs/experiment/", {"agents": ["desk", "trunk"], "calls_a_side": 4}).json()
    run = running.Run.objects.get(pk=started["id"])
    assert len(started["calls"]) == 4

    result = play(run, lambda snapshot: Conversation().turns(3, 0.8 if snapshot.agent == "trunk" else 2))

    assert (run.status, result.challenges[0].arm.name, result.challenges[0].comparison.verdict) == (
        "done",
        "trunk",
        "better",
    )
    draft = create_draft(workspace, settings={"speed": 1.1})
    assert "cannot change" in api.post("/api/runs/experiment/", {"agents": ["trunk"], "drafts": [draft.pk]}).text


def test_a_failed_call_ends_its_run_and_hangs_up_the_others(workspace, desk):
    run = starting.start_experiment(workspace, agents=[desk], settings={"speed": 1.1}, calls_a_side=2)
    answer(run, agent_world())
    failed = Call.objects.filter(status="queued").first()
    finish_call(failed, Call.Status.FAILED, failure="It was busy.")
    owe_review(failed)
    write_review(failed.pk)

    running.advance(run.pk)

    run.refresh_from_db()
    assert (run.status, "It was busy." in run.reason, run.calls_counted) == ("failed", True, 1)
    assert not Call.objects.filter(status__in=Call.OPEN).exists()


def test_two_versions_are_compared_on_the_calls_that_they_took(workspace, desk, operator, signed_in):
    for version, wait_s, agent in [("v1", 0.8, desk), ("v2", 4.0, desk), ("v2", 0.1, None)] * 4:
        written_call(workspace, Conversation().turns(3, wait_s), agent=agent, agent_version=version)

    [challenge] = compare_versions(desk).challenges

    assert (challenge.arm.name, challenge.comparison.verdict, challenge.comparison.calls) == ("v2", "worse", (4, 4))
    assert "v2 against v1" in signed_in(operator).get("/lab/versions/?agent=desk").text
    with pytest.raises(ValidationError, match="It has: v1, v2"):
        compare_versions(desk, "v1", "v3")
