"""What every platform's export is turned into."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from calls.events import CallerSaid, Ended, Event, Notice, ReplyTimed, VoiceSaid, WaitStage
from calls.snapshot import Setting, SettingValue, Snapshot
from reviews.listening.limits import MAX_DURATION_S
from reviews.phrases import quoted
from reviews.platforms import platform_name

# Far past any real call, and short of anything that overflows.
Seconds = Annotated[float, Field(gt=-1e6, lt=1e6)]
Milliseconds = Annotated[float, Field(gt=-1e9, lt=1e9)]
# The bound refuses a time written in milliseconds.
EpochSeconds = Annotated[float, Field(ge=0, lt=1e11)]
LONGEST_FAULT_CHARS = 200


class UnreadableExport(ValueError):
    """The message gives the cause; whoever catches it adds the file's name."""


class Payload(BaseModel):
    """Part of a platform's JSON. Fields that the Lab does not read are ignored, and null is the same as absent."""

    model_config = ConfigDict(allow_inf_nan=False, validate_by_name=True, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


@dataclass(frozen=True)
class Export:
    # The platform's own id for the call; empty if the export has none.
    call_id: str
    snapshot: Snapshot
    events: tuple[Event, ...]

    @property
    def duration_s(self) -> float:
        return _last_moment_s(self.events)


@dataclass(frozen=True)
class Latency:
    """One reply's delay, as its platform reports it."""

    wait_ms: float | None
    stages_ms: Mapping[WaitStage, float | None]
    first_token_estimated: bool = False

    def timed(self, platform: str, at_s: float) -> ReplyTimed:
        # Some platforms write a negative number for a figure that they lack.
        stages_ms = {stage: ms for stage, ms in self.stages_ms.items() if ms is not None and ms >= 0}
        return ReplyTimed(
            at_s=at_s,
            wait_ms=self.wait_ms if self.wait_ms is not None and self.wait_ms >= 0 else None,
            stages_ms=stages_ms,
            model_first_token_ms=stages_ms.get(WaitStage.FIRST_TOKEN),
            first_token_estimated=self.first_token_estimated,
            reported_by=platform,
        )


def said(by_caller: bool, at_s: float, end_s: float | None, text: str, cut_off: bool = False) -> CallerSaid | VoiceSaid:
    """A platform's clock may start a moment after the first word."""
    at_s = round(max(0.0, at_s), 3)
    end_s = None if end_s is None else round(max(at_s, end_s), 3)
    text = _one_line(text)
    if by_caller:
        return CallerSaid(at_s=at_s, end_s=end_s, text=text)
    return VoiceSaid(at_s=at_s, end_s=end_s, text=text, cut_off=cut_off)


def left_out(role: str) -> Notice:
    """A platform may add a role at any time, so an unknown one is reported rather than refused."""
    return Notice(at_s=0, text=f"Lines whose role is {role[:40]!r} were left out.")


def timed_in_order(platform: str, events: Sequence[Event], latencies: Sequence[Latency]) -> list[Event]:
    """For platforms that list their latencies without saying which reply each belongs to."""
    lines = sorted((event for event in events if isinstance(event, CallerSaid | VoiceSaid)), key=lambda e: e.at_s)
    starts_s = [
        line.at_s for before, line in pairwise(lines) if isinstance(before, CallerSaid) and isinstance(line, VoiceSaid)
    ]
    last_s = lines[-1].at_s if lines else 0.0
    timed: list[Event] = [
        latency.timed(platform, last_s if at_s is None else at_s)
        for latency, at_s in zip_longest(latencies, starts_s)
        if latency
    ]
    if latencies and len(latencies) != len(starts_s):
        text = (
            f"{platform_name(platform)} lists {len(latencies)} latencies for {len(starts_s)} replies. "
            "They were matched in order, so some may belong to a neighbouring reply."
        )
        timed.append(Notice(at_s=0, text=text))
    return timed


def export_of(
    platform: str,
    call_id: str,
    events: Iterable[Event],
    settings: Mapping[str, SettingValue | None] | None = None,
    *,
    fault: str = "",
    **snapshot: Any,
) -> Export:
    """`fault` is the platform's own name for the error that ended the call, if one did."""
    reported = {
        key: Setting(value=value, source=platform) for key, value in (settings or {}).items() if value is not None
    }
    ordered = tuple(sorted(events, key=lambda event: event.at_s))
    if fault:
        reason = f"{platform_name(platform)} reports {quoted(_one_line(fault), LONGEST_FAULT_CHARS)}."
        ordered += (Ended(at_s=_last_moment_s(ordered), by="fault", reason=reason),)
    if not ordered:
        raise UnreadableExport(f"this {platform_name(platform)} export has no transcript and no timings")
    export = Export(call_id, Snapshot(platform=platform, settings=reported, **snapshot), ordered)
    if export.duration_s > MAX_DURATION_S:
        raise UnreadableExport(f"its times run to {export.duration_s:.6g} s, past the limit of {MAX_DURATION_S} s")
    return export


def milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1000)


def _one_line(text: str) -> str:
    return " ".join(text.replace("\x00", "").encode(errors="replace").decode().split())


def _last_moment_s(events: Iterable[Event]) -> float:
    return max((getattr(event, "end_s", None) or event.at_s for event in events), default=0.0)
