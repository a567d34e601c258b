"""The rules on simulated traffic. benchmarks/drift.py runs the same at length."""

from dataclasses import replace

import pytest

from tests.support.traffic import KINDS, false_alerts, play, share_caught

ORDINARY, EVEN = KINDS["ordinary"], KINDS["even"]


def test_steady_traffic_raises_less_than_one_false_alert_in_2000_calls():
    assert false_alerts(ORDINARY, 16_000, seed=1, calls_an_agent=100) < 8


def test_a_wait_that_doubles_is_caught_within_ten_calls():
    assert share_caught(ORDINARY, ORDINARY.slowed(2), trials=100, seed=1) >= 0.95


def test_six_good_calls_and_six_far_slower_ones_are_enough():
    assert len(play(1, (EVEN, 6), (EVEN.slowed(3), 6))) == 1


@pytest.mark.parametrize("change", [{"wait_s": 0.5}, {"wait_s": 1.3}])
def test_a_gain_or_a_trifle_raises_nothing(change):
    assert play(1, (EVEN, 40), (replace(EVEN, **change), 40)) == []


@pytest.mark.parametrize(
    "change", [{"wait_s": 2.4}, {"failures": 0.8}, {"failed_verdicts": 0.8}, {"cut_ins": 0.6}, {"ignored": 1}]
)
def test_each_incident_is_one_alert_that_closes_after_it(change):
    worse = replace(EVEN, **change)

    first, second = play(1, (EVEN, 30), (worse, 40), (EVEN, 60), (worse, 20))

    assert 30 < first[0] <= 50 < 70 < first[1] <= 130 < second[0]
    assert second[1] is None
