"""What models answered when a call's checks needed them."""

from pydantic import Field

from voicelab.frozen import Frozen


class SecondHearing(Frozen):
    start_s: float
    end_s: float
    text: str
    model: str
    # The phrase that the model was told to expect, if any.
    hint: str = ""
    # How likely the model, told nothing, finds the words that it first wrote, and those with the hint in their place.
    log_chances: tuple[float, float] | None = None


class Ruling(Frozen):
    model: str
    # The model's answer as it came, which is read afresh for each review.
    answer: str


class Consulted(Frozen):
    second_hearings: tuple[SecondHearing, ...] = ()
    # By the digest of what the judge was sent.
    rulings: dict[str, Ruling] = Field(default_factory=dict)
    # Why the latest attempt at either gave nothing.
    hearing_fault: str = ""
    judge_fault: str = ""

    def heard_again(self, clip: tuple[float, float], hint: str = "") -> SecondHearing | None:
        return next(
            (each for each in self.second_hearings if (each.start_s, each.end_s, each.hint) == (*clip, hint)), None
        )
