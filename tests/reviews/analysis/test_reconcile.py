"""Events against the recording."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calls.record.events import ReplyTimed
from reviews.analysis.assess import assess
from reviews.analysis.clocks import Correction
from reviews.timeline import FaultKind, RecordingFault, Timeline
from tests.support.conversation import Conversation, codes, only


def test_what_the_stages_leave_out_is_shown_as_unexplained():
    call = Conversation().turn(3.3)
    spoke_s = call.caller[0].end_s
    call.log(ReplyTimed(at_s=spoke_s + 1.5, caller_end_s=spoke_s, stages_ms={"end_silence": 500, "first_token": 1000}))

    report = call.review()

    assert (report.replies[0].wait_s, report.replies[0].unexplained_ms) == (3.3, 1800)
    assert "no stage explains, 1.8 s" in only(report, "median_over_target").evidence


def test_a_stale_stamp_is_a_fault_in_the_data():
    call = Conversation(logged=True).turns(9).turn(0.8, caller_end_s=5.0, stages_ms={"end_silence": 60_000})

    report = call.review()

    assert codes(report) == ["stale_stamp"]
    assert (report.score, report.replies[-1].wait_s, report.replies[-1].stages_ms) == (100, 0.8, {})


def test_a_stale_stamp_is_no_slow_reply_without_a_recording_either():
    events = [ReplyTimed(at_s=5, caller_end_s=4), ReplyTimed(at_s=64, caller_end_s=4)]

    report = assess(Timeline(70), None, events)

    assert codes(report) == ["stale_stamp"]
    assert (report.score, report.summary.median_wait_s, report.summary.reported_median_wait_s) == (None, None, 1.0)


def test_a_recording_longer_than_its_events_has_its_timings_withheld():
    call = Conversation(logged=True).turns(6)

    report = assess(call.timeline(), None, [Correction(stretch=1 / 1.1).move(event) for event in call.events])

    assert "10% longer" in only(report, "clocks_disagree").evidence
    assert {reply.wait_s for reply in report.replies} == {None}
    assert report.score is None


@pytest.mark.parametrize("turns_after", [1, 3])
def test_a_silence_cut_from_the_recording_withholds_only_the_wait_that_held_it(turns_after):
    real = Conversation(logged=True).turns(3).turn(7.8).turns(turns_after)
    recorded = Conversation().turns(3).turn(0.8).turns(turns_after)

    report = assess(recorded.timeline(), None, real.events)

    assert codes(report) == ["clocks_disagree"]
    assert "lacks 7.0 s" in report.findings[0].evidence
    assert [reply.wait_s for reply in report.replies] == [0.8] * 3 + [None] + [0.8] * turns_after


@pytest.mark.parametrize(
    ("track", "events_late_s", "withheld"), [("agent", 1.5, 3), ("caller", -1.5, 4), ("agent", -1.5, 0)]
)
def test_one_tracks_jump_is_a_fault_of_the_recording_only_if_it_shortens_the_waits(track, events_late_s, withheld):
    call = Conversation(logged=True).turns(6, 2.0)
    jump = Correction(jump_s=events_late_s, jump_from_s=call.caller[3].start_s - 0.1, track=track)

    report = assess(call.timeline(), None, [jump.move(event) for event in call.events])

    assert [reply.wait_s for reply in report.replies] == [2.0] * (6 - withheld) + [None] * withheld


def test_events_that_merely_began_earlier_are_lined_up():
    call = Conversation(logged=True).turns(4, stages_ms={"end_silence": 500})

    report = assess(call.timeline(), None, [Correction(jump_s=2.4).move(event) for event in call.events])

    assert codes(report) == []
    assert [reply.unexplained_ms for reply in report.replies] == [300] * 4
    assert "moved by -2.4 s" in report.notices[0]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10_000), st.integers(1, 12))
def test_rough_but_honest_events_never_make_the_clocks_disagree(seed, turns):
    rng, call = random.Random(seed), Conversation(logged=True)
    for _ in range(turns):
        call.turn(rng.uniform(0.3, 3), ask_s=rng.uniform(0.3, 5), answer_s=rng.uniform(0.5, 8))
    rough = [Correction(jump_s=rng.uniform(-0.5, 0.5)).move(event) for event in call.events]

    assert "clocks_disagree" not in codes(assess(call.timeline(), None, rough))


def test_one_sides_rough_stamps_are_not_taken_for_a_jump_in_its_track():
    for seed in range(100):
        rng, call = random.Random(seed), Conversation(logged=True).turns(3 + seed % 6)
        rough = [Correction(jump_s=rng.gauss(0.5, 0.6), track="agent").move(event) for event in call.events]

        assert "track" not in " ".join(finding.evidence for finding in assess(call.timeline(), None, rough).findings)


def test_a_recording_fault_withholds_the_timings_that_it_spoils():
    call = Conversation().turn().turn(5.0)
    clipping = RecordingFault(FaultKind.CLIPPING, "It clips.", 9.0, ((9.0, 12.0),))

    report = assess(call.timeline(faults=(clipping,)))

    assert codes(report) == ["clipping"]
    assert [(reply.wait_s, reply.withheld) for reply in report.replies] == [(0.8, None), (None, "clipping")]


def test_a_recorder_that_trims_every_long_silence_does_not_make_a_slow_voice_look_fast():
    real, recorded = Conversation(logged=True).turn(), Conversation().turn()
    for wait_s in (4.2, 6.5, 3.1, 5.4, 7.7, 4.9):
        real.turn(wait_s)
        recorded.turn(1.0)

    report = assess(recorded.timeline(), None, real.events)

    assert codes(report) == ["clocks_disagree"]
    assert [reply.wait_s for reply in report.replies] == [0.8] + [None] * 6


def test_a_recording_that_merely_stopped_early_keeps_its_timings():
    report = assess(Conversation().turns(3).timeline(), None, Conversation(logged=True).turns(6).events)

    assert (codes(report), report.summary.median_wait_s) == ([], 0.8)
