"""Axes for every chart, and the points of `voicelab/plot.html`, in percentages: a chart then fits any width."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise

MOST_STEPS = 4
CLOCK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600)
MARK_LINE_PX = 13
MARK_CHARS = 14
# Labels are kept apart in the plot's box as a phone draws it, and so at any greater width.
NARROWEST_PX, HEIGHT_PX = 260, 192
CHAR_PX = 7
POINT_LABEL_PX = 22


@dataclass(frozen=True)
class PlotAxis:
    low: float
    high: float
    ticks: dict[float, str] = field(default_factory=dict)
    title: str = ""

    def percent(self, value: float) -> float:
        return self.percent_long(value - self.low)

    def percent_long(self, length: float) -> float:
        return round(100 * length / (self.high - self.low or math.inf), 3)


def round_axis(most: float, title: str = "", *, unit: str = "", least: float = 0, whole: bool = False) -> PlotAxis:
    """An axis that takes in both values and has its ticks at round numbers. `least` must be below `most`, or 0."""
    rough = (max(most, 1) - least) / MOST_STEPS
    magnitude = 10.0 ** math.floor(math.log10(max(rough, 1) if whole else rough))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= rough)
    values = [step * number for number in range(math.floor(least / step), math.ceil(max(most, 1) / step) + 1)]
    return PlotAxis(values[0], values[-1], {value: f"{value:,g}{unit}" for value in values}, title)


def clock_axis(duration_s: float, most_steps: float) -> PlotAxis:
    """The length of a recording, with its ticks at round minutes and seconds."""
    step_s = next((step for step in CLOCK_STEPS_S if step >= duration_s / most_steps), CLOCK_STEPS_S[-1])
    ticks_s = range(0, math.ceil(duration_s - step_s / 2), step_s)
    return PlotAxis(0, duration_s, {at_s: f"{at_s // 60}:{at_s % 60:02}" for at_s in ticks_s})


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
    # How far its label is moved down, or up if negative, to clear the others.
    label_shift_px: int = 0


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
    def placed_marks(self) -> list[tuple[float, int, str, str]]:
        """Each one's place, how far its label is lowered, its title, and its label: none if both rows are taken."""
        placed, row_ends_px = [], [-math.inf, -math.inf]
        for left, title in sorted((min(max(self.x.percent(at), 0), 100), title) for at, title in self.marks):
            label = title if len(title) <= MARK_CHARS else f"{title[: MARK_CHARS - 1]}…"
            width_px = CHAR_PX * (len(label) + 1)
            start_px = NARROWEST_PX * left / 100 - width_px * (1 if left > 85 else 0.5)
            row = next((row for row, end_px in enumerate(row_ends_px) if end_px <= start_px), None)
            if row is not None:
                row_ends_px[row] = start_px + width_px
            placed.append((left, MARK_LINE_PX * (row or 0), title, "" if row is None else label))
        return placed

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
        placed = [_with_labels_apart(map(self._place, points)) for points in self.series.values()]
        return [(points, list(pairwise(points)) if self.is_joined else []) for points in placed]

    def _place(self, point: PlotPoint) -> PlacedPoint:
        whisker = None if point.whisker_to_x is None else self.x.percent(point.whisker_to_x)
        return PlacedPoint(point, self.x.percent(point.x), self._top(point.y), whisker)

    def _top(self, value: float) -> float:
        return round(100 - self.y.percent(value), 3)


def _with_labels_apart(points: Iterable[PlacedPoint]) -> list[PlacedPoint]:
    """A label that would cover an earlier one moves towards the middle of the plot until it is clear."""

    def covers(one: PlacedPoint, other: PlacedPoint) -> bool:
        # Words may stand to either side of their point; a number stands on it.
        reach_px = max(POINT_LABEL_PX, CHAR_PX * len(one.point.label + other.point.label))
        down_px = HEIGHT_PX * (one.top - other.top) / 100 + one.label_shift_px - other.label_shift_px
        is_near = NARROWEST_PX * abs(one.left - other.left) / 100 < reach_px and abs(down_px) < POINT_LABEL_PX
        return is_near and bool(one.point.label and other.point.label)

    placed: list[PlacedPoint] = []
    labelled: list[PlacedPoint] = []
    for point in points:
        shifts_px = count(0, POINT_LABEL_PX if point.top < 50 else -POINT_LABEL_PX)
        # Words stand one step above their point, so one step down would cover it.
        on_the_point_px = None if "numbered" in point.point.style else POINT_LABEL_PX
        tries = (replace(point, label_shift_px=shift_px) for shift_px in shifts_px if shift_px != on_the_point_px)
        placed.append(next(each for each in tries if not any(covers(each, other) for other in labelled)))
        labelled += placed[-1:] if point.point.label else []
    return placed
