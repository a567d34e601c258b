"""What the review page's two charts show. `voicelab.web.plots` gives the places, here written as CSS wants them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from calls.record.events import WaitStage
from reviews.analysis.stages import UNEXPLAINED, WORDING
from reviews.display.figures import caveats_of, clock, seconds
from reviews.report import ReplyRow, Report, Summary
from reviews.timeline import OverlapKind
from voicelab.web.plots import PlotAxis, clock_axis

# The width that peaks and ticks are worked out for. The page opens on the whole call, and can be zoomed to twice this.
PIXELS_A_SECOND = 8
WIDEST_PIXELS = 8000
TICK_PIXELS = 70
USUAL_PIXELS = 900
# Quiet tracks are drawn larger, but silence must not be blown up into a signal.
QUIETEST_PEAK = 0.03


@dataclass(frozen=True)
class ChartMark:
    """Something drawn at a place along a chart."""

    left: str = "0%"
    width: str = "0%"
    style: str = ""
    label: str = ""
    title: str = ""
    at_s: float = 0.0


@dataclass(frozen=True)
class Waveform:
    widest_px: int
    # The name, SVG path and number of peaks of each track.
    tracks: list[tuple[str, str, int]]
    waits: list[ChartMark]
    overlaps: list[ChartMark]
    pins: list[ChartMark]
    ticks: list[ChartMark]


@dataclass(frozen=True)
class Bar:
    at_s: float
    moment: str
    wait: str
    tone: str
    notes: list[str]
    segments: list[ChartMark]


@dataclass(frozen=True)
class WaitChart:
    bars: list[Bar]
    target_left: str
    legend: list[ChartMark]


def peak_count(duration_s: float) -> int:
    return max(USUAL_PIXELS, _width_px(duration_s) // 2)


def wait_tone(wait_s: float | None, summary: Summary) -> str:
    if wait_s is None:
        return ""
    return "bad" if wait_s > summary.slow_wait_s else "warn" if wait_s > summary.target_wait_s else "good"


def waveform(report: Report, peaks: Sequence[Sequence[float]]) -> Waveform:
    width_px = max(_width_px(report.duration_s), USUAL_PIXELS)
    axis = clock_axis(report.duration_s, width_px / TICK_PIXELS)

    def mark(start_s: float, end_s: float, style: str = "", label: str = "", title: str = "") -> ChartMark:
        return ChartMark(f"{axis.percent(start_s)}%", _width(axis, end_s - start_s), style, label, title, start_s)

    names = ("caller", "voice") if len(peaks) == 2 else ("both",)
    return Waveform(
        widest_px=2 * width_px,
        tracks=[(name, _outline(track), len(track)) for name, track in zip(names, peaks, strict=True)],
        waits=[
            mark(
                reply.caller_end_s,
                reply.reply_start_s,
                wait_tone(reply.trusted_wait_s, report.summary),
                f"{reply.wait_s:.1f}",
                f"Wait of {seconds(reply.wait_s)}",
            )
            for reply in _last_reply_to_each_turn(report)
            if reply.caller_end_s is not None and reply.wait_s is not None
        ],
        overlaps=[
            mark(overlap.at_s, end_s, title=f"{overlap.kind.capitalize()} at {clock(overlap.at_s)}")
            for overlap in (*report.interruptions, *report.backchannels)
            for end_s in [
                overlap.at_s + overlap.talk_over_s if overlap.kind == OverlapKind.INTERRUPTION else overlap.end_s
            ]
        ],
        pins=[
            mark(finding.at_s, finding.at_s, "bad" if finding.lowers_score else "info", title=finding.code.label)
            for finding in report.findings
            if finding.at_s is not None
        ],
        ticks=[mark(at_s, at_s, label=label) for at_s, label in axis.ticks.items()],
    )


def wait_chart(report: Report) -> WaitChart:
    longest_s = max((_drawn_s(reply) for reply in report.replies), default=0.0)
    axis = PlotAxis(0, max(longest_s, report.summary.target_wait_s) * 1.04)
    bars = [
        Bar(
            at_s=reply.reply_start_s if reply.caller_end_s is None else reply.caller_end_s,
            moment=clock(reply.reply_start_s if reply.caller_end_s is None else reply.caller_end_s),
            wait=seconds(reply.wait_s),
            tone=wait_tone(reply.trusted_wait_s, report.summary),
            notes=[*reply.marks, *caveats_of(reply)],
            segments=list(_segments(reply, axis)),
        )
        for reply in report.replies
    ]
    used = {segment.style: segment.label for bar in bars for segment in bar.segments}
    legend = [ChartMark(style=style, label=used[style]) for style in (*WORDING, "whole") if style in used]
    return WaitChart(bars, f"{axis.percent(report.summary.target_wait_s)}%", legend)


def _last_reply_to_each_turn(report: Report) -> Iterable[ReplyRow]:
    """A filler's wait lies inside its answer's, and would be drawn over it."""
    return {reply.caller_end_s: reply for reply in report.replies}.values()


def _width_px(duration_s: float) -> int:
    return min(WIDEST_PIXELS, round(duration_s * PIXELS_A_SECOND))


def _width(axis: PlotAxis, length_s: float) -> str:
    return f"{axis.percent_long(length_s)}%"


def _outline(peaks: Sequence[float]) -> str:
    """A shape mirrored about y = 0, from -100 to 100."""
    loudest = max(QUIETEST_PEAK, *peaks)
    heights = [max(1, round(96 * (peak / loudest) ** 0.75)) for peak in peaks]
    upper = " ".join(f"{x} {-height}" for x, height in enumerate(heights))
    lower = " ".join(f"{x} {heights[x]}" for x in reversed(range(len(heights))))
    return f"M{upper} {lower}Z"


def _drawn_s(reply: ReplyRow) -> float:
    if reply.wait_s is not None:
        return reply.wait_s
    return 0.0 if reply.withheld else reply.reported_wait_s or sum(reply.stages_ms.values()) / 1000


def _segments(reply: ReplyRow, axis: PlotAxis) -> Iterator[ChartMark]:
    """Stages that claim more than the wait are squeezed into it: a bar is never longer than what was measured."""
    drawn_ms, staged_ms = 1000 * _drawn_s(reply), sum(reply.stages_ms.values())
    squeeze = min(1.0, drawn_ms / staged_ms) if staged_ms else 0.0
    for stage in WaitStage:
        if (ms := reply.stages_ms.get(stage, 0)) * squeeze >= 1:
            yield ChartMark(
                width=_width(axis, ms * squeeze / 1000),
                style=stage,
                label=WORDING[stage].label,
                title=f"{ms:,.0f} ms",
            )
    if (rest_ms := drawn_ms - staged_ms) >= 1:
        style, label = (UNEXPLAINED, WORDING[UNEXPLAINED].label) if staged_ms else ("whole", "Wait, stages unknown")
        yield ChartMark(width=_width(axis, rest_ms / 1000), style=style, label=label, title=f"{rest_ms:,.0f} ms")
