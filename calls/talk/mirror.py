"""The status line of a user's phone, held in memory for their watch. It names no conversation and quotes nobody."""

import time
from typing import Literal

from django.core.cache import cache
from pydantic import Field

from voicelab.frozen import Frozen

KEPT_S = 600


class StatusLine(Frozen):
    label: str = Field(max_length=200)
    evidence: str = Field(max_length=300)
    tone: Literal["idle", "busy", "trouble"]


def keep_line(user_id: int, line: StatusLine) -> None:
    cache.set(_key(user_id), (line.model_dump(), time.time()), KEPT_S)


def latest_line(user_id: int) -> dict[str, object]:
    """With its age by the server's clock, since the phone's and the watch's need not agree."""
    if (kept := cache.get(_key(user_id))) is None:
        return {"line": None, "age_s": None}
    line, kept_at = kept
    return {"line": line, "age_s": round(max(0, time.time() - kept_at), 1)}


def _key(user_id: int) -> str:
    return f"talk:line:{user_id}"
