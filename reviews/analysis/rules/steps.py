"""Whether each step of a scripted caller tested what it was written to test."""

import math
from collections.abc import Iterator

from calls.record.events import StepPlayed
from reviews.analysis import phrases
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import Code, Finding, StepRow

# The reply to an earlier step runs on through these.
STEPS_WITHOUT_A_REPLY = ("backchannel", "stay_silent")


def step_rows(call: ReconciledCall) -> list[StepRow]:
    played = call.events(StepPlayed)
    rows = []
    for index, step in enumerate(played):
        later = (other.at_s for other in played[index + 1 :] if other.action not in STEPS_WITHOUT_A_REPLY)
        rows.append(_row(call, step, until_s=next(later, math.inf)))
    return [*rows, *_never_played(call, {step.step for step in played})]


def _never_played(call: ReconciledCall, played: set[int]) -> Iterator[StepRow]:
    scripted = (call.snapshot.scenario or {}).get("steps")
    for index, step in enumerate(scripted if isinstance(scripted, list) else []):
        if index not in played and isinstance(step, dict):
            yield StepRow(
                step=index,
                at_s=rounded_s(call.timeline.duration_s),
                action=str(step["action"]),
                text=str(step["text"]),
                outcome="not_exercised",
                note="The call ended before it.",
            )


def step_faults(rows: list[StepRow]) -> Iterator[Finding]:
    for row in rows:
        step = f"Step {row.step + 1}" + (f", {phrases.quoted(row.text, 40)}," if row.text else "")
        if row.outcome == "not_exercised":
            evidence = f"{step} was not exercised, so it is no pass. {row.note}".strip()
            yield Finding(code=Code.STEP_NOT_EXERCISED, at_s=row.at_s, evidence=evidence, scored=False)
        elif row.outcome == "failed":
            yield Finding(
                code=Code.EXPECTED_WORDS_MISSING,
                at_s=row.at_s,
                evidence=f"{step} got a reply without {', '.join(map(phrases.quoted, row.missing_words))}.",
                advice="Check that the knowledge holds the answer.",
                scored=False,
            )


def _row(call: ReconciledCall, step: StepPlayed, until_s: float) -> StepRow:
    row = StepRow(step=step.step, at_s=rounded_s(step.at_s), action=step.action, text=step.text, outcome="played")
    if not step.exercised:
        return row.model_copy(update={"outcome": "not_exercised", "note": step.note})
    if not step.expected_words:
        return row
    if not call.voice_lines and call.timeline.voice:
        return row.model_copy(update={"outcome": "not_exercised", "note": "The reply's words are not known."})
    reply = " ".join(line.text for line in call.voice_lines if step.at_s < line.at_s < until_s)
    missing = tuple(word for word in step.expected_words if not phrases.count_phrase(reply, word))
    return row.model_copy(update={"outcome": "failed" if missing else "passed", "missing_words": missing})
