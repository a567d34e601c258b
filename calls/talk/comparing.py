"""Compares files of traces by their medians and outliers, with warm and cold turns apart."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from calls.talk.traces import STAGES, Trace, Warmth
from voicelab.frozen import Frozen

# Fewer turns than this say too little about what is usual.
FEWEST_FOR_OUTLIERS = 4
# Iglewicz and Hoaglin's 3.5 standard deviations, as a multiple of the median absolute deviation.
OUTLIER_DEVIATIONS = 3.5 / 0.6745
# Among nearly equal turns the deviation is nearly zero, and any jitter would count.
OUTLIER_LEAST_SHARE = 0.25
WHOLE_WAIT = "Last speech to reply"
GROUP_TITLES = {
    Warmth.WARM: "Warm turns: most of the prompt was cached",
    Warmth.COLD: "Cold turns: most of the prompt was read afresh",
    Warmth.UNKNOWN: "Turns whose model did not report its cache",
}


class Outlier(Frozen):
    trace_id: str
    total_ms: float
    # The stage that ran furthest over its own median, and by how much.
    stage: str
    excess_ms: float


class Turns(Frozen):
    """The timed turns of one warmth in one file. Each median stands alone, so the stages need not add up."""

    count: int
    median_ms: dict[str, float]
    # None if there were too few turns to say.
    outliers: list[Outlier] | None


class TraceFile(Frozen):
    file: str
    groups: dict[Warmth, Turns]
    # Turns in which no reply was played, by status. They count in no median.
    untimed: dict[str, int]


class Cell(Frozen):
    ms: float | None
    # Against the first file that has such turns.
    change_ms: float | None
    share_of_longest: float


class Table(Frozen):
    title: str
    columns: list[tuple[str, Turns | None]]
    rows: dict[str, list[Cell]]


def summarise_file(name: str, traces: Sequence[Trace]) -> TraceFile:
    timed: dict[Warmth, list[tuple[Trace, list[float]]]] = {warmth: [] for warmth in Warmth}
    untimed: Counter[str] = Counter()
    for trace in traces:
        if (stages_ms := trace.stages_ms()) is None:
            untimed[trace.status] += 1
        else:
            timed[trace.warmth].append((trace, stages_ms))
    groups = {warmth: _summarise(turns) for warmth, turns in timed.items() if turns}
    return TraceFile(file=name, groups=groups, untimed=dict(untimed))


def _summarise(turns: Sequence[tuple[Trace, list[float]]]) -> Turns:
    totals_ms = [sum(stages_ms) for _, stages_ms in turns]
    usual_ms = median(totals_ms)
    medians_ms = {stage.label: median(ms[index] for _, ms in turns) for index, stage in enumerate(STAGES)}
    deviation_ms = median(abs(total_ms - usual_ms) for total_ms in totals_ms)
    fence_ms = usual_ms + max(OUTLIER_DEVIATIONS * deviation_ms, OUTLIER_LEAST_SHARE * usual_ms)
    outliers = [_outlier(trace, stages_ms, medians_ms) for trace, stages_ms in turns if sum(stages_ms) > fence_ms]
    return Turns(
        count=len(turns),
        median_ms={label: round(ms, 1) for label, ms in {WHOLE_WAIT: usual_ms, **medians_ms}.items()},
        outliers=outliers if len(turns) >= FEWEST_FOR_OUTLIERS else None,
    )


def _outlier(trace: Trace, stages_ms: list[float], medians_ms: dict[str, float]) -> Outlier:
    excess_ms, stage = max((ms - medians_ms[label], label) for ms, label in zip(stages_ms, medians_ms, strict=True))
    return Outlier(
        trace_id=str(trace.id), total_ms=round(sum(stages_ms), 1), stage=stage, excess_ms=round(excess_ms, 1)
    )


def side_by_side(files: Sequence[TraceFile]) -> list[Table]:
    """One table for each warmth that any file has, with a column for each file."""
    tables = []
    for warmth, title in GROUP_TITLES.items():
        columns = [(file.file, file.groups.get(warmth)) for file in files]
        if present := [turns for _, turns in columns if turns]:
            rows = {label: [_cell(label, turns, present) for _, turns in columns] for label in present[0].median_ms}
            tables.append(Table(title=title, columns=columns, rows=rows))
    return tables


def _cell(label: str, turns: Turns | None, present: Sequence[Turns]) -> Cell:
    if turns is None:
        return Cell(ms=None, change_ms=None, share_of_longest=0)
    ms, longest_ms = turns.median_ms[label], max(each.median_ms[WHOLE_WAIT] for each in present)
    change_ms = None if turns is present[0] else ms - present[0].median_ms[label]
    return Cell(ms=ms, change_ms=change_ms, share_of_longest=ms / (longest_ms or 1))
