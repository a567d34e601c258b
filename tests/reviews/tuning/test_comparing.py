from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from reviews.analysis.figures import figures_of
from reviews.tuning.comparing import Conclusion, Observation, compare, trade_off_between
from reviews.tuning.prompt_prices import fit
from tests.support.conversation import Conversation

TRIALS = 600
SCENARIO_WAITS_S = {"questions": 0.9, "hesitant": 2.0}


def call(wait_s, scenario="questions", ignored=0, false_stops=0, score=100, cut_ins=0):
    figures = {"median_wait_s": wait_s, "ignored_interruptions": ignored, "false_stops": false_stops, "score": score}
    return Observation(scenario, figures | {"cut_ins": cut_ins})


def side(random, count, gain_s=0.0):
    """Every measure varies between calls, and the scenarios differ by far more than any gain."""
    scenarios = [list(SCENARIO_WAITS_S)[n % 2] for n in range(count)]
    faults = random.binomial(3, 0.2, (count, 2))
    return [
        call(random.normal(SCENARIO_WAITS_S[name] - gain_s, 0.15), name, ignored, stops, 100 - 12 * (ignored + stops))
        for name, (ignored, stops) in zip(scenarios, faults.tolist(), strict=True)
    ]


@pytest.mark.parametrize("calls_a_side", [3, 4, 6, 10])
def test_the_same_settings_twice_with_jitter_name_a_winner_at_most_one_time_in_twenty(calls_a_side):
    random = np.random.default_rng(calls_a_side)

    verdicts = [compare(side(random, calls_a_side), side(random, calls_a_side)).verdict for _ in range(TRIALS)]

    assert verdicts.count(Conclusion.TOO_FEW) >= 0.95 * TRIALS


def test_a_true_gain_of_300_ms_is_found_nine_times_in_ten_within_ten_calls_a_side():
    random = np.random.default_rng(1)

    verdicts = [compare(side(random, 10), side(random, 10, gain_s=0.3)).verdict for _ in range(TRIALS)]

    assert verdicts.count(Conclusion.BETTER) >= 0.9 * TRIALS


def test_with_one_scenario_the_interval_is_welchs():
    old, new = [1.0, 1.3, 0.8, 1.1, 1.25], [0.7, 0.75, 0.9, 0.6]

    comparison = compare([*map(call, old)], [*map(call, new)])

    wait = comparison.differences[0]
    expected = stats.ttest_ind(new, old, equal_var=False).confidence_interval(comparison.confidence)
    assert (wait.low, wait.high) == pytest.approx(tuple(expected))


def test_a_longer_wait_that_cures_cut_ins_is_a_trade_off():
    comparison = compare([call(0.5, cut_ins=3, score=66)] * 5, [call(1.4)] * 5)

    assert comparison.in_words == (
        "Trade-off: gained on cut-ins a call, from 3 to 0; gained on score, from 66 to 100; "
        "lost on median wait, from 0.5 to 1.4 s."
    )


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (call(2.0), call(0.5, false_stops=3, score=60), "worse"),
        (call(0.5, cut_ins=3, score=66), call(2.6, score=85), "worse"),
        (call(2.6, cut_ins=3, score=60), call(2.9, score=85), "trade_off"),
        (call(1.0), call(1.0, cut_ins=2, score=94), "worse"),
        (call(1.0), call(1.5), "trade_off"),
        (replace(call(2.0), verdict="pass"), replace(call(0.5), verdict="fail"), "worse"),
        (replace(call(1.0), verdict="fail"), replace(call(1.0), verdict="pass"), "better"),
        (replace(call(1.0), verdict="pass"), call(1.0), "too_few_to_tell"),
    ],
)
def test_it_is_worse_only_if_the_score_or_pass_rate_fell_or_a_target_is_newly_missed(before, after, expected):
    assert compare([before] * 5, [after] * 5).verdict == expected


def test_two_calls_show_a_trade_off_only_with_a_gain_and_a_loss():
    hasty, patient = Conversation().turns(3, 0.5).cut_in(0.6).review(), Conversation().turns(4, 1.4).review()

    assert trade_off_between(hasty, patient).startswith("Trade-off: gained on cut-ins a call, from 1 to 0;")
    assert trade_off_between(hasty, patient).endswith("lost on median wait, from 0.5 to 1.4 s.")
    assert trade_off_between(Conversation().turns(4, 3).review(), patient) == ""


def test_too_few_calls_say_roughly_how_many_more_and_the_unmeasured_stays_unknown():
    unclear = compare([*map(call, [1.0, 1.2, 1.4])], [*map(call, [0.9, 1.1, 1.2])])
    unmeasured = compare([call(None)] * 3, [call(1.0)] * 3).differences[0]

    assert unclear.verdict is Conclusion.TOO_FEW
    assert 30 < unclear.more_calls_a_side < 60
    assert compare([call(3.0)], [call(0.5)]).more_calls_a_side == 2
    assert (unmeasured.difference, unmeasured.in_figures) == (None, "not measured")


def test_a_price_is_fitted_only_to_enough_calls_of_different_lengths():
    rising = [(1000, 150), (3000, 255), (5000, 345), (7000, 450)]

    assert fit("m", False, rising).ms_per_1000_chars == pytest.approx(49.5)
    assert fit("m", False, rising).is_clear
    assert not fit("m", False, [(1000, 200), (3000, 120), (5000, 260), (7000, 190)]).is_clear
    assert fit("m", False, rising[:3]).in_words == "too little data"
    assert fit("m", False, [(1000 + n, 150 + n) for n in range(9)]).ms_per_1000_chars is None


def test_calls_in_which_nothing_was_measured_are_not_taken_for_calls_without_faults():
    comparison = compare(
        [call(1.0, ignored=3)] * 10, [Observation("questions", figures_of(Conversation().review()))] * 10
    )

    assert comparison.in_words == "Too few to tell: nothing was measured on both sides."
