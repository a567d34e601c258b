"""Scores and usage, summed by the database."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet, Sum

from calls.vendors.pricing import PriceList, Used
from reviews.display.figures import score_tone
from reviews.models import Review
from voicelab.directory.models import Line
from voicelab.profiles.layers import Purpose

MOST_ROWS = 8
COUNTED = ("interruptions", "ignored_interruptions", "backchannels", "false_stops", "cut_ins")


@dataclass(frozen=True)
class ScoreRow:
    name: str
    calls: int
    scored: int
    # The mean over the calls that have a score.
    score: int | None

    @property
    def tone(self) -> str:
        return score_tone(self.score)

    @property
    def calls_in_mean(self) -> str:
        return f"{self.calls:,}" if self.scored == self.calls else f"{self.scored:,} of {self.calls:,}"


@dataclass(frozen=True)
class ScoreTotals:
    overall: ScoreRow
    # Over the calls in which overlap was measured, whose number is `calls`.
    counts: dict[str, int]
    tables: dict[str, list[ScoreRow]]


def scores_of(reviews: QuerySet[Review]) -> ScoreTotals:
    sums = {"calls": Count("pk"), "scored": Count("score"), "points": Sum("score", default=0)}
    sums |= {f"all_{name}": Sum(name, default=0) for name in COUNTED}
    has_overlap = Q(*(Q(**{f"{name}__isnull": False}) for name in COUNTED), _connector=Q.OR)
    sums |= {"all_calls": Count("pk", filter=has_overlap), "all_turns": Sum("turns", filter=has_overlap, default=0)}
    whole: Counter[str] = Counter()
    by: dict[str, defaultdict[object, Counter[str]]] = {
        column: defaultdict(Counter) for column in ("purpose", "line", "profile_revision")
    }
    for row in reviews.order_by().values(*by).annotate(**sums):
        figures = {name: row[name] for name in sums}
        whole.update(figures)
        for column, groups in by.items():
            groups[row[column]].update(figures)

    def busiest(column: str) -> list[tuple[object, Counter[str]]]:
        return sorted(by[column].items(), key=lambda item: -item[1]["calls"])[:MOST_ROWS]

    lines = Line.objects.in_bulk([line_id for line_id, _ in busiest("line") if line_id])
    # Revisions read "r12", so the longer name is the later one.
    revisions = sorted(by["profile_revision"].items(), key=lambda item: (len(str(item[0])), str(item[0])), reverse=True)
    tables = {
        "Purpose": [
            _row(Purpose(str(key)).label if key in Purpose else "None", sums) for key, sums in busiest("purpose")
        ],
        "Line": [_row(str(lines.get(key, "None")), sums) for key, sums in busiest("line")],
        "Profile revision": [_row(str(key or "Unknown"), sums) for key, sums in revisions[:MOST_ROWS]],
    }
    return ScoreTotals(
        _row("All calls", whole), {name: whole[f"all_{name}"] for name in (*COUNTED, "calls", "turns")}, tables
    )


def _row(name: str, sums: Counter[str]) -> ScoreRow:
    scored = sums["scored"]
    return ScoreRow(name, sums["calls"], scored, round(sums["points"] / scored) if scored else None)


@dataclass
class UsageRow:
    name: str
    calls: int = 0
    minutes: float = 0
    text_tokens: int = 0
    audio_tokens: int = 0
    dollars: float = 0
    is_assumed: bool = False


def usage_of(usage: Iterable[Used], prices: PriceList) -> list[UsageRow]:
    """Test calls are metered like any other."""
    total, live, tests = UsageRow("Total"), UsageRow("Live calls"), UsageRow("Test calls")
    for used in usage:
        tariff, tokens = prices.tariff(used.engine, used.source, used.on_paid_servers), used.tokens
        for row in (total, tests if used.is_test else live):
            row.calls += used.calls
            row.minutes += used.duration_s / 60
            row.text_tokens += tokens["input_text_tokens"] + tokens["output_text_tokens"]
            row.audio_tokens += tokens["input_audio_tokens"] + tokens["output_audio_tokens"]
            row.dollars += tariff.cost(used.duration_s, tokens)
            row.is_assumed |= tariff.is_assumed
    return [live, tests, total]
