"""What every platform's export is turned into."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median
from typing import Any

from calls.record.events import AgentSaid, CallerSaid, Ended, Event, Notice, PlatformReported, WaitStage
from calls.record.snapshot import Snapshot
from reviews.analysis.phrases import quoted
from reviews.analysis.platforms import read_settings
from voicelab.audio.limits import MAX_DURATION_S
from voicelab.profiles.controls.platforms import PLATFORMS, platform_name

LONGEST_REASON_CHARS = 200
LONGEST_SUMMARY_CHARS = 2000
LONGEST_TAG_CHARS, MOST_TAGS = 200, 50
LONGEST_VERSION_CHARS = 100
# A call that never started is stamped with nought.
EARLIEST_START = datetime(2000, 1, 1, tzinfo=UTC)


class UnreadableExport(ValueError):
    """The message gives the cause; whoever catches it adds the file's name."""


class EmptyExport(UnreadableExport):
    """A call in which nothing happened."""


@dataclass(frozen=True)
class Export:
    # The platform's own id for the call; empty if the export has none.
    call_id: str
    snapshot: Snapshot
    events: tuple[Event, ...]
    started_at: datetime | None = None
    # The platform's id and name for the agent, where it has them.
    agent_id: str = ""
    agent_name: str = ""

    @property
    def duration_s(self) -> float:
        return _last_moment_s(self.events)


@dataclass(frozen=True)
class Answerer:
    """Which agent took the call, and what the platform noted on it."""

    id: str = ""
    name: str = ""
    version: str = ""
    noted: Mapping[str, Any] = field(default_factory=dict)
    labels: Sequence[str] = ()

    @property
    def tags(self) -> tuple[str, ...]:
        pairs = (f"{name}={value}" for name, value in self.noted.items() if isinstance(value, str | int | float))
        return tuple(one_line(tag, LONGEST_TAG_CHARS) for tag in [*self.labels, *pairs][:MOST_TAGS])


@dataclass(frozen=True)
class Account:
    """What a platform says of the call as a whole, in its own words."""

    started_at: datetime | None = None
    ended_reason: str = ""
    # Its name for the error that ended the call, if one did.
    fault: str = ""
    # Its name for why nobody took the call, if nobody did.
    unanswered: str = ""
    evaluation: str = ""
    summary: str = ""
    # The latencies that belong to no one reply.
    waits_ms: Sequence[float | None] = ()
    stages_ms: Mapping[WaitStage, Sequence[float]] = field(default_factory=dict)

    def as_event(self, platform: str) -> PlatformReported:
        stages_ms = {stage: [ms for ms in samples if ms > 0] for stage, samples in self.stages_ms.items()}
        return PlatformReported(
            at_s=0,
            reported_by=platform,
            ended_reason=one_line(self.ended_reason, LONGEST_REASON_CHARS),
            unanswered=one_line(self.unanswered, LONGEST_REASON_CHARS),
            evaluation=one_line(self.evaluation, LONGEST_SUMMARY_CHARS),
            summary=one_line(self.summary, LONGEST_SUMMARY_CHARS),
            waits_ms=tuple(ms for ms in self.waits_ms if ms and ms > 0),
            median_stages_ms={stage: round(median(samples), 1) for stage, samples in stages_ms.items() if samples},
        )


def said(by_caller: bool, at_s: float, end_s: float | None, text: str, cut_off: bool = False) -> CallerSaid | AgentSaid:
    """A platform's clock may start a moment after the first word."""
    at_s = round(max(0.0, at_s), 3)
    end_s = None if end_s is None else round(max(at_s, end_s), 3)
    text = one_line(text)
    if by_caller:
        return CallerSaid(at_s=at_s, end_s=end_s, text=text)
    return AgentSaid(at_s=at_s, end_s=end_s, text=text, cut_off=cut_off)


def left_out(role: str) -> Notice:
    """A platform may add a role at any time, so an unknown one is reported rather than refused."""
    return Notice(at_s=0, text=f"Lines whose role is {role[:40]!r} were left out.")


def export_of(
    platform: str,
    call_id: str,
    events: Iterable[Event],
    *configurations: Mapping[str, Any],
    account: Account,
    answerer: Answerer | None = None,
    **snapshot: Any,
) -> Export:
    """`configurations` are the parts of the export that hold settings, the one that overrides first."""
    ordered = sorted(events, key=lambda event: event.at_s)
    told = account.as_event(platform)
    if account.fault and not account.unanswered:
        reason = f"{platform_name(platform)} reports {quoted(one_line(account.fault), LONGEST_REASON_CHARS)}."
        ordered.append(Ended(at_s=_last_moment_s(ordered), by="fault", reason=reason))
    if not (ordered or told.unanswered or told.waits_ms):
        raise EmptyExport(f"this {platform_name(platform)} export has no transcript and no timings")
    if told != Account().as_event(platform):
        ordered.insert(0, told)
    answerer = answerer or Answerer()
    snapshot |= {
        "agent_version": one_line(answerer.version)[:LONGEST_VERSION_CHARS] or None,
        "tags": answerer.tags,
    }
    export = Export(
        one_line(call_id),
        Snapshot(platform=platform, settings=read_settings(PLATFORMS[platform], *configurations), **snapshot),
        tuple(ordered),
        _plausible(account.started_at),
        answerer.id,
        one_line(answerer.name),
    )
    if export.duration_s > MAX_DURATION_S:
        raise UnreadableExport(f"its times run to {export.duration_s:.6g} s, past the limit of {MAX_DURATION_S} s")
    return export


def milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1000)


def one_line(text: str, most_chars: int | None = None) -> str:
    line = " ".join(text.replace("\x00", "").encode(errors="replace").decode().split())
    return line if most_chars is None or len(line) <= most_chars else f"{line[:most_chars]}…"


def _plausible(start: datetime | None) -> datetime | None:
    """Every platform keeps UTC."""
    if start and start.tzinfo is None:
        start = start.replace(tzinfo=UTC)
    return start if start and start > EARLIEST_START else None


def _last_moment_s(events: Iterable[Event]) -> float:
    return max((getattr(event, "end_s", None) or event.at_s for event in events), default=0.0)
