"""The what-if page's two trade-off curves, in percentages of their boxes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from reviews.replay.grid import ReplayResult, WhatIf

Axis = tuple[str, Callable[[ReplayResult], float]]


@dataclass(frozen=True)
class Spot:
    """One or more values of a setting that come to the same outcome."""

    x: float
    y: float
    label: str
    is_today: bool
    is_best: bool


@dataclass(frozen=True)
class Plot:
    x_label: str
    y_label: str
    x_most: float
    y_most: float
    spots: list[Spot]

    @property
    def segments(self) -> list[tuple[Spot, Spot]]:
        return list(pairwise(self.spots))


def silence_plot(replayed: WhatIf) -> Plot:
    row = [outcome for outcome in replayed.grid if outcome.interrupt_min_ms == replayed.today.interrupt_min_ms]
    x_label = "Silence window alone (s)" if replayed.today.median_wait_s is None else "Median wait (s)"
    waits: Axis = (x_label, lambda outcome: outcome.wait_s)
    return _plot(replayed, row, "end_silence_ms", waits, ("Cut-ins", lambda outcome: outcome.cut_off))


def threshold_plot(replayed: WhatIf) -> Plot:
    column = [outcome for outcome in replayed.grid if outcome.end_silence_ms == replayed.best.end_silence_ms]
    ignored: Axis = ("Ignored interruptions", lambda outcome: outcome.ignored_interruptions)
    return _plot(replayed, column, "interrupt_min_ms", ignored, ("False stops", lambda outcome: outcome.false_stops))


def _plot(replayed: WhatIf, outcomes: Sequence[ReplayResult], key: str, x: Axis, y: Axis) -> Plot:
    (x_label, x_of), (y_label, y_of) = x, y
    x_most, y_most = (max(1, *map(value_of, outcomes)) for value_of in (x_of, y_of))
    spots = []
    for (across, up), alike in groupby(outcomes, lambda outcome: (x_of(outcome), y_of(outcome))):
        values_ms = [getattr(outcome, key) for outcome in alike]
        span = f"{values_ms[0]}" if len(values_ms) == 1 else f"{values_ms[0]}-{values_ms[-1]}"
        spots.append(
            Spot(
                x=round(100 * across / x_most, 2),
                y=round(100 - 100 * up / y_most, 2),
                label=f"{span} ms",
                is_today=getattr(replayed.today, key) in values_ms,
                is_best=key in replayed.enough_for and getattr(replayed.best, key) in values_ms,
            )
        )
    return Plot(x_label, y_label, x_most, y_most, spots)
