"""Waits and overlaps over time, as points for the charts of the home page and of an agent's."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils.formats import date_format
from django.utils.timezone import localtime

from reviews.analysis.assess import p95
from reviews.analysis.figures import OVERLAP_COUNTS
from reviews.models import Review
from reviews.report import Verdict
from voicelab.web.plots import Plot, PlotAxis, PlotPoint, round_axis

MOST_POINTS = 30
# Percentiles need every wait in memory, so past this many calls an even sample stands for them.
MOST_CALLS_READ = 3000
COLUMNS = ("pk", "called_at", "waits_s", "turns", "score", "verdict", *OVERLAP_COUNTS)
WAIT_SERIES = {"median_wait_s": "Median", "p95_wait_s": "19 in 20 are shorter"}
OVERLAP_SERIES = {
    "ignored_percent": "Interruptions ignored",
    "false_stop_percent": "False stops",
    "cut_in_percent": "Cut-ins",
}


@dataclass(frozen=True)
class TrendPoint:
    """A run of consecutive calls. What none of them measured is None."""

    # Of the last of them.
    at: datetime
    review_id: int
    score: float | None
    pass_percent: float | None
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
    calls: int


def trend_of(reviews: QuerySet[Review], most_calls: int | None = None) -> Trend:
    """`reviews` must be one `Answerer`'s."""
    keys = list(reviews.order_by("-called_at", "-pk").values_list("pk", flat=True))
    one_call_in = max(1, math.ceil(len(keys) / (most_calls or MOST_CALLS_READ)))
    # By place and not by id: where two agents take turns, one of them may have only odd ids.
    sample = Review.objects.filter(pk__in=keys[::one_call_in])
    rows: list[Any] = list(sample.order_by("called_at", "pk").values_list(*COLUMNS, named=True))
    size = max(1, math.ceil(len(rows) / MOST_POINTS))
    points = [_point(rows[at : at + size]) for at in range(0, len(rows), size)]
    return Trend(_point(rows) if rows else None, points, one_call_in, len(keys))


def _point(rows: Sequence[Any]) -> TrendPoint:
    waits_s = [wait_s for row in rows for wait_s in row.waits_s]
    scores = [row.score for row in rows if row.score is not None]
    passes = [row.verdict == Verdict.PASS for row in rows if row.verdict != Verdict.UNCHECKED]

    def percent(part: str, whole: str) -> float | None:
        measured = [row for row in rows if getattr(row, part) is not None]
        total = sum(getattr(row, whole) or 0 for row in measured)
        return 100 * sum(getattr(row, part) for row in measured) / total if total else None

    return TrendPoint(
        at=rows[-1].called_at,
        review_id=rows[-1].pk,
        score=statistics.fmean(scores) if scores else None,
        pass_percent=100 * statistics.fmean(passes) if passes else None,
        median_wait_s=statistics.median(waits_s) if waits_s else None,
        p95_wait_s=p95(waits_s) if waits_s else None,
        ignored_percent=percent("ignored_interruptions", "interruptions"),
        false_stop_percent=percent("false_stops", "backchannels"),
        cut_in_percent=percent("cut_ins", "turns"),
    )


def trend_plot(
    points: list[TrendPoint],
    names: dict[str, str],
    unit: str,
    target: float | None = None,
    marks: Sequence[tuple[float, str]] = (),
) -> Plot | None:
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
    return Plot(across, round_axis(max(*measured, target or 0), unit=unit), series, target=target, marks=marks)
