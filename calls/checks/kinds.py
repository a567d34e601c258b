"""The checks of a step and of a whole call, as they stand in a scenario file and in a snapshot."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator, Field, JsonValue

from voicelab.frozen import Frozen
from voicelab.workspaces.targets import MOST_PHRASES, Phrase

Item = TypeVar("Item")


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


Several = Annotated[
    tuple[Item, ...], Field(max_length=MOST_PHRASES), BeforeValidator(_listed, json_schema_input_type=list[Item] | Item)
]


class ToolCheck(Frozen):
    name: str = Field(min_length=1, max_length=200)
    arguments: dict[str, JsonValue] = Field(
        default_factory=dict, description="Compared by meaning. The call may have other arguments too."
    )


class HeardCheck(Frozen):
    max_word_error_percent: float | None = Field(None, ge=0, description="Of the words that the caller said.")


class JudgeCheck(Frozen):
    question: Phrase = Field(description="A question to which yes is a pass.")
    counts: bool = Field(False, description="Whether the model's opinion counts in the verdict.")


class StepLimits(Frozen):
    """Each is `min_` or `max_` and the name of a figure."""

    max_wait_s: float | None = Field(None, ge=0, description="The longest wait for a reply, in seconds.")
    max_ignored_interruptions: int | None = Field(None, ge=0)
    max_false_stops: int | None = Field(None, ge=0)
    max_cut_ins: int | None = Field(None, ge=0)


class Limits(StepLimits):
    min_score: int | None = Field(None, ge=0, le=100)
    max_median_wait_s: float | None = Field(None, ge=0)


def _short_for(field: str, model: type[Frozen]) -> BeforeValidator:
    return BeforeValidator(
        lambda value: {field: value} if isinstance(value, str) else value, json_schema_input_type=model | str
    )


def _switched(value: object) -> object:
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).lower(), value)


class StepChecks(Frozen):
    says: Several[Phrase] = Field((), description="Phrases that the agent must say, and not deny.")
    mentions: Several[Phrase] = Field((), description="Phrases that the agent must say, if only to deny them.")
    never_says: Several[Phrase] = Field((), description="Phrases that the agent must not say, even to deny them.")
    tools: Several[Annotated[ToolCheck, _short_for("name", ToolCheck)]] = Field(
        (), description="Tools that the agent must call without error, with at least the given `arguments`."
    )
    heard: Annotated[HeardCheck | None, BeforeValidator(_switched, json_schema_input_type=HeardCheck | bool | None)] = (
        Field(None, description="The agent's transcript must keep every name and number that the caller said.")
    )
    limits: StepLimits = Field(default_factory=StepLimits, description="Limits on timing.")
    judge: Several[Annotated[JudgeCheck, _short_for("question", JudgeCheck)]] = Field(
        (), description="Questions for a judge model. Its answers are opinions."
    )

    @classmethod
    def of(cls, holder: "StepChecks") -> Self:
        """Only the checks, from a model that has other fields too."""
        return cls(**{name: getattr(holder, name) for name in cls.model_fields})

    def as_written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def __bool__(self) -> bool:
        return bool(self.as_written())


class Checks(StepChecks):
    limits: Limits = Field(default_factory=Limits, description="Limits on timing and the score.")
    transferred: bool | None = Field(None, description="Whether the agent must, or must not, transfer the call.")
    ended_by_agent: bool | None = Field(None, description="Whether the agent must, or must not, hang up.")
    every_step: bool = Field(False, description="Every step must be exercised. Any other check implies this.")

    def within(self, limits: Limits) -> Self:
        """As part of a suite. Where both set a limit, the scenario's own stands."""
        merged = Limits(**limits.model_dump() | self.limits.model_dump(exclude_none=True))
        return self.model_copy(update={"limits": merged, "every_step": True})
