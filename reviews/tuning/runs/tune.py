"""Call, review, change, call again. It changes only its own draft; a person applies that."""

from collections.abc import Sequence
from uuid import UUID

from django.core.exceptions import ValidationError
from django.urls import reverse

from calls.models import Call
from calls.record.snapshot import SettingValue
from calls.scenarios.script import Script
from reviews.report import Proved, Report
from reviews.tuning.comparing import trade_off_between
from reviews.tuning.models import Run
from reviews.tuning.runs.plan import Finished, NextCall, Plan
from reviews.tuning.runs.trials import GOOD_SCORE, Settings, TuneProgress, next_change, progress_of, rounds_of, value_in
from reviews.tuning.runs.tuning_scripts import SCRIPTS
from voicelab.frozen import Frozen
from voicelab.profiles.controls import display_value, label_of
from voicelab.profiles.drafts import change_draft, mark_tested
from voicelab.profiles.models import Change, Draft


class Trial(Frozen):
    call_id: UUID
    note: str
    score: int | None
    kept: bool


class TuneResult(Frozen):
    """Where a set has several scripts, its lowest-scoring call stands for it."""

    before: Report
    after: Report
    before_call_id: UUID
    after_call_id: UUID
    # The script of `after`, under the settings that the run began with. None if it was not called.
    baseline: Report | None = None
    baseline_call_id: UUID | None = None
    # All that the draft holds, and the part of it that differs from the start.
    settings: Settings
    changed: Settings
    # What each of the changed settings was on the first call; None where an outside agent did not say.
    changed_from: dict[str, SettingValue | None]
    # Whether `after` is of a script that was not tuned on, reached the score aimed at, and beat its baseline.
    confirmed: bool
    no_better_than_baseline: bool = False
    # An outside agent was sent changes, and neither confirmed any nor behaved otherwise.
    settings_ignored: bool = False
    calls: int
    attempts: tuple[Trial, ...]

    @property
    def trade_off(self) -> str:
        return trade_off_between(self.baseline or self.before, self.after) if self.changed else ""

    @property
    def standing(self) -> str:
        if self.confirmed:
            against = "against a baseline" if self.baseline else "with no calls left for a baseline"
            return f"Confirmed on calls that were not tuned on, {against}."
        if self.no_better_than_baseline:
            return "Not confirmed: on calls that were not tuned on, the settings that it began with did as well."
        if self.changed:
            return f"Not confirmed: no call exercised all of the other utterances and scored {GOOD_SCORE}."
        if (self.before.score or 0) >= GOOD_SCORE:
            return "It was already sound."
        if self.settings_ignored:
            return (
                "The agent confirmed none of the settings that it was sent, and behaved no differently. "
                "Have it read them, as the plug-in does, or compare two of its addresses in an experiment."
            )
        return "No change that the evidence supports was shown to help."


class TunePlan(Plan):
    result_type = TuneResult

    start: Settings
    max_calls: int
    # In sets of these sizes. The first set is tuned on, and the others confirm.
    scripts: tuple[Script, ...] = SCRIPTS
    sizes: tuple[int, ...] = (1, 1, 1)

    @property
    def most_calls(self) -> int:
        return self.max_calls

    def next_calls(self, run: Run, finished: Sequence[Finished], placed: int) -> list[NextCall]:
        if run.draft is None:
            raise ValidationError("The run's draft was deleted.")
        if placed > len(finished):
            return []
        if not finished:
            return [self._call(run, 0, 0, "As it was")]
        if not _is_untouched(run):
            raise ValidationError("The run's draft was edited by hand, so the run has left it alone.")
        latest = rounds_of(finished, self.sizes)[-1]
        if len(latest.calls) < self.sizes[latest.arm]:
            return [self._call(run, latest.arm, len(latest.calls), finished[-1].note, is_baseline=latest.is_baseline)]
        following = self._next_round(run, progress_of(finished, self.sizes), self.max_calls - len(finished))
        return [following] if following else []

    def _next_round(self, run: Run, progress: TuneProgress, calls_left: int) -> NextCall | None:
        best, arm = progress.best, progress.last.arm
        if progress.baseline:
            return None
        change, is_changed = next_change(progress), best.settings != self.start
        # A round on the first set must leave room for the confirmation and its baseline.
        may_try = arm == 0 and calls_left >= self.sizes[0] + 2 * self.sizes[1]
        if best.is_good and not may_try:
            change = None
        has_unheard_set = arm + 1 < len(self.sizes) and calls_left >= self.sizes[arm + 1]
        if change and may_try:
            note = ""
        elif has_unheard_set and (change or (is_changed and best.arm == 0)):
            arm, note = arm + 1, "Confirming on calls that were not tuned on"
        elif is_changed and best.arm > 0 and calls_left >= self.sizes[best.arm]:
            return self._call(run, best.arm, 0, "Baseline: the same, as it was", is_baseline=True)
        else:
            return None
        moves = ", ".join(f"{label_of(key)} → {display_value(key, to)[:40]}" for key, to in (change or {}).items())
        self._set_draft(run, best.settings | (change or {}), best.worst)
        return self._call(run, arm, 0, ". ".join(filter(None, (moves, note))))

    def _call(self, run: Run, arm: int, position: int, note: str, *, is_baseline: bool = False) -> NextCall:
        script = self.scripts[sum(self.sizes[:arm]) + position]
        return (
            NextCall(script, arm, note, overrides=self.start) if is_baseline else NextCall(script, arm, note, run.draft)
        )

    def conclude(self, run: Run, finished: Sequence[Finished]) -> None:
        """Roll back whatever was not shown to help, or all of a cancelled run, unless somebody was at the draft."""
        if run.draft is None or not _is_untouched(run):
            return
        if run.status == Run.Status.CANCELLED and not run.draft.changes.filter(action=Change.Action.APPLY).exists():
            run.draft.delete()
            run.draft = None
        elif finished:
            best = progress_of(finished, self.sizes).best
            self._set_draft(run, best.settings, best.worst)
            # An agent may name its platform only when it answers.
            Draft.objects.filter(pk=run.draft.pk).update(platform=best.snapshot.platform or "")
            mark_tested(run.draft.pk, run.draft.revision)

    def result(self, run: Run, finished: Sequence[Finished]) -> TuneResult | None:
        if not finished:
            return None
        progress = progress_of(finished, self.sizes)
        first, best, baseline = progress.first, progress.best, progress.baseline
        was_exercised = all(step.outcome != "not_exercised" for done in best.calls for step in done.report.steps)
        changed = {key: value for key, value in best.settings.items() if self.start.get(key) != value}
        in_vain = baseline is not None and not best.beats(baseline)
        as_it_was = baseline and baseline.calls[best.calls.index(best.worst)]
        proofs = (proof for each in progress.rejected for done in each.calls for proof in done.report.proofs)
        is_deaf = bool(self.audience.agent and progress.rejected) and all(p.verdict != Proved.CONFIRMED for p in proofs)
        rolled_back = {done.call.pk for each in progress.rejected for done in each.calls}
        return TuneResult(
            before=first.worst.report,
            after=best.worst.report,
            before_call_id=first.worst.call.pk,
            after_call_id=best.worst.call.pk,
            baseline=as_it_was and as_it_was.report,
            baseline_call_id=as_it_was and as_it_was.call.pk,
            settings=best.settings,
            changed=changed,
            changed_from={key: value_in(first.snapshot, key) for key in changed},
            confirmed=best.arm > 0 and best.is_good and was_exercised and not in_vain,
            no_better_than_baseline=in_vain,
            settings_ignored=is_deaf and not changed,
            calls=len(finished),
            attempts=tuple(
                Trial(
                    call_id=done.call.pk, note=done.note, score=done.report.score, kept=done.call.pk not in rolled_back
                )
                for done in finished
            ),
        )

    def _set_draft(self, run: Run, settings: Settings, because_of: Finished) -> None:
        assert run.draft is not None
        resets = dict.fromkeys(run.draft.settings)
        change_draft(run.draft, {**resets, **settings}, None, reverse("reviews:call", args=[because_of.call.pk]))


def _is_untouched(run: Run) -> bool:
    """Whether the draft is still as the run last called it."""
    latest = Call.objects.filter(run_step__run=run, draft=run.draft_id).order_by("run_step").last()
    return bool(run.draft and latest and run.draft.revision <= latest.snapshot["draft"]["revision"])
