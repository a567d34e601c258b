"""A line chart in percentages of its box, so that it needs no script and fits any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from django.utils.formats import date_format
from django.utils.timezone import localtime

from reviews.overview.trends import TrendPoint

MARGIN_PERCENT = 3
TICKS = 4


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class Series:
    name: str
    dots: list[Dot]

    @property
    def segments(self) -> list[tuple[Dot, Dot]]:
        return list(pairwise(self.dots))


@dataclass(frozen=True)
class Chart:
    series: list[Series]
    # Each tick's height from the top, and its label.
    ticks: list[tuple[float, str]]
    target_y: float | None
    first: str
    last: str


def line_chart(
    points: Sequence[TrendPoint], names: dict[str, str], unit: str, target: float | None = None
) -> Chart | None:
    """`names` maps each of the points' fields to its series' name. None if none of them was ever measured."""
    values = {field: [getattr(point, field) for point in points] for field in names}
    measured = [value for column in values.values() for value in column if value is not None]
    if not measured:
        return None
    step = _round_step(max(*measured, target or 0, 1) / TICKS)
    moments = [date_format(localtime(point.at), "j M, H:i") for point in points]

    def y(value: float) -> float:
        return round(100 - 100 * value / (step * TICKS), 2)

    def dot(index: int, value: float) -> Dot:
        along = index / (len(points) - 1) if len(points) > 1 else 0.5
        x = round(MARGIN_PERCENT + along * (100 - 2 * MARGIN_PERCENT), 2)
        return Dot(x, y(value), f"{value:.3g}{unit}, {moments[index]}")

    series = [
        Series(name, [dot(index, value) for index, value in enumerate(values[field]) if value is not None])
        for field, name in names.items()
    ]
    ticks = [(y(step * n), f"{step * n:g}{unit}") for n in range(TICKS + 1)]
    return Chart(series, ticks, None if target is None else y(target), moments[0], moments[-1])


def _round_step(at_least: float) -> float:
    magnitude = 10.0 ** math.floor(math.log10(at_least))
    return next(magnitude * factor for factor in (1, 2, 2.5, 5, 10) if magnitude * factor >= at_least)
