from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls.engines.turn_taking import Move, TurnRules, TurnTaker

RULES = TurnRules(end_silence_ms=500, interrupt_min_ms=600)


def moves(stretches, rules=RULES):
    """`stretches` are (milliseconds, caller speaking, voice speaking)."""
    taker = TurnTaker(rules)
    return [
        (decision.move, round(decision.at_s * 1000))
        for until_ms, (_, speaking, voice) in zip(accumulate(ms for ms, *_ in stretches), stretches, strict=True)
        for decision in taker.hear(until_ms / 1000, speaking=speaking, voice_speaking=voice)
    ]


def test_a_pause_shorter_than_the_window_stays_inside_the_turn():
    assert moves([(1000, True, False), (400, False, False), (600, True, False), (2000, False, False)]) == [
        (Move.BEGAN, 0),
        (Move.PAUSED, 1096),
        (Move.RESUMED, 1400),
        (Move.PAUSED, 2096),
        (Move.FINISHED, 2500),
    ]


@pytest.mark.parametrize(
    ("sounds", "interrupted_ms"),
    [
        ([(500, True)], []),
        ([(2000, True)], [600]),
        ([(300, True), (200, False), (900, True)], [600]),
        ([(300, True), (450, False), (300, True)], []),
    ],
)
def test_only_enough_speech_close_together_interrupts(sounds, interrupted_ms):
    decided = moves([(ms, speaking, True) for ms, speaking in sounds])

    assert [at_ms for move, at_ms in decided if move is Move.INTERRUPTED] == interrupted_ms


def test_nothing_interrupts_when_interruptions_are_off():
    assert moves([(9000, True, True)], TurnRules(500, 50, interruptions_enabled=False)) == [(Move.BEGAN, 0)]


def test_a_window_set_in_a_pause_lasts_until_the_caller_speaks_again():
    taker = TurnTaker(RULES)
    taker.hear(1, speaking=True, voice_speaking=False)
    taker.set_window(2000)
    taker.hear(2.5, speaking=False, voice_speaking=False)
    taker.hear(3, speaking=True, voice_speaking=False)

    assert taker.hear(9, speaking=False, voice_speaking=False)[-1].at_s == 3.5


@given(
    st.lists(st.tuples(st.integers(1, 150), st.booleans(), st.booleans()), max_size=12),
    st.builds(TurnRules, st.integers(100, 2000), st.integers(50, 2000)),
)
def test_frames_and_whole_stretches_give_the_same_decisions(stretches, rules):
    whole = [(10 * steps, speaking, voice) for steps, speaking, voice in stretches]
    framed = [(10, speaking, voice) for steps, speaking, voice in stretches for _ in range(steps)]

    assert moves(framed, rules) == moves(whole, rules)


@pytest.mark.parametrize(("known_at_s", "finishes_s"), [(1.3, [2.8]), (1.7, [1.5, 2.8]), (3.0, [1.5])])
def test_a_longer_window_reopens_a_turn_unless_it_has_passed_too(known_at_s, finishes_s):
    taker = TurnTaker(RULES)
    taker.hear(1, speaking=True, voice_speaking=False)
    decisions = taker.hear(known_at_s, speaking=False, voice_speaking=False)

    taker.set_window(1800)
    decisions += taker.hear(5, speaking=False, voice_speaking=False)

    assert [decision.at_s for decision in decisions if decision.move is Move.FINISHED] == pytest.approx(finishes_s)


@pytest.mark.parametrize(("threshold_ms", "stops_s"), [(600, 0.12), (50, 0.05), (800, 0.8)])
def test_a_caller_who_goes_on_interrupts_at_once_unless_the_threshold_is_raised(threshold_ms, stops_s):
    taker = TurnTaker(TurnRules(500, threshold_ms))
    taker.hear(0.02, speaking=True, voice_speaking=True)

    taker.expect_going_on()

    [decision] = taker.hear(2, speaking=True, voice_speaking=True)
    assert (decision.move, decision.at_s) == (Move.INTERRUPTED, pytest.approx(stops_s))
