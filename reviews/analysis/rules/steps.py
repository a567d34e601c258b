"""Whether each step of a scripted caller tested what it was written to test."""

from collections.abc import Iterator, Sequence

from reviews.analysis import phrases
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import CheckKind, CheckResult, Code, Finding, StepRow
from reviews.verdicts.mishearing import AsHeard, hearings_of
from reviews.verdicts.parts import Part, steps_of


def step_rows(call: ReconciledCall, checks: Sequence[CheckResult]) -> list[StepRow]:
    steps = steps_of(call)
    heard = hearings_of(call, steps)
    return [
        _row(part, heard.get(part.step), [check for check in checks if check.step == part.step and check.counts])
        for part in steps
    ]


def step_faults(rows: list[StepRow]) -> Iterator[Finding]:
    for row in rows:
        step = f"Step {row.step + 1}" + (f", {phrases.quoted(row.text, 40)}," if row.text else "")
        if row.outcome == "not_exercised":
            evidence = f"{step} was not exercised, so it is no pass. {row.note}".strip()
            yield Finding(code=Code.STEP_NOT_EXERCISED, at_s=row.at_s, evidence=evidence)
        elif row.missing_words:
            yield Finding(
                code=Code.EXPECTED_WORDS_MISSING,
                at_s=row.at_s,
                evidence=f"{step} got a reply without {', '.join(map(phrases.quoted, row.missing_words))}.",
                advice="Check that the knowledge holds the answer.",
            )


def _row(part: Part, heard: AsHeard | None, checks: Sequence[CheckResult]) -> StepRow:
    assert part.played is not None
    step, outcomes = part.played, {check.passed for check in checks}
    row = StepRow(step=step.step, at_s=rounded_s(step.at_s), action=step.action, text=step.text, outcome="played")
    if not step.exercised:
        return row.model_copy(update={"outcome": "not_exercised", "note": step.note})
    if heard:
        row = row.model_copy(update={"heard": heard.text, "word_errors": heard.word_errors, "lost": heard.lost})
    if not checks:
        return row
    wanted = (check for check in checks if check.kind in (CheckKind.SAYS, CheckKind.MENTIONS))
    missing = tuple(check.subject for check in wanted if check.passed is False)
    return row.model_copy(update={"outcome": "passed" if outcomes == {True} else "failed", "missing_words": missing})
