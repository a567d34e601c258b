"""A review's headline figures."""

from reviews.report import Report

SUMMARY_FIGURES = (
    "turns",
    "median_wait_s",
    "p95_wait_s",
    "slow_replies",
    "ignored_interruptions",
    "false_stops",
    "cut_ins",
    "unheard_callers",
    "model_limited",
)
# The columns of a stored review and of every CSV export.
FIGURES = ("score", "raw_score", "duration_s", *SUMMARY_FIGURES, "interruptions", "backchannels", "scored_findings")
# The counts that only a recording with a track for each side can give.
OVERLAP_COUNTS = ("ignored_interruptions", "false_stops", "cut_ins", "interruptions", "backchannels")
TIMED_COUNTS = ("slow_replies", "unheard_callers", *OVERLAP_COUNTS)


def figures_of(report: Report) -> dict[str, float | None]:
    """What was not measured is None, never 0."""
    figures: dict[str, float | None] = {
        "score": report.score,
        "raw_score": report.raw_score,
        "duration_s": report.duration_s,
        **{name: getattr(report.summary, name) for name in SUMMARY_FIGURES},
        "interruptions": len(report.interruptions),
        "backchannels": len(report.backchannels),
        "scored_findings": sum(finding.lowers_score for finding in report.findings),
    }
    if report.score is None:
        # It counts no faults of timing only because none could be heard.
        figures |= {name: figures[name] or None for name in TIMED_COUNTS}
    return figures if report.overlap_measured else figures | dict.fromkeys(OVERLAP_COUNTS)
