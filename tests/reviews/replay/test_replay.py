import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls.record.events import PauseHeld, ReplyTimed, StepPlayed
from calls.record.snapshot import Snapshot
from reviews.lifecycle.writing import report_of
from reviews.listening import Heard, arrange
from reviews.replay.grid import replay, what_if
from reviews.replay.material import CallerTurn, Material, Pace, SoundOverAgent, material_of
from reviews.timeline import Speech
from tests.support.conversation import Conversation, lab_snapshot
from tests.support.written import written_call
from voicelab.directory.models import Contact, Line
from voicelab.profiles.editing import put_profile
from voicelab.profiles.models import Draft
from voicelab.workspaces.targets import Targets

TARGETS = Targets()
PACE = Pace(ready_s=0.45, after_s=0.01)


def material(pauses_s=(0.9, 0.7, 0, 0, 0), murmurs_s=(0.3, 0.5), interruptions_s=(2.5, 3.0)):
    turns = [CallerTurn(((0, 1), (1 + pause_s, 3 + pause_s)), PACE) for pause_s in pauses_s]
    sounds = [SoundOverAgent(((0, lasts_s),), False, math.inf) for lasts_s in murmurs_s]
    sounds += [SoundOverAgent(((0, lasts_s),), True, math.inf) for lasts_s in interruptions_s]
    return Material(1, 60, tuple(turns), tuple(sounds), (PACE,))


@pytest.mark.parametrize(("silence_ms", "threshold_ms"), [(3500, 3000), (200, 50)])
def test_from_either_fault_the_best_trade_off_has_neither(silence_ms, threshold_ms):
    replayed = what_if(material(), silence_ms, threshold_ms, TARGETS)

    assert replayed.changes == {"end_silence_ms": 1200, "interrupt_min_ms": 600}
    assert (replayed.best.cut_off, replayed.best.ignored_interruptions, replayed.best.false_stops) == (0, 0, 0)
    assert replayed.best.median_wait_s == 1.21
    assert len(replayed.grid) >= 100
    assert replayed.today in replayed.grid


@pytest.mark.parametrize(
    ("today_ms", "is_cascade", "best_ms"), [(600, True, 600), (600, False, 1000), (3000, True, 1000)]
)
def test_long_murmurs_never_cost_the_cascade_a_prompt_stop_that_it_has(today_ms, is_cascade, best_ms):
    replayed = what_if(material(murmurs_s=[0.7] * 3), 500, today_ms, TARGETS, is_cascade=is_cascade)

    assert replayed.best.interrupt_min_ms == best_ms


def test_a_turn_ended_early_cuts_nobody_off_unless_the_reply_was_ready():
    assert [replay(material([pause_s]), 200, 600, TARGETS).cut_off for pause_s in (0.4, 0.5)] == [0, 1]


def test_with_too_little_audio_nothing_is_recommended():
    replayed = what_if(material(pauses_s=[0, 0], murmurs_s=[]), 3500, 3000, TARGETS)

    assert (replayed.changes, replayed.too_little_for) == ({}, ["end_silence_ms", "interrupt_min_ms"])


lengths_s = st.lists(st.floats(0.05, 4), max_size=6)


@given(lengths_s, lengths_s, lengths_s, st.integers(100, 4000), st.integers(50, 4000), st.integers(1, 1000))
def test_each_setting_only_ever_trades_one_fault_for_the_other(pauses, murmurs, cut_ins, silence, threshold, more):
    low, high = (replay(material(pauses, murmurs, cut_ins), silence + n, threshold + n, TARGETS) for n in (0, more))

    assert low.median_wait_s <= high.median_wait_s
    assert low.cut_off >= high.cut_off
    assert low.ignored_interruptions <= high.ignored_interruptions
    assert low.false_stops >= high.false_stops


def test_a_margin_for_other_callers_buys_nothing_that_is_worse_for_these():
    # At 800 ms the murmurs gain a margin, but the agent would never stop for the short interruptions.
    found = material(pauses_s=[0.4] * 5, murmurs_s=[0.55] * 8, interruptions_s=[0.7] * 4 + [0.4] * 2)

    replayed = what_if(found, 500, 600, TARGETS)

    assert (replayed.today.ignored_interruptions, replayed.today.false_stops, replayed.changes) == (2, 0, {})


@given(lengths_s, lengths_s, lengths_s, st.integers(100, 4000), st.integers(50, 4000))
def test_the_best_trade_off_pays_for_each_loss_with_a_gain_on_its_own_table(
    pauses, murmurs, cut_ins, silence, threshold
):
    replayed = what_if(material([*pauses, 0, 0, 0], murmurs, cut_ins), silence, threshold, TARGETS, with_grid=False)

    today, best = replayed.today, replayed.best
    assert best.ignored_interruptions + best.false_stops <= today.ignored_interruptions + today.false_stops
    assert best.median_wait_s <= today.median_wait_s or best.cut_off < today.cut_off
    assert best.cut_off <= today.cut_off or best.median_wait_s < today.median_wait_s


@given(st.lists(st.tuples(st.floats(0.05, 1), st.floats(0.01, 0.6), st.booleans()), min_size=1, max_size=4))
def test_the_grid_agrees_with_each_point_replayed_alone(halves):
    sounds = [
        SoundOverAgent(((0, half_s), (half_s + pause_s, 2 * half_s + pause_s)), is_interruption, 2.5)
        for half_s, pause_s, is_interruption in halves
    ]
    paused = Material(1, 60, sounds=tuple(sounds))

    grid = what_if(paused, 500, 600, TARGETS).grid

    assert grid == tuple(replay(paused, point.end_silence_ms, point.interrupt_min_ms, TARGETS) for point in grid)


def test_a_pause_that_the_voice_cut_into_is_part_of_one_turn_and_hidden_work_sets_the_least_wait():
    heard = Heard(
        duration_s=20,
        caller_spans=[(1, 2), (2.9, 5)],
        voice_spans=[(2.6, 3.2), (5.6, 8)],
        voice_cuts_s=[3.2],
    )
    events = [ReplyTimed(at_s=at_s, ready_after_ms=400) for at_s in (2.6, 5.6)]

    found = material_of(heard, arrange(heard), lab_snapshot(end_silence_ms=600), events)

    assert [turn.spans for turn in found.turns] == [((1, 2), (2.9, 5))]
    assert [replay(found, ms, 600, TARGETS).median_wait_s for ms in (100, 1000)] == pytest.approx([0.4, 1.0])


def test_a_pause_that_the_agent_held_is_held_under_any_window_and_so_is_the_wait_after_one():
    heard = Heard(duration_s=20, caller_spans=[(1, 2), (2.9, 5)], voice_spans=[(6.8, 9)])
    events = [PauseHeld(at_s=at_s, window_ms=1800) for at_s in (2.02, 5.01)]

    held, plain = (material_of(heard, arrange(heard), lab_snapshot(), logged) for logged in (events, events[1:]))

    assert [replay(found, 200, 600, TARGETS).median_wait_s for found in (held, plain)] == [1.8, 1.8]
    quick = [replace(found, turns=(replace(found.turns[0], pace=PACE),)) for found in (held, plain)]
    assert [replay(found, 200, 600, TARGETS).cut_off for found in quick] == [0, 1]


def test_a_short_objection_stops_the_cascade_unless_the_threshold_is_raised():
    words = [Speech(2, 2.3, "Stop!")]
    heard = Heard(
        duration_s=20, caller_spans=[(2, 2.3)], voice_spans=[(0, 2.6)], voice_cuts_s=[2.6], caller_words=words
    )

    found = material_of(heard, arrange(heard), lab_snapshot(), [])

    assert [replay(found, 500, ms, TARGETS).ignored_interruptions for ms in (600, 800)] == [0, 1]


def test_a_scripted_cut_in_is_a_new_turn_and_no_hesitation():
    heard = Heard(
        duration_s=20, caller_spans=[(1, 2), (3.2, 6)], voice_spans=[(2.5, 3.8), (6.5, 8)], voice_cuts_s=[3.8]
    )

    found = material_of(heard, arrange(heard), lab_snapshot(), [StepPlayed(at_s=3.2, step=1, action="cut_in")])

    assert (len(found.turns), replay(found, 500, 600, TARGETS).cut_off) == (2, 0)


@pytest.mark.parametrize("first_ends_s", [1.6, 2.7])
@pytest.mark.parametrize(("action", "turns"), [("go_on", 1), ("say", 2)])
def test_the_silence_between_two_steps_is_a_pause_only_if_the_second_goes_on(action, turns, first_ends_s):
    heard = Heard(duration_s=20, caller_spans=[(1, first_ends_s), (3.2, 6)], voice_spans=[(9.5, 12)])

    found = material_of(heard, arrange(heard), lab_snapshot(), [StepPlayed(at_s=3.18, step=1, action=action)])

    assert len(found.turns) == turns


def slow_call(workspace, **options):
    talk = Conversation().turns(6, 3.02, ready_after_ms=700, stages_ms={"end_silence": 3000})
    return written_call(workspace, talk, lab_snapshot(end_silence_ms=3000), **options)


def test_a_review_takes_its_value_from_the_replay_and_says_from_how_much_audio(workspace):
    call = slow_call(workspace)

    [change] = report_of(call, call.hearing).changes

    assert (change.key, change.to) == ("end_silence_ms", 500)
    assert "replay of 1.0 minutes of audio from 1 call: 6 turns, 0 interruptions" in change.side_effect


def test_the_page_predicts_makes_a_draft_and_shows_the_next_call_against_it(client, workspace, operator):
    client.force_login(operator)
    put_profile(workspace, "default", "", {"end_silence_ms": 3000})
    slow_call(workspace)
    assert "prediction" in client.get("/lab/what-if/").text

    draft = Draft.objects.get(pk=client.post("/lab/what-if/").url.split("/")[-2])
    real = written_call(workspace, Conversation().turns(3, 0.81), lab_snapshot(**draft.settings), draft=draft)
    edited = written_call(workspace, Conversation().turns(3, 0.81), lab_snapshot(end_silence_ms=900), draft=draft)

    page = client.get(real.get_absolute_url()).text
    assert draft.settings == {"end_silence_ms": 500}
    assert '<td class="number">0.72</td><td class="number">0.81</td>' in page
    assert "Predicted" not in client.get(edited.get_absolute_url()).text


@pytest.mark.parametrize("source", ["import", "external"])
def test_a_call_of_an_unknown_agent_is_no_evidence_for_the_labs_own_engine(api, workspace, source):
    slow_call(workspace)
    written_call(workspace, Conversation().turns(6, 3.0), Snapshot(), source=source)

    assert api.get("/api/what-if/").json()["prediction"]["calls"] == 1


def test_the_api_predicts_and_refuses_a_draft_that_nothing_supports(api, workspace):
    assert api.get("/api/what-if/").json()["prediction"]["calls"] == 0
    assert "suggests no change" in api.post("/api/what-if/", {}).json()["detail"]
    put_profile(workspace, "default", "", {"end_silence_ms": 3000})
    slow_call(workspace)

    assert api.post("/api/what-if/", {}).status_code == 201


@pytest.mark.parametrize("overriding", [("line", "+12025550100"), ("purpose", "sales"), ("contact", "+12025550142")])
def test_with_no_line_chosen_the_draft_is_for_the_profile_that_has_the_fault(
    client, api, workspace, operator, overriding
):
    client.force_login(operator)
    put_profile(workspace, "default", "", {"end_silence_ms": 800})
    put_profile(workspace, *overriding, {"end_silence_ms": 3000})
    line, _ = Line.objects.get_or_create(workspace=workspace, number="+12025550100")
    contact, _ = Contact.objects.get_or_create(workspace=workspace, number="+12025550142")
    slow_call(workspace, line=line, contact=contact, purpose="sales")
    for _ in range(2):
        written_call(workspace, Conversation().turns(6, 0.82), lab_snapshot(end_silence_ms=800))

    predicted = api.get("/api/what-if/").json()
    client.post("/lab/what-if/", {"profile": "Default profile"})
    client.post("/lab/what-if/")

    assert (predicted["scope"], predicted["target"]) == overriding
    assert (predicted["prediction"]["today"]["end_silence_ms"], predicted["prediction"]["calls"]) == (3000, 1)
    assert list(Draft.objects.order_by("pk").values_list("scope", "target")) == [("default", ""), overriding]
