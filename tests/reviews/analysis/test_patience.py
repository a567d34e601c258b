"""Advice and proofs allow for a cascade that waits longer for some turns, and stops sooner for some words."""

from calls.record.events import PauseHeld
from tests.support.conversation import Conversation, codes, lab_snapshot, move, only


def test_a_cut_in_on_a_held_pause_lengthens_only_the_wait_after_such_pauses():
    call = Conversation().cut_in(2.2)
    call.log(PauseHeld(at_s=call.cut_ins[0].pause_start_s, window_ms=1800))

    assert move(only(call.review(lab_snapshot()), "cut_in")) == ("unfinished_silence_ms", 1800, 2400)


def test_waits_that_were_held_are_not_blamed_on_the_plain_window():
    call = Conversation().turns(3, 3.05, stages_ms={"end_silence": 3000})
    call.log(*(PauseHeld(at_s=turn.end_s, window_ms=3000) for turn in call.caller))

    report = call.review(lab_snapshot(unfinished_silence_ms=3000))

    assert move(only(report, "median_over_target")) == ("unfinished_silence_ms", 3000, 1200)


def test_stopping_at_once_for_a_short_word_breaks_only_a_raised_threshold():
    call = Conversation().interruption(0.05, "Stop!")

    assert "setting_not_honoured" not in codes(call.review(lab_snapshot()))
    assert "setting_not_honoured" in codes(call.review(lab_snapshot(interrupt_min_ms=900)))
