"""The Lab's additions to a call: what it hands an agent, and what the agent may say of itself. No I/O."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, FiniteFloat, JsonValue, ValidationError

from calls.record.events import (
    EVENT,
    MOMENT_FIELDS,
    AudioHeld,
    ClockLagged,
    Ended,
    Event,
    KeyPressed,
    Notice,
    SettingsExchanged,
    StepPlayed,
)
from calls.transports.outgoing.base import Dial

REPORT_KINDS = ("settings", "voicelab")
# Only the Lab knows these of its own call.
LABS_OWN = (StepPlayed, KeyPressed, ClockLagged, AudioHeld, Ended)
# An agent's clock may run a little ahead, and it may tell where audio that it has queued will end.
FURTHEST_AHEAD_S = 600


class _Events(BaseModel):
    events: list[JsonValue]
    # The agent's own clock as it sent this. Without it, the times are seconds of the stream.
    now_s: FiniteFloat | None = None


def opening(dial: Dial) -> dict[str, str]:
    """Text throughout, as Twilio's parameters are."""
    return {"voicelab_call_id": dial.call_id, "voicelab_settings": json.dumps(dict(dial.settings))}


def as_object(message: str | bytes) -> dict[str, Any] | None:
    try:
        body = json.loads(message, parse_constant=lambda name: None)
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def read_report(message: Mapping[str, Any], now_s: float) -> Iterator[Event]:
    """A part that cannot be read becomes a notice, and the call goes on."""
    try:
        if message["event"] == "settings":
            told = {name: message[name] for name in ("settings", "version", "platform") if name in message}
            yield SettingsExchanged(at_s=now_s, side="confirmed", **told)
            return
        report = _Events.model_validate(message)
    except ValidationError as error:
        yield _unread(error, now_s)
        return
    for body in report.events:
        try:
            event = EVENT.validate_python(body)
        except ValidationError as error:
            yield _unread(error, now_s)
            continue
        shift_s = 0 if report.now_s is None else now_s - report.now_s
        moments = {name: at_s + shift_s for name in MOMENT_FIELDS if (at_s := getattr(event, name, None)) is not None}
        if max(moments.values()) > now_s + FURTHEST_AHEAD_S:
            yield Notice(at_s=now_s, text="The agent reported an event in the future. Count seconds of the stream.")
        elif not isinstance(event, LABS_OWN):
            yield event.model_copy(update={name: max(0.0, round(at_s, 3)) for name, at_s in moments.items()})


def _unread(error: ValidationError, now_s: float) -> Notice:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"])) or "event"
    return Notice(at_s=now_s, text=f"Part of the agent's report was left out ({where[:80]}: {first['msg'][:120]}).")
