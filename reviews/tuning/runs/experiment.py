"""Drafts, the live settings or agents, called in turn over the same scenarios."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from pydantic import Field

from calls.record.snapshot import SettingValue
from calls.scenarios.script import Script
from reviews.analysis.figures import figures_of
from reviews.tuning.comparing import MEASURES, ArmComparison, Conclusion, Observation, compare
from reviews.tuning.models import Run
from reviews.tuning.runs.plan import Finished, FixedPlan, NextCall
from voicelab.frozen import Frozen
from voicelab.profiles.models import Draft


class Arm(Frozen):
    name: str
    # None for the live settings.
    draft_id: int | None = None
    revision: int = 0
    # Where the sides are different agents.
    agent: str | None = None
    overrides: dict[str, SettingValue] = Field(default_factory=dict)


class Challenge(Frozen):
    arm: Arm
    comparison: ArmComparison


class ExperimentResult(Frozen):
    baseline: Arm
    challenges: tuple[Challenge, ...]

    @property
    def lines(self) -> list[str]:
        lines = []
        for challenge in self.challenges:
            lines.append(f"{challenge.arm.name} against {self.baseline.name}. {challenge.comparison.in_words}")
            lines += [f"  {row.label:30} {row.in_figures}" for row in challenge.comparison.differences]
        return lines


def _comparable(finished: Sequence[Finished]) -> list[Finished]:
    """Those for which the agent and its live profiles were as on its first call."""
    first: dict[str | None, tuple[str | None, ...]] = {}
    states = (
        (done, (done.snapshot.profile_revision, done.snapshot.agent_url, done.call.agent_version)) for done in finished
    )
    return [done for done, state in states if first.setdefault(done.snapshot.agent or state[1], state) == state]


class ExperimentPlan(FixedPlan):
    result_type = ExperimentResult

    # The first is the baseline.
    arms: tuple[Arm, ...]
    scripts: tuple[Script, ...]
    calls_a_side: int
    # Fixed at the start, since each measure widens the others' intervals.
    measures: tuple[str, ...] = tuple(measure.key for measure in MEASURES)

    @property
    def most_calls(self) -> int:
        return self.calls_a_side * len(self.arms)

    def next_calls(self, run: Run, finished: Sequence[Finished], placed: int) -> list[NextCall]:
        if len(_comparable(finished)) < len(finished):
            raise ValidationError(
                "A live profile changed, or the agent did, so the later calls would not be comparable."
            )
        return super().next_calls(run, finished, placed)

    def nth_call(self, index: int) -> NextCall:
        round_number, place = divmod(index, len(self.arms))
        # A different side goes first each time that a scenario comes round, so that none always meets a warm cache.
        side = (place + round_number // len(self.scripts)) % len(self.arms)
        arm = self.arms[side]
        draft = Draft.objects.filter(pk=arm.draft_id, revision=arm.revision).first() if arm.draft_id else None
        if arm.draft_id and draft is None:
            raise ValidationError(f"The draft “{arm.name}” was edited or deleted during the experiment.")
        return NextCall(self.scripts[round_number % len(self.scripts)], side, arm.name, draft, arm.overrides, arm.agent)

    def result(self, run: Run, finished: Sequence[Finished]) -> ExperimentResult:
        def side(index: int) -> list[Observation]:
            calls = (done for done in _comparable(finished) if done.arm == index)
            return [
                Observation(done.call.snapshot["scenario"]["name"], figures_of(done.report), done.report.verdict)
                for done in calls
            ]

        measures = [measure for measure in MEASURES if measure.key in self.measures]
        targets = finished[0].snapshot.targets if finished else None

        def against_baseline(index: int) -> ArmComparison:
            found = compare(side(0), side(index), among=len(self.arms) - 1, measures=measures, targets=targets)
            # A run from before there were verdicts keeps the conclusion that it showed: any loss was worse.
            is_of_old = found.verdict is Conclusion.TRADE_OFF and "pass_rate" not in self.measures
            return found.model_copy(update={"verdict": Conclusion.WORSE}) if is_of_old else found

        challenges = (
            Challenge(arm=arm, comparison=against_baseline(n)) for n, arm in enumerate(self.arms[1:], start=1)
        )
        return ExperimentResult(baseline=self.arms[0], challenges=tuple(challenges))
