"""Puts a platform's latencies with the replies that they belong to, where the transcript's times can tell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from calls.record.events import AgentSaid, CallerSaid, Event, ReplyTimed, WaitStage

# A transcript's times are rough. A latency this close to the silence before a reply may be that reply's,
SAME_WAIT_S = 0.75
# and one this much longer than it cannot be. A shorter one can: a tool's time is often left out.
TOO_LONG_BY_S = 1.5


@dataclass(frozen=True)
class Latency:
    """One reply's delay, as its platform reports it. For a figure that they lack, platforms write nought or less."""

    wait_ms: float | None
    stages_ms: Mapping[WaitStage, float | None]
    first_token_estimated: bool = False

    @property
    def known_wait_ms(self) -> float | None:
        return self.wait_ms if self.wait_ms and self.wait_ms > 0 else None

    @property
    def known_stages_ms(self) -> dict[WaitStage, float]:
        return {stage: ms for stage, ms in self.stages_ms.items() if ms and ms > 0}

    def timed(self, platform: str, at_s: float) -> ReplyTimed:
        return ReplyTimed(
            at_s=at_s,
            wait_ms=self.known_wait_ms,
            stages_ms=self.known_stages_ms,
            model_first_token_ms=self.known_stages_ms.get(WaitStage.FIRST_TOKEN),
            first_token_estimated=self.first_token_estimated,
            reported_by=platform,
        )


@dataclass(frozen=True)
class _Reply:
    at_s: float
    # Where the transcript does not say when the caller stopped, it runs from when they began.
    silence_s: float
    is_exact: bool

    def may_hold(self, latency: Latency) -> bool:
        return (latency.known_wait_ms or 0) / 1000 <= self.silence_s + TOO_LONG_BY_S

    def resembles(self, latency: Latency) -> bool:
        if latency.known_wait_ms is None or not self.is_exact:
            return self.may_hold(latency)
        return abs(latency.known_wait_ms / 1000 - self.silence_s) <= SAME_WAIT_S


def matched_by_time(platform: str, events: Sequence[Event], latencies: Sequence[Latency]) -> list[ReplyTimed]:
    """For latencies listed in order, with no times. Empty unless each of them can belong to one reply only."""
    replies = list(_replies(events))
    if len(replies) == len(latencies):
        places = list(range(len(replies))) if all(map(_Reply.may_hold, replies, latencies)) else []
    else:
        places = list(_first_places(latencies, replies))
        from_the_end = [len(replies) - 1 - place for place in _first_places(latencies[::-1], replies[::-1])]
        if len(places) < len(latencies) or places != from_the_end[::-1]:
            places = []
    return [latency.timed(platform, replies[place].at_s) for latency, place in zip(latencies, places, strict=False)]


def by_stage(latencies: Iterable[Latency]) -> dict[WaitStage, list[float]]:
    samples_ms = defaultdict(list)
    for latency in latencies:
        for stage, ms in latency.known_stages_ms.items():
            samples_ms[stage].append(ms)
    return samples_ms


def _replies(events: Sequence[Event]) -> Iterator[_Reply]:
    lines = sorted((event for event in events if isinstance(event, CallerSaid | AgentSaid)), key=lambda e: e.at_s)
    for asked, answer in pairwise(lines):
        if isinstance(asked, CallerSaid) and isinstance(answer, AgentSaid):
            yield _Reply(answer.at_s, answer.at_s - (asked.end_s or asked.at_s), is_exact=asked.end_s is not None)


def _first_places(latencies: Sequence[Latency], replies: Sequence[_Reply]) -> Iterator[int]:
    """For each latency in turn, the earliest reply left that it resembles."""
    left = enumerate(replies)
    for latency in latencies:
        for place, reply in left:
            if reply.resembles(latency):
                yield place
                break
