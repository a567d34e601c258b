"""Whether an agent's latest calls are worse than its earlier ones, and whether they have recovered. Pure.

The call is the unit, because the replies of one call share its luck. Every recent call is tried as the first bad one,
after every review, so a single comparison must be very unlikely by chance. benchmarks/drift.py measures the whole.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean, median, pstdev

from voicelab.frozen import Frozen

FEWEST_EARLIER, MOST_EARLIER = 6, 200
FEWEST_LATEST, MOST_LATEST = 4, 50
FEWEST_CALM, MOST_CALM = 10, 100
# Recovery is judged over enough calls for the rise to be this many standard errors.
CALM_ERRORS = 6
# A shift's figures follow the calls until they rest on this many, and after that only if they get worse.
SETTLED_AFTER = 10
WAIT_CHANCE, COUNT_CHANCE = 5e-5, 1.5e-5
# A history shorter than this may itself have been lucky, so more is asked of it.
ENOUGH_EARLIER, SHORT_HISTORY_FACTOR = 20, 0.1
# Spares the real test where the means are closer than this many standard errors.
WORTH_TESTING = 2.5
LEAST_WAIT_RISE_S = 0.2
SHORTEST_WAIT_S = 0.1
# Of the logarithm of the wait. A few calls can agree exactly by chance.
LEAST_WAIT_SPREAD = 0.1
OUTLIER_SPREADS = 2.5
MAD_TO_SPREAD = 1.4826

# One call's figure for each signal; None where it was not measured.
Figures = Mapping[str, float | None]


@dataclass(frozen=True)
class Signal:
    key: str
    label: str
    # The smallest worsening worth telling, on the scale of `badness`.
    least: float

    def badness(self, value: float) -> float:
        """Higher is worse. Waits vary in proportion to their size, so theirs is a logarithm."""
        if self.key == "wait":
            return math.log(max(value, SHORTEST_WAIT_S))
        return 100 - value if self.key == "score" else value

    def value(self, badness: float) -> float:
        return math.exp(badness) if self.key == "wait" else 100 - badness if self.key == "score" else badness


SIGNALS = {
    signal.key: signal
    for signal in (
        Signal("wait", "median wait", math.log(1.25)),
        Signal("failures", "failed calls", 0.1),
        Signal("verdicts", "failed verdicts", 0.1),
        Signal("cut_ins", "cut-ins", 0.05),
        Signal("ignored_interruptions", "ignored interruptions", 0.15),
        Signal("score", "score", 5),
    )
}


class Shift(Frozen):
    """`before` and `after` are in the signal's own units: seconds, points or a share."""

    signal: str
    before: float
    after: float
    earlier_calls: int
    latest_calls: int


@dataclass(frozen=True)
class Drift:
    # The index of the first bad call.
    onset: int
    shifts: list[Shift]


def find_drift(calls: Sequence[Figures], *, not_before: int = 0) -> Drift | None:
    """`calls` are oldest first. The signal that is least likely to be chance says when it began."""
    found = [best for signal in SIGNALS.values() if (best := _best_split(signal, calls, not_before))]
    return Drift(min(found, key=lambda best: best[0])[1], [shift for *_, shift in found]) if found else None


def _best_split(signal: Signal, calls: Sequence[Figures], not_before: int) -> tuple[float, int, Shift] | None:
    places = [place for place, call in enumerate(calls) if call[signal.key] is not None]
    values = _badness(signal, calls)
    if (count := len(values)) < FEWEST_EARLIER + FEWEST_LATEST:
        return None
    total = sum(values)
    variance = max(0.0, sum(value * value for value in values) / count - (total / count) ** 2)
    test, limit = (_wait_chance, WAIT_CHANCE) if signal.key == "wait" else (_count_chance, COUNT_CHANCE)
    candidates, latest_total = [], 0.0
    for latest in range(1, min(MOST_LATEST, count - FEWEST_EARLIER) + 1):
        if places[-latest] < not_before:
            break
        latest_total += values[-latest]
        rise = latest_total / latest - (total - latest_total) / (count - latest)
        error = math.sqrt(variance * (1 / latest + 1 / (count - latest)))
        if rise >= max(signal.least, WORTH_TESTING * error):
            candidates.append((rise / error, latest))
    # Only the split that fits best is tested, or a good call could be counted among the bad to make up their number.
    split = max(candidates, default=(0, 0))[1]
    limit *= SHORT_HISTORY_FACTOR if count - split < ENOUGH_EARLIER else 1
    if split < FEWEST_LATEST or (chance := test(values[:-split], values[-split:])) >= limit:
        return None
    before, after = (signal.value(_level(signal, side)) for side in (values[:-split], values[-split:]))
    shift = Shift(signal=signal.key, before=before, after=after, earlier_calls=count - split, latest_calls=split)
    return chance, places[-split], shift


def _badness(signal: Signal, calls: Sequence[Figures]) -> list[float]:
    return [signal.badness(value) for call in calls if (value := call[signal.key]) is not None]


def _level(signal: Signal, values: Sequence[float]) -> float:
    return median(values) if signal.key == "wait" else fmean(values)


def _wait_chance(earlier: Sequence[float], latest: Sequence[float]) -> float:
    """Student's test with the outliers drawn in, so that a stray slow call neither raises an alert nor hides one."""
    from scipy.special import stdtr  # Slow to load, and rarely needed.

    centres = median(earlier), median(latest)
    rise_s = math.exp(centres[1]) - math.exp(centres[0])
    lower_quartile = sorted(latest)[(len(latest) - 1) // 4]
    if lower_quartile - centres[0] < SIGNALS["wait"].least or rise_s < LEAST_WAIT_RISE_S:
        return 1.0
    sides = list(zip((earlier, latest), centres, strict=True))
    usual_distance = median(abs(value - centre) for side, centre in sides for value in side)
    reach = OUTLIER_SPREADS * max(MAD_TO_SPREAD * usual_distance, LEAST_WAIT_SPREAD)
    drawn_in = [[min(max(value, centre - reach), centre + reach) for value in side] for side, centre in sides]
    means, count = [fmean(side) for side in drawn_in], len(earlier) + len(latest)
    squares = sum((value - mean) ** 2 for side, mean in zip(drawn_in, means, strict=True) for value in side)
    # Huber's correction: drawing values in makes the spread look smaller than it is.
    untouched = sum(abs(value - centre) <= reach for side, centre in sides for value in side) / count
    spread = max(math.sqrt(squares / (count - 2)) / untouched, LEAST_WAIT_SPREAD)
    chance = float(stdtr(count - 2, (means[0] - means[1]) / (spread * math.sqrt(1 / len(earlier) + 1 / len(latest)))))
    # An agent that has always had some calls this slow will now and then have a few in a row.
    as_slow = sum(value >= centres[1] for value in earlier) / len(earlier)
    return max(chance, float(as_slow ** len(latest)) * 10)


def _count_chance(earlier: Sequence[float], latest: Sequence[float]) -> float:
    """Fisher's exact test of how many calls are bad: worse than used to be usual, or as bad as is usual now."""
    usual_then, usual_now = median(earlier), median(latest)
    counts = (
        [sum(value > usual_then for value in side) for side in (earlier, latest)],
        [sum(value >= usual_now for value in side) for side in (earlier, latest)],
    )
    calls, drawn = len(earlier) + len(latest), len(latest)
    ways = (
        sum(math.comb(then + now, bad) * math.comb(calls - then - now, drawn - bad) for bad in range(now, drawn + 1))
        for then, now in counts
    )
    return min(ways) / math.comb(calls, drawn)


def merged(known: Sequence[Shift], found: Sequence[Shift]) -> list[Shift]:
    """An open incident's shifts, with what a later look found."""
    shifts = {shift.signal: shift for shift in known}
    for shift in found:
        signal, old = SIGNALS[shift.signal], shifts.get(shift.signal)
        if old is None or old.latest_calls < shift.latest_calls <= SETTLED_AFTER:
            shifts[shift.signal] = shift
        elif signal.badness(shift.after) >= signal.badness(old.after) + signal.least:
            shifts[shift.signal] = old.model_copy(update={"after": shift.after, "latest_calls": shift.latest_calls})
    return [shifts[key] for key in SIGNALS if key in shifts]


def has_recovered(shifts: Sequence[Shift], calls_since: Sequence[Figures]) -> bool:
    """Each signal has come two thirds of the way back, over enough calls that a lull would not do it."""
    verdicts = [_is_calm(shift, calls_since) for shift in shifts]
    return True in verdicts and False not in verdicts


def _is_calm(shift: Shift, calls_since: Sequence[Figures]) -> bool | None:
    """None if the signal is no longer measured often enough to tell."""
    signal = SIGNALS[shift.signal]
    values = _badness(signal, calls_since)
    if len(values) < FEWEST_CALM + FEWEST_LATEST:
        return None if len(calls_since) >= MOST_CALM else False
    before = signal.badness(shift.before)
    # The incident ran until the calls stopped adding to their excess.
    excess = list(accumulate(value - before - (signal.badness(shift.after) - before) / 3 for value in values))
    during = values[: max(excess.index(max(excess)) + 1, FEWEST_LATEST)]
    rise, spread = max(_level(signal, during) - before, signal.least), pstdev(during)
    # A few calls that were all bad do not show that every call would be.
    for_few_calls = 0 if signal.key == "wait" else 8 * FEWEST_CALM / len(during)
    needed = min(math.ceil(max((CALM_ERRORS * spread / rise) ** 2, for_few_calls, FEWEST_CALM)), MOST_CALM)
    return len(values) >= needed and fmean(values[-needed:]) - before <= max(rise / 3, signal.least / 2)
