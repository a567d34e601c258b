"""The voice talking on when it should stop, and stopping when it should talk on."""

import math
from collections.abc import Iterator

from reviews import phrases
from reviews.changes import Move, first_change, lift, lower
from reviews.reconcile import ReconciledCall, to_ms
from reviews.report import Change, Code, Finding, OverlapRow
from reviews.rules.waits import hear_fainter_speech
from reviews.timeline import OverlapKind

SOUND_THRESHOLD_MS = 600
# Outside this range the threshold is the cause, whatever else happened on the call.
PLAUSIBLE_THRESHOLD_MS = (400, 1000)
SOUND_MARGIN_MS = 100
BY_WORDS = lift("interrupt_min_words", 2)
# Audio that plays this long after the decision to stop was already queued.
QUEUED_AUDIO_S = 1.0


def interruption_faults(call: ReconciledCall) -> Iterator[Finding]:
    """Both faults pull on one threshold, so they are weighed together and never get opposite changes."""
    overlaps = [overlap for overlap in call.overlaps if not overlap.unreliable]
    ignored = [
        overlap
        for overlap in overlaps
        if overlap.kind == OverlapKind.INTERRUPTION and overlap.talk_over_s > call.targets.ignored_after_s
    ]
    false_stops = [
        overlap for overlap in overlaps if overlap.kind != OverlapKind.INTERRUPTION and overlap.voice_stopped
    ]
    undetected = [overlap for overlap in ignored if not _played_on_after_stop(call, overlap)]
    for_ignored = first_change(call.snapshot, _ways_to_yield(call))
    for_false_stops = first_change(call.snapshot, _ways_to_talk_on(call, false_stops))
    if undetected and false_stops:
        for_ignored = for_false_stops = first_change(call.snapshot, _ways_to_do_both(call))
        yield Finding(
            code=Code.TRADE_OFF,
            evidence="The voice both stopped for a sound that was no interruption and talked over one that was.",
            advice="Moving a sound duration threshold either way trades one fault for the other. "
            "Let the words decide instead.",
            scored=False,
            change=for_ignored,
        )
    for overlap in ignored:
        yield _ignored(call, overlap, for_ignored)
    for overlap in false_stops:
        sound = "a noise" if overlap.kind == OverlapKind.NOISE else _named(overlap, "a backchannel")
        yield Finding(
            code=Code.FALSE_STOP,
            at_s=overlap.at_s,
            end_s=to_ms(overlap.at_s + overlap.talk_over_s),
            evidence=f"The voice stopped for {sound}, which lasted {overlap.end_s - overlap.at_s:.1f} s.",
            change=for_false_stops,
        )


def _ignored(call: ReconciledCall, overlap: OverlapRow, change: Change | None) -> Finding:
    evidence = f"The voice talked over {_named(overlap, 'the caller')} for {overlap.talk_over_s:.1f} s."
    advice = ""
    if _played_on_after_stop(call, overlap):
        evidence += f" The agent decided to stop after {overlap.decided_after_s:.1f} s, but its audio played on."
        advice = "Buffered audio was not cleared; sensitivity is not the cause. Flush playback on an interruption."
        change = None
    return Finding(
        code=Code.IGNORED_INTERRUPTION,
        at_s=overlap.at_s,
        end_s=to_ms(overlap.at_s + overlap.talk_over_s),
        evidence=evidence,
        advice=advice,
        change=change,
    )


def _named(overlap: OverlapRow, otherwise: str) -> str:
    return phrases.quoted(overlap.text, 40) if overlap.text else otherwise


def _played_on_after_stop(call: ReconciledCall, overlap: OverlapRow) -> bool:
    decided_s = overlap.decided_after_s
    if decided_s is None or decided_s > call.targets.ignored_after_s:
        return False
    return overlap.talk_over_s - decided_s > QUEUED_AUDIO_S


def _ways_to_yield(call: ReconciledCall) -> Iterator[Move]:
    if call.snapshot.value("interruptions_enabled") is False:
        yield lift("interruptions_enabled", True)
    words = call.number("interrupt_min_words") or 0
    if words > 2 and (call.number("interrupt_min_ms") or 0) <= PLAUSIBLE_THRESHOLD_MS[1]:
        yield lower("interrupt_min_words", 2)
    yield lower("interrupt_min_ms", SOUND_THRESHOLD_MS)
    if words:
        yield lower("interrupt_min_words", 0)
    yield hear_fainter_speech(call)
    yield lower("interrupt_min_ms", PLAUSIBLE_THRESHOLD_MS[0])


def _ways_to_talk_on(call: ReconciledCall, false_stops: list[OverlapRow]) -> Iterator[Move]:
    longest_ms = max((1000 * (overlap.end_s - overlap.at_s) for overlap in false_stops), default=0)
    outlasting_ms = math.ceil(round(longest_ms + SOUND_MARGIN_MS) / 100) * 100
    yield lift("interrupt_min_ms", min(max(SOUND_THRESHOLD_MS, outlasting_ms), PLAUSIBLE_THRESHOLD_MS[1]))
    if any(overlap.kind == OverlapKind.NOISE for overlap in false_stops):
        yield lift("noise_cancellation", True)
    yield BY_WORDS
    yield lift("interrupt_min_words", 3)
    yield lift("interrupt_min_ms", PLAUSIBLE_THRESHOLD_MS[1])


def _ways_to_do_both(call: ReconciledCall) -> Iterator[Move]:
    threshold_ms = call.number("interrupt_min_ms")
    if threshold_ms is not None and threshold_ms > PLAUSIBLE_THRESHOLD_MS[1]:
        yield lower("interrupt_min_ms", SOUND_THRESHOLD_MS)
    if threshold_ms is not None and threshold_ms < PLAUSIBLE_THRESHOLD_MS[0] and call.ran_in_lab:
        yield lift("interrupt_min_ms", SOUND_THRESHOLD_MS)
    yield BY_WORDS
    yield hear_fainter_speech(call)
