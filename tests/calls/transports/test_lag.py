from calls.transports.lag import LagWatch


def slips(*lags_s):
    watch = LagWatch(0.1)
    return [
        (slip.at_s, slip.lag_ms) for at_s, lag_s in enumerate(lags_s) for slip in watch.fell_behind(at_s, at_s + lag_s)
    ]


def test_a_steady_delay_and_a_wobble_are_no_lag():
    assert slips(2, 2.05, 2, 2.09, 1.5, 1.55) == []


def test_a_stall_is_reported_once_and_the_next_one_again():
    assert slips(0, 3, 2, 1, 0, 0.5, 0) == [(1, 3000), (5, 500)]


def test_a_lag_that_keeps_growing_is_reported_in_full():
    assert slips(0, 0.06, 0.12, 0.5, 2) == [(2, 120), (3, 380), (4, 1500)]
