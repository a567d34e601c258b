"""The types in which a platform's JSON is declared."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, ConfigDict, Field, ValidationError, WrapValidator, model_validator
from pydantic_core import PydanticUseDefault


def _or_default(value: Any, validate: Any) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


# For what only describes a call: a value in another shape is left out, and does not cost the call its review.
IF_READABLE = WrapValidator(_or_default)
# ISO 8601, or seconds or milliseconds since 1970.
Moment = Annotated[datetime | None, IF_READABLE]
Words = Annotated[str, IF_READABLE]
Notes = Annotated[dict[str, Any], IF_READABLE]
# Far past any real call, and short of anything that overflows.
Seconds = Annotated[float, Field(gt=-1e6, lt=1e6)]
Milliseconds = Annotated[float, Field(gt=-1e9, lt=1e9)]
# The bound refuses a time written in milliseconds.
EpochSeconds = Annotated[float, Field(ge=0, lt=1e11)]


class Payload(BaseModel):
    """Part of a platform's JSON. Fields that the Lab does not read are ignored, and null is the same as absent."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


def at(path: str, default: Any = None) -> Any:
    """A field that lies deeper, by its dotted path. A null there reaches its type."""
    return Field(default, validation_alias=AliasPath(*path.split(".")))
