"""A review, laid out for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from calls.record.events import ToolCalled
from reviews.analysis.phrases import quoted
from reviews.display.accounts import account_facts, tool_outcome
from reviews.display.figures import (
    HEADLINE_COUNTS,
    NOT_MEASURED,
    before_and_after,
    caveats_of,
    check_tone,
    clock,
    overlap_faults,
    overview_counts,
    score_tone,
    seconds,
    standing,
    tally,
    worst_first,
)
from reviews.report import CheckKind, CheckResult, Finding, Proved, ReplyRow, Report, Verdict
from voicelab.profiles.controls.platforms import platform_name
from voicelab.terminal import printable

COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "": "dim"}
MOST_REPLIES_LISTED = 30
RESULT_CHARS_LISTED = 120


def print_report(report: Report, title: str = "", console: Console | None = None) -> None:
    console = console or Console(highlight=False)
    for part in _parts(report, title):
        console.print(part)


def print_overview(reports: Sequence[tuple[str, Report]], console: Console | None = None) -> None:
    """One row for each call of a batch."""
    rows: Iterator[Sequence[str | Text]] = (
        (
            name,
            _verdict(report.verdict),
            _score(report.score),
            seconds(report.summary.median_wait_s),
            *overview_counts(report),
            str(len(report.findings)),
        )
        for name, report in reports
    )
    headings = ("Call", "Verdict", "Score", "Median wait", *HEADLINE_COUNTS.values(), "Findings")
    (console or Console(highlight=False)).print(_table(headings, rows))


def _parts(report: Report, title: str) -> Iterator[RenderableType]:
    summary = report.summary
    if title:
        yield _text(title, "bold")
    yield Text.assemble("Verdict ", _verdict(report.verdict), f" · {tally(report)}")
    if report.checks:
        yield _table(("At", "Check", "Outcome", "Evidence"), map(_check_row, worst_first(report)))
    raw = "" if report.raw_score is None else f" (raw {report.raw_score})"
    yield Text.assemble(
        "Score ",
        _score(report.score),
        f"{raw} for how it sounded · median wait {seconds(summary.median_wait_s)} (target {summary.target_wait_s:g} s)",
    )
    if report.score is not None:
        yield overlap_faults(report)
    if report.sides:
        yield _text(report.sides.explanation, "yellow" if report.sides.chosen_by == "default" else "dim")
    for notice in report.notices:
        yield _text(notice, "yellow")
    if report.replies:
        yield _table(("Reply at", "Wait", "Stages (ms)"), map(_reply_row, report.replies[:MOST_REPLIES_LISTED]))
    if len(report.replies) > MOST_REPLIES_LISTED:
        yield _text(f"{len(report.replies) - MOST_REPLIES_LISTED} more replies are in --json and --html.", "dim")
        yield ""
    if report.tool_calls:
        yield _table(("At", "Tool", "Outcome", "Result"), map(_tool_row, report.tool_calls[:MOST_REPLIES_LISTED]))
    if (account := report.platform_account) and (facts := list(account_facts(account))):
        yield _table((f"As {platform_name(account.reported_by)} reports it", "Not checked by the Lab"), facts)
    if report.findings:
        yield _table(("At", "Finding", "Evidence"), map(_finding_row, report.findings))
    else:
        yield _text("No findings.", "green" if report.score is not None else "dim")
    for change in report.changes:
        before, after = before_and_after(change)
        where = f" in {platform_name(change.platform)}" if change.platform else ""
        yield _text(f"Try{where}: {change.key}  {before} → {after}", "bold cyan")
        yield _text(f"  Side effect: {change.side_effect}", "dim")
    if confirmed := [proof.key for proof in report.proofs if proof.verdict == Proved.CONFIRMED]:
        yield _text(f"Seen to take effect: {', '.join(confirmed)}", "dim")
    yield ""


def _verdict(verdict: Verdict) -> Text:
    return Text(verdict.value, f"bold {COLOURS[verdict.tone]}")


def _check_row(check: CheckResult) -> tuple[str | Text, ...]:
    outcome = _text(check.outcome, COLOURS[check_tone(check)])
    if check.kind is CheckKind.JUDGE:
        note = f"opinion of {check.opinion_of or 'a model'}{'' if check.counts else ', not counted'}"
        outcome.append(f"\n{printable(note)}", "dim")
    evidence = " ".join([check.evidence, *(f"“{quote}”" for quote in check.quotes)])
    return "" if check.at_s is None else clock(check.at_s), check.title, outcome, evidence


def _reply_row(reply: ReplyRow) -> tuple[str, ...]:
    notes = [f"{stage.replace('_', ' ')} {ms:.0f}" for stage, ms in reply.stages_ms.items() if ms >= 1]
    if reply.unexplained_ms and reply.unexplained_ms >= 1:
        notes.append(f"unexplained {reply.unexplained_ms:.0f}")
    wait = " ".join([seconds(reply.wait_s), *reply.marks])
    return clock(reply.reply_start_s), wait, ", ".join([*notes, *caveats_of(reply)])


def _tool_row(tool: ToolCalled) -> tuple[str | Text, ...]:
    outcome = _text(tool_outcome(tool), "red" if tool.failed else "")
    return clock(tool.at_s), tool.name, outcome, quoted(tool.result, RESULT_CHARS_LISTED) if tool.result else ""


def _finding_row(finding: Finding) -> tuple[str | Text, ...]:
    name = _text(finding.code.label, "red" if finding.lowers_score else "")
    if note := standing(finding):
        name.append(f"\n{note}", "dim")
    return "call" if finding.at_s is None else clock(finding.at_s), name, f"{finding.evidence} {finding.advice}".strip()


def _score(score: int | None) -> Text:
    return Text(NOT_MEASURED if score is None else str(score), f"bold {COLOURS[score_tone(score)]}")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    """Columns with nothing in them are left out."""
    cells = list(rows)
    used = [index for index in range(len(headings)) if any(row[index] for row in cells)]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index in used:
        table.add_column(headings[index], overflow="fold")
    for row in cells:
        kept = [row[index] for index in used]
        table.add_row(*(cell if isinstance(cell, Text) else _text(cell) for cell in kept))
    return table


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
