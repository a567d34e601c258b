"""Waits and overlaps over time, as points for the home page's charts."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Mod
from django.utils.formats import date_format
from django.utils.timezone import localtime

from reviews.analysis.assess import p95
from reviews.display.figures import OVERLAP_COUNTS
from reviews.models import Review
from voicelab.web.plots import Plot, PlotAxis, PlotPoint, round_axis

MOST_POINTS = 30
# Percentiles need every wait in memory, so past this many calls an even sample stands for them.
MOST_CALLS_READ = 3000
COLUMNS = ("called_at", "waits_s", "turns", *OVERLAP_COUNTS)


@dataclass(frozen=True)
class TrendPoint:
    """A run of consecutive calls. What none of them measured is None."""

    at: datetime
    median_wait_s: float | None
    p95_wait_s: float | None
    ignored_percent: float | None
    false_stop_percent: float | None
    cut_in_percent: float | None


@dataclass(frozen=True)
class Trend:
    whole: TrendPoint | None
    points: list[TrendPoint]
    # 1 if every call was read.
    one_call_in: int


def trend_of(reviews: QuerySet[Review], count: int) -> Trend:
    one_call_in = max(1, math.ceil(count / MOST_CALLS_READ))
    sample = reviews.alias(place=Mod("pk", one_call_in)).filter(place=0) if one_call_in > 1 else reviews
    rows: list[Any] = list(sample.order_by("called_at", "pk").values_list(*COLUMNS, named=True))
    size = max(1, math.ceil(len(rows) / MOST_POINTS))
    points = [_point(rows[at : at + size]) for at in range(0, len(rows), size)]
    return Trend(_point(rows) if rows else None, points, one_call_in)


def _point(rows: Sequence[Any]) -> TrendPoint:
    waits_s = [wait_s for row in rows for wait_s in row.waits_s]

    def percent(part: str, whole: str) -> float | None:
        measured = [row for row in rows if getattr(row, part) is not None]
        total = sum(getattr(row, whole) or 0 for row in measured)
        return 100 * sum(getattr(row, part) for row in measured) / total if total else None

    return TrendPoint(
        at=rows[-1].called_at,
        median_wait_s=statistics.median(waits_s) if waits_s else None,
        p95_wait_s=p95(waits_s) if waits_s else None,
        ignored_percent=percent("ignored_interruptions", "interruptions"),
        false_stop_percent=percent("false_stops", "backchannels"),
        cut_in_percent=percent("cut_ins", "turns"),
    )


def trend_plot(points: list[TrendPoint], names: dict[str, str], unit: str, target: float | None = None) -> Plot | None:
    """`names` maps each of the points' fields to its series' name. None if none of them was ever measured."""
    moments = [date_format(localtime(point.at), "j M, H:i") for point in points]
    series = {
        name: [
            PlotPoint(index, value, f"{name}: {value:.3g}{unit}, {moments[index]}")
            for index, point in enumerate(points)
            if (value := getattr(point, field)) is not None
        ]
        for field, name in names.items()
    }
    if not (measured := [point.y for line in series.values() for point in line]):
        return None
    last = len(points) - 1
    margin = last * 0.03 or 1
    across = PlotAxis(-margin, last + margin, {0: moments[0], last: moments[last]})
    return Plot(across, round_axis(max(*measured, target or 0), unit=unit), series, target=target)
