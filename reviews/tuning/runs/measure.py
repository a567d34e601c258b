"""A few short calls at different lengths of instructions, to learn what a character costs."""

from collections.abc import Sequence

from calls.scenarios.script import Script, ScriptStep
from reviews.tuning.models import Run
from reviews.tuning.runs.plan import Finished, FixedPlan, NextCall
from voicelab.profiles.controls import CONTROLS

ADDED_CHARS = (0, 7500, 2500, 5000)
FILLER = "Keep each answer short, plain and polite, and never promise what you cannot know. "
SCRIPT = Script(
    name="measuring",
    steps=tuple(ScriptStep(text=text) for text in ("When are you open?", "Where are you?", "What does it cost?")),
)


class MeasurePlan(FixedPlan):
    @property
    def most_calls(self) -> int:
        return len(ADDED_CHARS)

    def nth_call(self, index: int) -> NextCall:
        added_chars = ADDED_CHARS[index]
        instructions = f"{FILLER * (added_chars // len(FILLER))}{CONTROLS['instructions'].default}"
        return NextCall(
            SCRIPT,
            note=f"{added_chars:,} characters added",
            overrides={"instructions": instructions, "instructions_budget_chars": 20_000, "max_reply_tokens": 16},
        )

    def result(self, run: Run, finished: Sequence[Finished]) -> None:
        """Its calls join all the others in the fit."""
