"""Lays out points for `voicelab/plot.html` in percentages of its box, so a plot needs no script and fits any width."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

MOST_STEPS = 4
MARK_LINE_PX = 13


@dataclass(frozen=True)
class PlotAxis:
    low: float
    high: float
    ticks: dict[float, str]
    title: str = ""

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def round_axis(most: float, title: str = "", *, unit: str = "", least: float = 0, whole: bool = False) -> PlotAxis:
    """An axis that takes in both values and has its ticks at round numbers. `least` must be below `most`, or 0."""
    rough = (max(most, 1) - least) / MOST_STEPS
    magnitude = 10.0 ** math.floor(math.log10(max(rough, 1) if whole else rough))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= rough)
    values = [step * count for count in range(math.floor(least / step), math.ceil(max(most, 1) / step) + 1)]
    return PlotAxis(values[0], values[-1], {value: f"{value:,g}{unit}" for value in values}, title)


@dataclass(frozen=True)
class PlotPoint:
    x: float
    y: float
    # Shown on hovering.
    title: str
    # Written above the point, or on it if its style is "numbered".
    label: str = ""
    style: str = ""
    whisker_to_x: float | None = None


@dataclass(frozen=True)
class PlacedPoint:
    point: PlotPoint
    left: float
    top: float
    whisker_left: float | None


@dataclass(frozen=True)
class Plot:
    x: PlotAxis
    y: PlotAxis
    series: Mapping[str, Sequence[PlotPoint]]
    is_joined: bool = True
    target: float | None = None
    # Upright lines, each with its place across and its label.
    marks: Sequence[tuple[float, str]] = ()

    @property
    def placed_marks(self) -> list[tuple[float, int, str]]:
        """With how far each label is lowered, so that neighbours do not cover each other."""
        across = sorted((min(max(self.x.percent(at), 0), 100), label) for at, label in self.marks)
        return [(left, MARK_LINE_PX * (index % 2), label) for index, (left, label) in enumerate(across)]

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        return [(self.x.percent(value), label) for value, label in self.x.ticks.items()]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        return [(self._top(value), label) for value, label in self.y.ticks.items()]

    @property
    def target_top(self) -> float | None:
        return None if self.target is None else self._top(self.target)

    @property
    def layers(self) -> list[tuple[list[PlacedPoint], list[tuple[PlacedPoint, PlacedPoint]]]]:
        """Each series' points, and the lines between them."""
        placed = [list(map(self._place, points)) for points in self.series.values()]
        return [(points, list(pairwise(points)) if self.is_joined else []) for points in placed]

    def _place(self, point: PlotPoint) -> PlacedPoint:
        whisker = None if point.whisker_to_x is None else self.x.percent(point.whisker_to_x)
        return PlacedPoint(point, self.x.percent(point.x), self._top(point.y), whisker)

    def _top(self, value: float) -> float:
        return round(100 - self.y.percent(value), 2)
