"""Did it help? The call is the unit, because the replies of one call share its luck."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

from reviews.analysis.figures import figures_of
from reviews.report import Report, Verdict
from voicelab.frozen import Frozen
from voicelab.workspaces.targets import Targets

FALSE_ALARM_RATE = 0.05
POWER = 0.8
FEWEST_CALLS = 3
MOST_CALLS_WORTH_NAMING = 200
# Waits differ by this many seconds between two calls with the same settings.
LEAST_MOVE = 0.1
# What a change is finally judged by, each with the least fall that is one.
OUTCOMES = {"score": 1.0, "pass_rate": 0.01}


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
    Measure("pass_rate", "Pass rate", True, 0.35),
)


@dataclass(frozen=True)
class Observation:
    """One call. Calls are compared only with others of their own scenario."""

    scenario: str
    figures: Mapping[str, float | None]
    verdict: str = Verdict.UNCHECKED

    def value(self, key: str) -> float | None:
        passes: dict[str, float] = {Verdict.PASS: 1.0, Verdict.FAIL: 0.0}
        return passes.get(self.verdict) if key == "pass_rate" else self.figures[key]


class Conclusion(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    TRADE_OFF = "trade_off"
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
    verdict: Conclusion
    calls: tuple[int, int]
    # Of each interval. It is over 95% so that all of them together keep to the false alarm rate.
    confidence: float
    differences: tuple[MeasureDifference, ...]
    # Roughly, for the clearest difference seen. None with a verdict, or where no difference is in sight.
    more_calls_a_side: int | None
    # The target for the median wait, if the baseline met it and the challenger does not.
    missed_target_s: float | None = None

    @property
    def moves(self) -> str:
        """Every clear gain and loss."""
        moves = [
            _move(way is Conclusion.BETTER, d.label, d.baseline, d.challenger)
            for way in (Conclusion.BETTER, Conclusion.WORSE)
            for d in self.differences
            if d.verdict is way
        ]
        missed = [f"the target of {self.missed_target_s:g} s is newly missed"] if self.missed_target_s else []
        return "; ".join([*moves, *missed])

    @property
    def in_words(self) -> str:
        if self.verdict is Conclusion.TRADE_OFF:
            has_gain = any(d.verdict is Conclusion.BETTER for d in self.differences)
            return f"Trade-off: {self.moves}.{'' if has_gain else ' No gain is clear, but the score and targets held.'}"
        if self.verdict is not Conclusion.TOO_FEW:
            return f"{self.verdict.capitalize()}: {self.moves}."
        if self.more_calls_a_side is None and all(d.difference is None for d in self.differences):
            return "Too few to tell: nothing was measured on both sides."
        if self.more_calls_a_side is None:
            return f"Too few to tell: a difference this small would take over {MOST_CALLS_WORTH_NAMING} calls a side."
        return f"Too few to tell: each side needs about {self.more_calls_a_side} more."


def compare(
    baseline: Sequence[Observation],
    challenger: Sequence[Observation],
    *,
    among: int = 1,
    measures: Sequence[Measure] = MEASURES,
    targets: Targets | None = None,
) -> ArmComparison:
    """`among` is how many such comparisons share the one false alarm rate."""
    if all(call.verdict == Verdict.UNCHECKED for call in (*baseline, *challenger)):
        measures = [measure for measure in measures if measure.key != "pass_rate"]
    alpha = FALSE_ALARM_RATE / len(measures) / among
    differences = tuple(_difference(measure, baseline, challenger, alpha) for measure in measures)
    missed_s = _newly_missed_s(differences, targets or Targets())
    verdict = _conclusion(differences, missed_s is not None)
    needed = [d.more_calls_a_side for d in differences if d.more_calls_a_side is not None]
    return ArmComparison(
        verdict=verdict,
        missed_target_s=missed_s,
        calls=(len(baseline), len(challenger)),
        confidence=1 - alpha,
        differences=differences,
        more_calls_a_side=min(needed, default=None) if verdict is Conclusion.TOO_FEW else None,
    )


def trade_off_between(before: Report, after: Report) -> str:
    """Empty unless one measure gained and another lost. Two calls allow no interval, so small moves are left out."""
    old, new = (Observation("", figures_of(report), report.verdict) for report in (before, after))
    moves: dict[bool, list[str]] = {True: [], False: []}
    for measure in MEASURES:
        was, now = old.value(measure.key), new.value(measure.key)
        if was is not None and now is not None and abs(now - was) > max(measure.least_spread, LEAST_MOVE):
            is_gain = (now > was) == measure.higher_is_better
            moves[is_gain].append(_move(is_gain, measure.label, was, now))
    return f"Trade-off: {'; '.join([*moves[True], *moves[False]])}." if all(moves.values()) else ""


def _move(is_gain: bool, label: str, was: float | None, now: float | None) -> str:
    name, unit = label.lower().removesuffix(" (s)"), " s" if label.endswith(" (s)") else ""
    return f"{'gained' if is_gain else 'lost'} on {name}, from {was:.3g} to {now:.3g}{unit}"


def _conclusion(differences: Sequence[MeasureDifference], misses_target: bool) -> Conclusion:
    """A loss makes a change worse only if it shows in the score, the pass rate or a target."""
    gained, lost = (
        {d.measure for d in differences if d.verdict is way} for way in (Conclusion.BETTER, Conclusion.WORSE)
    )
    if not lost:
        return Conclusion.BETTER if gained else Conclusion.TOO_FEW
    # The score is noisier than the faults behind it. With a clear loss and no gain, its fall need not be clear too.
    slipped = not gained and any(
        (d.difference or 0) <= -OUTCOMES[d.measure] for d in differences if d.measure in OUTCOMES
    )
    return Conclusion.WORSE if lost & OUTCOMES.keys() or slipped or misses_target else Conclusion.TRADE_OFF


def _newly_missed_s(differences: Sequence[MeasureDifference], targets: Targets) -> float | None:
    waits = (d for d in differences if d.measure == "median_wait_s" and d.verdict is Conclusion.WORSE)
    return next((targets.reply_s for d in waits if (d.baseline or 0) <= targets.reply_s < (d.challenger or 0)), None)


def _by_scenario(calls: Sequence[Observation], key: str) -> dict[str, list[float]]:
    values: dict[str, list[float]] = defaultdict(list)
    for call in calls:
        if (value := call.value(key)) is not None:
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
