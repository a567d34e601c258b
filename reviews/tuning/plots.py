"""The what-if page's two trade-off curves."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from reviews.replay.grid import ReplayResult, WhatIf
from voicelab.web.plots import Plot, PlotPoint, round_axis


def silence_plot(replayed: WhatIf) -> Plot:
    row = [outcome for outcome in replayed.grid if outcome.interrupt_min_ms == replayed.today.interrupt_min_ms]
    x_title = "Silence window alone (s)" if replayed.today.median_wait_s is None else "Median wait (s)"
    return _plot(replayed, row, "end_silence_ms", {"wait_s": x_title, "cut_off": "Cut-ins"})


def threshold_plot(replayed: WhatIf) -> Plot:
    column = [outcome for outcome in replayed.grid if outcome.end_silence_ms == replayed.best.end_silence_ms]
    axes = {"ignored_interruptions": "Ignored interruptions", "false_stops": "False stops"}
    return _plot(replayed, column, "interrupt_min_ms", axes)


def _plot(replayed: WhatIf, outcomes: Sequence[ReplayResult], key: str, axes: dict[str, str]) -> Plot:
    """`axes` names and titles the figure across, then the one up. Values of `key` that come out alike are one point."""
    points = []
    for (across, up), alike in groupby(outcomes, attrgetter(*axes)):
        values_ms = [getattr(outcome, key) for outcome in alike]
        span = f"{values_ms[0]} ms" if len(values_ms) == 1 else f"{values_ms[0]}-{values_ms[-1]} ms"
        marks = ["today"] if getattr(replayed.today, key) in values_ms else []
        if key in replayed.enough_for and getattr(replayed.best, key) in values_ms:
            marks.append("best")
        points.append(PlotPoint(across, up, span, label=span if marks else "", style=" ".join(marks)))
    x, y = (
        round_axis(max(map(attrgetter(figure), outcomes)), title, whole=figure != "wait_s")
        for figure, title in axes.items()
    )
    return Plot(x, y, {"": points})
