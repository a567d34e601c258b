"""What the agent heard, against what the scripted caller really said."""

from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from calls.checks.kinds import HeardCheck
from calls.checks.meaning import joined, lost_facts
from calls.checks.terms import terms_of
from calls.record.events import CallerSaid, StepPlayed
from reviews.analysis.clocks import ON_EDGE_S
from reviews.analysis.phrases import quoted
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import CheckKind, CheckResult
from reviews.verdicts.parts import Part, steps_of

UNTRANSCRIBED = ("press", "backchannel", "stay_silent")


@dataclass(frozen=True)
class AsHeard:
    said: str
    text: str
    at_s: float
    words: int
    word_errors: int
    lost: tuple[str, ...]


def hearings_of(call: ReconciledCall, steps: Sequence[Part]) -> dict[int | None, AsHeard]:
    """By step, where both are known. An agent may take a step and its `go_on` for one turn, so they count as one."""
    turns: list[list[Part]] = []
    for part in steps if call.logs_the_caller else ():
        if not (part.played and part.played.exercised and part.played.action not in UNTRANSCRIBED):
            continue
        if turns and part.played.action == "go_on":
            turns[-1].append(part)
        else:
            turns.append([part])
    heard = [(turn, _as_heard(call, turn)) for turn in turns if all(part.played and part.played.text for part in turn)]
    return {part.step: as_heard for turn, as_heard in heard for part in turn}


def _as_heard(call: ReconciledCall, turn: Sequence[Part]) -> AsHeard:
    said = " ".join(part.played.text for part in turn if part.played)
    span_s = (turn[0].from_s - ON_EDGE_S, turn[-1].until_s - ON_EDGE_S)
    murmurs_s = [step.at_s for step in call.events(StepPlayed, *span_s) if step.action == "backchannel"]
    logged = (
        line for line in call.events(CallerSaid, *span_s) if all(abs(line.at_s - s) > ON_EDGE_S for s in murmurs_s)
    )
    heard = " ".join(line.text for line in logged)
    true_terms, heard_terms = (joined(terms_of(text, call.language)) for text in (said, heard))
    # A term that may be read as one of the caller's is written as that one.
    as_said = {reading: term.text for term in true_terms for reading in term.readings}
    heard_words = [next((as_said[r] for r in sorted(term.readings) if r in as_said), term.text) for term in heard_terms]
    errors = Levenshtein.distance([as_said[min(term.readings)] for term in true_terms], heard_words)
    lost = tuple(lost_facts(said, heard, call.language))
    return AsHeard(said, heard, rounded_s(turn[0].from_s), len(true_terms), errors, lost)


def check_heard(call: ReconciledCall, part: Part, check: HeardCheck) -> CheckResult:
    result = CheckResult(kind=CheckKind.HEARD, label="heard the caller rightly", passed=None, evidence="")
    heard = hearings_of(call, steps_of(call))
    turns = list(dict.fromkeys(turn for step, turn in heard.items() if part.step in (None, step)))
    if not turns:
        why = "The caller's true words are not known." if call.logs_the_caller else "The agent reported no transcript."
        return result.model_copy(update={"evidence": why})
    errors, words = sum(turn.word_errors for turn in turns), sum(turn.words for turn in turns)
    percent, most = 100 * errors / max(words, 1), check.max_word_error_percent
    too_many = most is not None and percent > most
    wrong = [turn for turn in turns if turn.lost]
    evidence = [
        *(
            f"It lost {', '.join(map(quoted, turn.lost))}: the caller said {quoted(turn.said, 200)}, and it heard "
            f"{quoted(turn.text, 200) if turn.text else 'nothing'}."
            for turn in wrong
        ),
        f"Word errors: {errors} in {words} ({percent:.0f}%{f', over {most:g}%' if too_many else ''}).",
    ]
    found = {"passed": not (wrong or too_many), "evidence": " ".join(evidence), "at_s": (wrong or turns)[0].at_s}
    return result.model_copy(update=found)
