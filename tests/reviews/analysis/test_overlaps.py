import pytest

from calls.record.events import CallerSaid, TalkedOver
from calls.record.snapshot import Snapshot
from reviews.timeline import OverlapKind
from tests.support.conversation import Conversation, codes, lab_snapshot, move, only


def test_only_talking_over_the_caller_for_more_than_two_seconds_ignores_them():
    report = Conversation().interruption(1.9).interruption(3.1).review(lab_snapshot(interrupt_min_ms=3000))

    assert [overlap.talk_over_s for overlap in report.interruptions] == [1.9, 3.1]
    assert report.summary.ignored_interruptions == 1
    assert move(only(report, "ignored_interruption")) == ("interrupt_min_ms", 3000, 600)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"interruptions_enabled": False}, ("interruptions_enabled", False, True)),
        ({"interrupt_min_words": 8}, ("interrupt_min_words", 8, 2)),
        ({"interrupt_sensitivity": 0.1}, ("interrupt_sensitivity", 0.1, 0.3)),
    ],
)
def test_an_ignored_interruption_is_traced_to_the_setting_behind_it(settings, expected):
    report = Conversation().interruption(3.0).review(lab_snapshot(**settings))

    assert move(only(report, "ignored_interruption")) == expected


def test_stopping_for_a_yeah_is_a_false_stop():
    report = Conversation().backchannel("yeah", stops=True).review(lab_snapshot(interrupt_min_ms=50))

    assert move(only(report, "false_stop")) == ("interrupt_min_ms", 50, 600)
    assert report.interruptions == ()


def test_a_murmur_that_the_agent_ran_together_with_the_next_question_is_quoted_alone():
    call = Conversation().backchannel("yeah", stops=True).turn(ask="When do you open?")
    call.log(CallerSaid(at_s=call.overlaps[0].at_s, end_s=call.caller[-1].end_s, text="Yeah. When do you open?"))

    assert only(call.review(), "false_stop").evidence.startswith("The agent stopped for “yeah”,")


def test_talking_through_a_yeah_is_no_finding():
    assert codes(Conversation().backchannel("yeah", stops=False).review()) == []


def test_stopping_for_a_noise_at_a_sound_threshold_asks_for_noise_cancellation():
    report = Conversation().backchannel(None, stops=True, kind=OverlapKind.NOISE).review(lab_snapshot())

    assert move(only(report, "false_stop")) == ("noise_cancellation", False, True)


def test_a_reply_that_ends_by_itself_during_a_backchannel_is_no_false_stop():
    call = Conversation().backchannel(stops=True)
    call.log(TalkedOver(at_s=call.overlaps[0].at_s + 0.03, stop_s=None))

    assert codes(call.review(lab_snapshot(interrupt_min_ms=3000))) == []


def ignoring(call, words, lasts_s):
    return call.backchannel(words, stops=False, lasts_s=lasts_s, kind=OverlapKind.INTERRUPTION)


@pytest.mark.parametrize(
    ("settings", "lasts_s", "expected"),
    [
        ({}, 0.4, ("interrupt_min_ms", 600, 300)),
        ({"interrupt_min_ms": 3000}, 0.4, ("interrupt_min_ms", 3000, 300)),
        ({"interrupt_min_words": 2}, 0.8, ("interrupt_min_words", 2, 1)),
    ],
)
def test_a_short_interruption_is_blamed_on_the_threshold_that_it_missed(settings, lasts_s, expected):
    report = ignoring(Conversation(), "Stop.", lasts_s).review(lab_snapshot(**settings))

    assert move(only(report, "ignored_interruption")) == expected


@pytest.mark.parametrize(
    ("snapshot", "words", "lasts_s", "changes", "advice"),
    [
        (Snapshot(platform="vapi"), "wait, listen", 1.2, {"stopSpeakingPlan.numWords": 2}, "Let the words decide"),
        (lab_snapshot(), "wait, listen", 1.2, {"interrupt_min_words": 2, "interrupt_sensitivity": 0.7}, "cannot cure"),
        (lab_snapshot(), "wait, listen", 0.5, {"interrupt_min_words": 2, "interrupt_min_ms": 400}, "cannot cure"),
        (lab_snapshot(), "Stop.", 0.4, {"interrupt_min_words": 2}, "No setting cures both"),
        (Snapshot(platform="retell"), "wait, listen", 1.2, {}, "No setting here"),
    ],
)
def test_opposite_faults_are_a_trade_off_and_never_opposite_changes(snapshot, words, lasts_s, changes, advice):
    report = ignoring(Conversation().backchannel("okay", stops=True, lasts_s=0.7), words, lasts_s).review(snapshot)

    assert sorted(codes(report)) == ["false_stop", "ignored_interruption", "trade_off"]
    assert {(f.change.key, f.change.to) for f in report.findings if f.change} == set(changes.items())
    assert advice in only(report, "trade_off").advice


def test_audio_that_plays_on_after_the_stop_was_not_cleared():
    call = Conversation().interruption(3.0)
    at_s = call.overlaps[0].at_s

    finding = only(call.log(TalkedOver(at_s=at_s, stop_s=at_s + 0.2)).review(), "ignored_interruption")

    assert "Buffered audio was not cleared; sensitivity is not the cause" in finding.advice
    assert finding.change is None
