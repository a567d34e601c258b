"""Call, review, change, call again. It changes only its own draft; a person applies that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.core.exceptions import ValidationError
from django.urls import reverse

from calls.record.snapshot import SettingValue
from reviews.display.figures import figures_of
from reviews.replay.grid import REPLAYED, what_if
from reviews.report import Code, Report
from reviews.tuning.comparing import trade_off_between
from reviews.tuning.models import Run
from reviews.tuning.runs.plan import Finished, NextCall, Plan
from reviews.tuning.runs.tuning_scripts import SCRIPTS
from reviews.tuning.what_if import material_from
from voicelab.frozen import Frozen
from voicelab.profiles.drafts import change_draft, mark_tested

Settings = dict[str, SettingValue]

GOOD_SCORE = 95
FAULTS = ("ignored_interruptions", "false_stops", "cut_ins", "unheard_callers")
WORDING = (Code.REPETITION, Code.STOCK_PHRASE, Code.WRONG_SCRIPT, Code.LONG_INSTRUCTIONS)


class Trial(Frozen):
    call_id: UUID
    note: str
    score: int | None
    kept: bool


class TuneResult(Frozen):
    before: Report
    after: Report
    before_call_id: UUID
    after_call_id: UUID
    # All that the draft holds, and the part of it that differs from the start.
    settings: Settings
    changed: Settings
    # What each of the changed settings was on the first call.
    changed_from: Settings
    # Whether `after` is of utterances that were not tuned on, and reached the score aimed at.
    confirmed: bool
    calls: int
    attempts: tuple[Trial, ...]

    @property
    def trade_off(self) -> str:
        return trade_off_between(self.before, self.after) if self.changed else ""

    @property
    def standing(self) -> str:
        if self.confirmed:
            return "Confirmed on utterances that were not tuned on."
        if self.changed:
            return f"Not confirmed: no call exercised all of the other utterances and scored {GOOD_SCORE}."
        is_good = (self.before.score or 0) >= GOOD_SCORE
        return "It was already sound." if is_good else "No change that the evidence supports was shown to help."


@dataclass
class TuneProgress:
    """Worked out afresh from the calls each time, so that a run has no state to lose."""

    first: Finished
    best: Finished
    rejected: list[Settings] = field(default_factory=list)
    kept: list[Finished] = field(default_factory=list)


def _tried(done: Finished) -> Settings:
    return {key: item.value for key, item in done.snapshot.settings.items() if item.source == "draft"}


def _score(done: Finished) -> int:
    return done.report.score or 0


def _helped(done: Finished, than: Finished) -> bool:
    """A higher score does not count if it was bought with more of some other fault, nor any with a failed check."""
    if len(done.report.failures) > len(than.report.failures):
        return False
    now, then = figures_of(done.report), figures_of(than.report)
    traded = any((now[name] or 0) > (then[name] or 0) for name in FAULTS)
    # The model's wording varies from call to call, and must not undo the cure of every fault of timing.
    cured = done.report.score is not None and _is_mistimed(than) and not _is_mistimed(done)
    return _score(done) >= GOOD_SCORE or cured or (_score(done) > _score(than) and not traded)


def _is_mistimed(done: Finished) -> bool:
    return any(finding.lowers_score and finding.code not in WORDING for finding in done.report.findings)


def _progress(finished: Sequence[Finished]) -> TuneProgress:
    progress = TuneProgress(finished[0], finished[0], kept=[finished[0]])
    for done in finished[1:]:
        if _tried(done) == _tried(progress.best) or _helped(done, progress.best):
            progress.best = done
            progress.kept.append(done)
        else:
            progress.rejected.append(_tried(done))
    return progress


def _candidates(progress: TuneProgress, finished: Sequence[Finished]) -> list[Settings]:
    """Changes to try, likeliest first: all that the evidence supports together, then each alone."""
    best = progress.best
    findings = (finding for finding in best.report.findings if finding.lowers_score)
    changes: Settings = {finding.change.key: finding.change.to for finding in findings if finding.change}
    snapshot = best.snapshot
    by_review = dict(changes)
    if snapshot.engine == "cascade" and changes.keys() & REPLAYED:
        # The replay weighs both faults of each setting at once, which saves finding the opposite one by calling.
        silence_ms, threshold_ms = (int(snapshot.settings[key].value) for key in REPLAYED)
        material = material_from(done.call.pk for done in finished)
        replayed = what_if(material, silence_ms, threshold_ms, snapshot.targets, with_grid=False).changes
        changes = {key: replayed.get(key, value) for key, value in changes.items()}
    options = [changes, by_review, *({key: value} for key, value in changes.items())]
    known = [*progress.rejected, *map(_tried, progress.kept)]
    return [option for option in options if {**_tried(best), **option} not in known]


class TunePlan(Plan):
    result_type = TuneResult

    start: Settings
    max_calls: int

    @property
    def most_calls(self) -> int:
        return self.max_calls

    def next_calls(self, run: Run, finished: Sequence[Finished], placed: int) -> list[NextCall]:
        following = self._next_call(run, finished) if placed == len(finished) else None
        return [following] if following else []

    def _next_call(self, run: Run, finished: Sequence[Finished]) -> NextCall | None:
        if run.draft is None:
            raise ValidationError("The run's draft was deleted.")
        if not finished:
            return NextCall(SCRIPTS[0], note="As it was", draft=run.draft)
        if run.draft.revision != finished[-1].call.snapshot["draft"]["revision"]:
            raise ValidationError("The run's draft was edited by hand, so the run has left it alone.")
        progress, arm = _progress(finished), finished[-1].arm
        best, calls_left = progress.best, self.max_calls - len(finished)
        change = next(iter(_candidates(progress, finished)), None) if _score(best) < GOOD_SCORE else None
        has_nothing_to_confirm = best.arm > 0 or _tried(best) == self.start
        if calls_left < 1 or arm == len(SCRIPTS) - 1 or (change is None and has_nothing_to_confirm):
            return None
        # The last call of the budget, and any after a confirmation, is on utterances not yet heard.
        if change is None or arm > 0 or calls_left == 1:
            arm += 1
        notes = [", ".join(f"{key} → {str(value)[:40]}" for key, value in change.items())] if change else []
        notes += ["Confirming on other utterances"] if arm else []
        self._set_draft(run, {**_tried(best), **(change or {})}, best)
        return NextCall(SCRIPTS[arm], arm, ". ".join(notes), run.draft)

    def conclude(self, run: Run, finished: Sequence[Finished]) -> None:
        """Roll back whatever was not shown to help, unless somebody else has been at the draft."""
        latest = run.steps.exclude(call=None).select_related("call").last()
        if not (finished and run.draft and latest and latest.call):
            return
        if run.draft.revision <= latest.call.snapshot["draft"]["revision"]:
            best = _progress(finished).best
            self._set_draft(run, _tried(best), best)
            mark_tested(run.draft.pk, run.draft.revision)

    def result(self, run: Run, finished: Sequence[Finished]) -> TuneResult | None:
        if not finished:
            return None
        progress = _progress(finished)
        first, best = progress.first, progress.best
        was_exercised = all(step.outcome != "not_exercised" for step in best.report.steps)
        changed = {key: value for key, value in _tried(best).items() if self.start.get(key) != value}
        return TuneResult(
            before=first.report,
            after=best.report,
            before_call_id=first.call.pk,
            after_call_id=best.call.pk,
            settings=_tried(best),
            changed=changed,
            changed_from={key: first.snapshot.settings[key].value for key in changed},
            confirmed=best.arm > 0 and _score(best) >= GOOD_SCORE and was_exercised,
            calls=len(finished),
            attempts=tuple(
                Trial(call_id=done.call.pk, note=done.note, score=done.report.score, kept=done in progress.kept)
                for done in finished
            ),
        )

    def _set_draft(self, run: Run, settings: Settings, because_of: Finished) -> None:
        assert run.draft is not None
        resets = dict.fromkeys(run.draft.settings)
        change_draft(run.draft, {**resets, **settings}, None, reverse("reviews:call", args=[because_of.call.pk]))
