"""Did it help? The call is the unit, because the replies of one call share its luck."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

from voicelab.frozen import Frozen

FALSE_ALARM_RATE = 0.05
POWER = 0.8
FEWEST_CALLS = 3
MOST_CALLS_WORTH_NAMING = 200


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    higher_is_better: bool
    # A few calls can agree exactly by chance, above all in counts, so the spread is never taken to be less than this.
    least_spread: float


MEASURES = (
    Measure("median_wait_s", "Median wait (s)", False, 0.02),
    Measure("ignored_interruptions", "Ignored interruptions a call", False, 0.5),
    Measure("false_stops", "False stops a call", False, 0.5),
    Measure("cut_ins", "Cut-ins a call", False, 0.5),
    Measure("score", "Score", True, 7),
)


@dataclass(frozen=True)
class Observation:
    """One call. Calls are compared only with others of their own scenario."""

    scenario: str
    figures: Mapping[str, float | None]


class Conclusion(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    TOO_FEW = "too_few_to_tell"


class MeasureDifference(Frozen):
    """The challenger's mean less the baseline's. What could not be worked out is None."""

    measure: str
    label: str
    baseline: float | None = None
    challenger: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: Conclusion = Conclusion.TOO_FEW
    more_calls_a_side: int | None = None

    @property
    def in_figures(self) -> str:
        if self.difference is None:
            return "not measured"
        interval = "too few calls for an interval" if self.low is None else f"{self.low:+.2f} to {self.high:+.2f}"
        return f"{self.difference:+.2f} ({interval})"


class ArmComparison(Frozen):
    # Worse if any measure is, even where another is better.
    verdict: Conclusion
    calls: tuple[int, int]
    # Of each interval. It is over 95% so that all of them together keep to the false alarm rate.
    confidence: float
    differences: tuple[MeasureDifference, ...]
    # Roughly, for the clearest difference seen. None with a verdict, or where no difference is in sight.
    more_calls_a_side: int | None

    @property
    def in_words(self) -> str:
        if self.verdict is not Conclusion.TOO_FEW:
            clear = (
                f"{d.label.lower()} is {d.verdict}" for d in self.differences if d.verdict is not Conclusion.TOO_FEW
            )
            return f"{self.verdict.capitalize()}: {', '.join(clear)}."
        if self.more_calls_a_side is None and all(d.difference is None for d in self.differences):
            return "Too few to tell: nothing was measured on both sides."
        if self.more_calls_a_side is None:
            return f"Too few to tell: a difference this small would take over {MOST_CALLS_WORTH_NAMING} calls a side."
        return f"Too few to tell: about {self.more_calls_a_side} more a side are needed."


def compare(
    baseline: Sequence[Observation],
    challenger: Sequence[Observation],
    *,
    among: int = 1,
    measures: Sequence[Measure] = MEASURES,
) -> ArmComparison:
    """`among` is how many such comparisons share the one false alarm rate."""
    alpha = FALSE_ALARM_RATE / len(measures) / among
    differences = tuple(_difference(measure, baseline, challenger, alpha) for measure in measures)
    verdicts = {difference.verdict for difference in differences}
    verdict = next((each for each in (Conclusion.WORSE, Conclusion.BETTER) if each in verdicts), Conclusion.TOO_FEW)
    needed = [d.more_calls_a_side for d in differences if d.more_calls_a_side is not None]
    return ArmComparison(
        verdict=verdict,
        calls=(len(baseline), len(challenger)),
        confidence=1 - alpha,
        differences=differences,
        more_calls_a_side=min(needed, default=None) if verdict is Conclusion.TOO_FEW else None,
    )


def _by_scenario(calls: Sequence[Observation], key: str) -> dict[str, list[float]]:
    values: dict[str, list[float]] = defaultdict(list)
    for call in calls:
        if (value := call.figures[key]) is not None:
            values[call.scenario].append(value)
    return values


def _difference(
    measure: Measure, baseline: Sequence[Observation], challenger: Sequence[Observation], alpha: float
) -> MeasureDifference:
    """A t interval for the difference within scenarios, with each side's own spread as in Welch's test."""
    # Deferred: SciPy is slow to import.
    from scipy.special import ndtri, stdtrit

    old, new = _by_scenario(baseline, measure.key), _by_scenario(challenger, measure.key)
    weights = {name: 1 / (1 / len(old[name]) + 1 / len(new[name])) for name in old.keys() & new.keys()}
    calls = min(sum(len(side[name]) for name in weights) for side in (old, new))
    found = MeasureDifference(measure=measure.key, label=measure.label, more_calls_a_side=max(1, FEWEST_CALLS - calls))
    if not weights:
        # More calls like these would not measure it either.
        is_hopeless = min(len(baseline), len(challenger)) >= FEWEST_CALLS
        return found.model_copy(update={"more_calls_a_side": None}) if is_hopeless else found
    shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
    old_mean, new_mean = (sum(share * fmean(side[name]) for name, share in shares.items()) for side in (old, new))
    change = new_mean - old_mean
    found = found.model_copy(update={"baseline": old_mean, "challenger": new_mean, "difference": change})
    if calls < max(FEWEST_CALLS, len(shares) + 1):
        return found
    parts = [_variance_of_mean(side, shares, measure.least_spread) for side in (old, new)]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / its_freedom for part, its_freedom in parts)
    critical = float(stdtrit(freedom, 1 - alpha / 2))
    reach = critical * math.sqrt(variance)
    verdict, more = Conclusion.TOO_FEW, None
    if abs(change) > reach:
        verdict = Conclusion.BETTER if (change > 0) == measure.higher_is_better else Conclusion.WORSE
    elif change:
        needed = calls * variance * float((ndtri(1 - alpha / 2) + ndtri(POWER)) / change) ** 2
        more = max(1, math.ceil(needed) + 2 - calls) if needed < MOST_CALLS_WORTH_NAMING else None
    return found.model_copy(
        update={"low": change - reach, "high": change + reach, "verdict": verdict, "more_calls_a_side": more}
    )


def _variance_of_mean(
    side: Mapping[str, list[float]], shares: Mapping[str, float], least_spread: float
) -> tuple[float, int]:
    """Also gives the degrees of freedom behind it."""
    means = {name: fmean(side[name]) for name in shares}
    freedom = sum(len(side[name]) - 1 for name in shares)
    variance = sum((value - means[name]) ** 2 for name in shares for value in side[name]) / freedom
    return max(variance, least_spread**2) * sum(share**2 / len(side[name]) for name, share in shares.items()), freedom
