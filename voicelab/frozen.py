from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """An immutable value that round-trips through JSON and refuses fields that it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
