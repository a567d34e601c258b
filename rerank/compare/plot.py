"""Where each reranker stands on a plot of time against chunks kept, in percent of the plot's width and height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rerank.compare.report import Result

MAX_TIME_TICKS = 5


@dataclass(frozen=True)
class Tick:
    label: str
    at: float


@dataclass(frozen=True)
class Point:
    number: int
    result: Result
    x: float
    y: float
    # From the median to p95.
    whisker: float


@dataclass(frozen=True)
class PricePlot:
    points: list[Point]
    time_ticks: list[Tick]
    kept_ticks: list[Tick]


def plot_of(results: Sequence[Result], scaled_to: Sequence[Result]) -> PricePlot | None:
    """Points are numbered by their place in `results`. Plots with the same `scaled_to` share their axes."""
    slowest_ms = max((result.p95_ms or 0 for result in scaled_to), default=0) or 1
    magnitude = 10 ** max(0, math.floor(math.log10(slowest_ms / MAX_TIME_TICKS)))
    step_ms = next(size * magnitude for size in (1, 2, 5, 10) if size * magnitude * MAX_TIME_TICKS >= slowest_ms)
    right_ms = step_ms * math.ceil(slowest_ms / step_ms)
    least_kept = min((result.kept for result in scaled_to if result.kept is not None), default=0)
    bottom = 20 * max(0, math.ceil(least_kept * 5) - 1)
    points = [
        Point(
            number,
            result,
            x=100 * result.median_ms / right_ms,
            y=100 * (100 * result.kept - bottom) / (100 - bottom),
            whisker=100 * (result.p95_ms - result.median_ms) / right_ms,
        )
        for number, result in enumerate(results, 1)
        if result.median_ms is not None and result.p95_ms is not None and result.kept is not None
    ]
    if not points:
        return None
    return PricePlot(
        points,
        time_ticks=[Tick(f"{ms:,}", 100 * ms / right_ms) for ms in range(0, right_ms + 1, step_ms)],
        kept_ticks=[
            Tick(f"{percent}%", 100 * (percent - bottom) / (100 - bottom))
            for percent in range(bottom, 101, (100 - bottom) // 4)
        ],
    )
