"""Whether a call's events and its recording keep the same time, and how to move the events if they do not.

The moments at which events say that speech began or ended are anchors. The clocks disagree when some anchors fall
where that side is silent, and one stretch or one jump puts clearly more of them on the edges heard in the recording.
A jump may be in one track only, when a recorder drops a stretch of one side.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from typing import Literal

from calls.record.events import MOMENT_FIELDS, AgentSaid, CallerSaid, Ended, Event, ReplyTimed, TalkedOver
from reviews.timeline import Speech, Timeline

ON_EDGE_S = 0.35
LEAST_JUMP_S = 1.0
MOST_JUMP_S = 120.0
STRETCH_RANGE = (0.02, 0.25)
# One anchor fits any guess, and a second may by chance.
LEAST_ANCHORS_GAINED = 3
LEAST_SHARE_FITTED = 0.75
# One side's stamps may be rough where the other's are exact, so a jump in one track must be larger and fit better.
LEAST_TRACK_JUMP_S = 1.4
LEAST_TRACK_SHARE_FITTED = 0.85
GUESSES_FROM_ANCHORS = 4
TAIL_ANCHORS = 8

Track = Literal["caller", "agent"]


@dataclass(frozen=True)
class Anchor:
    at_s: float
    edges_s: Sequence[float]
    speech: Sequence[Speech]
    track: Track | None

    def fits(self, moment_s: float) -> bool:
        index = bisect_left(self.edges_s, moment_s - ON_EDGE_S)
        return index < len(self.edges_s) and self.edges_s[index] <= moment_s + ON_EDGE_S

    @property
    def falls_in_silence(self) -> bool:
        index = bisect_left(self.speech, self.at_s + ON_EDGE_S, key=lambda speech: speech.start_s)
        return not self.fits(self.at_s) and not (index and self.at_s <= self.speech[index - 1].end_s)


@dataclass(frozen=True)
class Correction:
    """Turns an event's time into the recording's."""

    stretch: float = 1.0
    jump_s: float = 0.0
    jump_from_s: float = 0.0
    spoiled_s: tuple[float, float] | None = None
    # Set when only this track jumped.
    track: Track | None = None

    def moment(self, event_s: float, track: Track | None = None) -> float:
        if self.track not in (None, track):
            return event_s
        return max(0.0, event_s * self.stretch + (self.jump_s if event_s >= self.jump_from_s else 0.0))

    def move(self, event: Event) -> Event:
        moments = {name: getattr(event, name, None) for name in MOMENT_FIELDS}
        return event.model_copy(
            update={name: self.moment(at, _track_of(event, name)) for name, at in moments.items() if at is not None}
        )

    def fits(self, anchor: Anchor) -> bool:
        return anchor.fits(self.moment(anchor.at_s, anchor.track))


def _track_of(event: Event, field: str) -> Track | None:
    if isinstance(event, AgentSaid | ReplyTimed):
        return "caller" if field == "caller_end_s" else "agent"
    if isinstance(event, CallerSaid | TalkedOver):
        return "agent" if field == "stop_s" else "caller"
    return None


def correction_for(timeline: Timeline, events: Sequence[Event]) -> Correction | None:
    anchors = _anchors(timeline, events)
    if sum(anchor.falls_in_silence for anchor in anchors) < 2:
        return None
    fitted = [anchor.fits(anchor.at_s) for anchor in anchors]
    # Clocks that part never meet again, so the last anchors settle most calls, and rule out most guesses, cheaply.
    tail = anchors[-TAIL_ANCHORS:]
    if fitted[-TAIL_ANCHORS:].count(False) < 2:
        return None
    best, best_fitted = None, sum(fitted) + LEAST_ANCHORS_GAINED - 1
    for guess in (*_guesses(anchors, fitted), *_guesses_for_one_track(anchors, timeline.duration_s)):
        if sum(map(guess.fits, tail)) < LEAST_ANCHORS_GAINED:
            continue
        count = sum(map(guess.fits, anchors))
        if count > best_fitted and count >= LEAST_SHARE_FITTED * len(anchors):
            best, best_fitted = guess, count
    return best or _trimmed_throughout(timeline, anchors)


def _trimmed_throughout(timeline: Timeline, anchors: Sequence[Anchor]) -> Correction | None:
    """A recorder that drops every long silence fits no single guess. One that merely stopped early fits until then."""
    within = [anchor for anchor in anchors if anchor.at_s <= timeline.duration_s]
    astray = [anchor for anchor in within if anchor.falls_in_silence]
    if anchors[-1].at_s < timeline.duration_s + LEAST_JUMP_S or len(astray) < max(
        LEAST_ANCHORS_GAINED, len(within) / 5
    ):
        return None
    agreed_s = [anchor.at_s for anchor in takewhile(lambda anchor: anchor.fits(anchor.at_s), within)]
    return Correction(spoiled_s=(max(agreed_s, default=0.0), math.inf))


def _anchors(timeline: Timeline, events: Sequence[Event]) -> list[Anchor]:
    caller = timeline.caller_sounds
    caller_starts, caller_ends = [s.start_s for s in caller], sorted(s.end_s for s in caller)
    voice_starts, voice_ends = [s.start_s for s in timeline.voice], [s.end_s for s in timeline.voice]
    found: dict[tuple[Track | None, str, float], Anchor] = {}

    def add(track: Track | None, edge: str, at_s: float | None, edges_s: Sequence[float]) -> None:
        if at_s is not None:
            speech = {"caller": caller, "agent": timeline.voice, None: ()}[track]
            found.setdefault((track, edge, round(at_s, 1)), Anchor(at_s, edges_s, speech, track))

    for event in events:
        if isinstance(event, CallerSaid):
            add("caller", "start", event.at_s, caller_starts)
            add("caller", "end", event.end_s, caller_ends)
        elif isinstance(event, AgentSaid):
            add("agent", "start", event.at_s, voice_starts)
            add("agent", "end", event.end_s, voice_ends)
        elif isinstance(event, ReplyTimed):
            add("agent", "start", event.at_s, voice_starts)
            add("caller", "end", event.caller_end_s, caller_ends)
        elif isinstance(event, Ended) and event.by != "fault":
            # A fault may stop the events and the recording at different moments.
            add(None, "end", event.at_s, [timeline.duration_s])
    return sorted(found.values(), key=lambda anchor: anchor.at_s)


def _guesses(anchors: Sequence[Anchor], fitted: Sequence[bool]) -> Iterator[Correction]:
    """Each guess puts one of the last anchors exactly on an edge. Jumps come first, as they withhold less."""
    pairs = [
        (anchor.at_s, edge_s)
        for anchor in anchors[-GUESSES_FROM_ANCHORS:]
        for edge_s in anchor.edges_s
        if anchor.at_s > 0 and abs(edge_s - anchor.at_s) >= LEAST_JUMP_S
    ]
    for at_s, edge_s in pairs:
        if abs(edge_s - at_s) <= MOST_JUMP_S:
            yield _jump(anchors, fitted, edge_s - at_s)
    for at_s, edge_s in pairs:
        if STRETCH_RANGE[0] <= abs(edge_s / at_s - 1) <= STRETCH_RANGE[1]:
            yield Correction(stretch=edge_s / at_s, spoiled_s=(0.0, math.inf))


def _guesses_for_one_track(anchors: Sequence[Anchor], duration_s: float) -> Iterator[Correction]:
    """Only a jump in mid-call that shortens the waits. One that lengthens them may be a delay that the caller heard."""
    shortening: dict[Track, int] = {"agent": -1, "caller": 1}
    for track, sign in shortening.items():
        own = [anchor for anchor in anchors if anchor.track == track]
        fitted = [anchor.fits(anchor.at_s) for anchor in own]
        for guess in _guesses(own, fitted):
            if guess.jump_s * sign < LEAST_TRACK_JUMP_S or not guess.spoiled_s:
                continue
            if sum(map(guess.fits, own)) >= LEAST_TRACK_SHARE_FITTED * len(own):
                # The two tracks never meet again, so no later wait or overlap is what the caller heard.
                yield replace(guess, track=track, spoiled_s=(guess.spoiled_s[0], duration_s))


def _jump(anchors: Sequence[Anchor], fitted: Sequence[bool], jump_s: float) -> Correction:
    lead = [0, *accumulate(fit - a.fits(a.at_s + jump_s) for a, fit in zip(anchors, fitted, strict=True))]
    first_moved = max(range(len(anchors)), key=lead.__getitem__)
    if first_moved == 0:
        # The two merely began at different moments, which spoils nothing.
        return Correction(jump_s=jump_s)
    while not anchors[first_moved].fits(anchors[first_moved].at_s + jump_s) and first_moved < len(anchors) - 1:
        first_moved += 1
    before_s, after_s = anchors[first_moved - 1].at_s, anchors[first_moved].at_s
    spoiled_s = sorted((before_s, max(0.0, after_s + jump_s)))
    return Correction(jump_s=jump_s, jump_from_s=after_s, spoiled_s=(spoiled_s[0], spoiled_s[1]))
