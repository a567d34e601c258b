"""The agent talking on when it should stop, and stopping when it should talk on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from reviews.analysis import phrases
from reviews.analysis.recommendations import Adjustment, first_change, lift, lower
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.analysis.rules.silences import hear_fainter_speech
from reviews.report import Code, Finding, OverlapRow, Recommendation
from reviews.timeline import OverlapKind

SOUND_THRESHOLD_MS = 600
# Outside this range the threshold is the cause, whatever else happened on the call.
PLAUSIBLE_THRESHOLD_MS = (400, 1000)
SOUND_MARGIN_MS = 100
SHORTEST_THRESHOLD_MS = 100
SOUND_WORDS = 2
MOST_WORDS = 10
# Audio that plays this long after the decision to stop was already queued.
QUEUED_AUDIO_S = 1.0


class Remedy(NamedTuple):
    for_ignored: Recommendation | None
    for_false_stops: Recommendation | None
    advice: str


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
    for_ignored = first_change(call.snapshot, _ways_to_yield(call, undetected))
    for_false_stops = first_change(call.snapshot, _ways_to_talk_on(call, false_stops))
    if undetected and false_stops:
        for_ignored, for_false_stops, advice = _weighed(call, undetected, false_stops)
        yield Finding(
            code=Code.TRADE_OFF,
            evidence="The agent both stopped for a sound that was no interruption and talked over one that was.",
            advice=f"Moving a sound duration threshold either way trades one fault for the other. {advice}",
            change=for_false_stops,
        )
    for overlap in ignored:
        yield _ignored(call, overlap, for_ignored)
    for overlap in false_stops:
        sound = "a noise" if overlap.kind == OverlapKind.NOISE else _named(overlap, "a backchannel")
        yield Finding(
            code=Code.FALSE_STOP,
            at_s=overlap.at_s,
            end_s=rounded_s(overlap.at_s + overlap.talk_over_s),
            evidence=f"The agent stopped for {sound}, which lasted {overlap.end_s - overlap.at_s:.1f} s.",
            change=for_false_stops,
        )


def _ignored(call: ReconciledCall, overlap: OverlapRow, change: Recommendation | None) -> Finding:
    evidence = f"The agent talked over {_named(overlap, 'the caller')} for {overlap.talk_over_s:.1f} s."
    advice = ""
    if _played_on_after_stop(call, overlap):
        evidence += f" The agent decided to stop after {overlap.decided_after_s:.1f} s, but its audio played on."
        advice = "Buffered audio was not cleared; sensitivity is not the cause. Flush playback on an interruption."
        change = None
    elif _length_ms(overlap) < (threshold_ms := call.number("interrupt_min_ms") or 0):
        evidence += f" The sound lasted {_length_ms(overlap)} ms, short of the {threshold_ms:g} ms needed to interrupt."
    return Finding(
        code=Code.IGNORED_INTERRUPTION,
        at_s=overlap.at_s,
        end_s=rounded_s(overlap.at_s + overlap.talk_over_s),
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


def _length_ms(overlap: OverlapRow) -> int:
    return round(1000 * (overlap.end_s - overlap.at_s))


def _word_counts(overlaps: list[OverlapRow]) -> list[int]:
    return [count for overlap in overlaps if (count := len(phrases.plain(overlap.text or "").split()))]


def _ways_to_yield(call: ReconciledCall, ignored: list[OverlapRow]) -> Iterator[Adjustment]:
    if call.snapshot.value("interruptions_enabled") is False:
        yield lift("interruptions_enabled", True)
    threshold_ms, words = call.number("interrupt_min_ms"), call.number("interrupt_min_words") or 0
    shortest_ms = min(map(_length_ms, ignored), default=PLAUSIBLE_THRESHOLD_MS[1])
    if threshold_ms is None or shortest_ms < threshold_ms:
        outlasted_ms = (shortest_ms - SOUND_MARGIN_MS) // 100 * 100
        yield lower("interrupt_min_ms", min(SOUND_THRESHOLD_MS, max(SHORTEST_THRESHOLD_MS, outlasted_ms)))
    fewest_words = min([SOUND_WORDS, *_word_counts(ignored)])
    if words > fewest_words and (threshold_ms or 0) <= PLAUSIBLE_THRESHOLD_MS[1]:
        yield lower("interrupt_min_words", fewest_words)
    # The Lab's engines count only what they hear as speech. Elsewhere a brief threshold that was outlasted is no cause.
    may_be_threshold = call.ran_in_lab or threshold_ms is None or threshold_ms > PLAUSIBLE_THRESHOLD_MS[1]
    if may_be_threshold:
        yield lower("interrupt_min_ms", SOUND_THRESHOLD_MS)
    if words:
        yield lower("interrupt_min_words", 0)
    yield hear_fainter_speech(call)
    if may_be_threshold:
        yield lower("interrupt_min_ms", PLAUSIBLE_THRESHOLD_MS[0])


def _ways_to_talk_on(call: ReconciledCall, false_stops: list[OverlapRow]) -> Iterator[Adjustment]:
    if call.snapshot.platform in ("livekit", "pipecat") and _word_counts(false_stops):
        # LiveKit also stops for any final transcript. Pipecat's duration also hides a caller who goes on after a pause.
        yield lift("interrupt_min_words", SOUND_WORDS)
    outlasting_ms = math.ceil((max(map(_length_ms, false_stops), default=0) + SOUND_MARGIN_MS) / 100) * 100
    yield lift("interrupt_min_ms", min(max(SOUND_THRESHOLD_MS, outlasting_ms), PLAUSIBLE_THRESHOLD_MS[1]))
    if any(overlap.kind == OverlapKind.NOISE for overlap in false_stops):
        yield lift("noise_cancellation", True)
    yield lift("interrupt_min_words", SOUND_WORDS)
    yield lift("interrupt_min_words", 3)
    yield lift("interrupt_min_ms", PLAUSIBLE_THRESHOLD_MS[1])


def _weighed(call: ReconciledCall, ignored: list[OverlapRow], false_stops: list[OverlapRow]) -> Remedy:
    snapshot, threshold_ms = call.snapshot, call.number("interrupt_min_ms")
    to_yield = [move for move in _ways_to_yield(call, ignored) if move.key != "interrupt_min_words"]
    apart_from_threshold = first_change(snapshot, (move for move in to_yield if move.key != "interrupt_min_ms"))
    too_eager = call.ran_in_lab and threshold_ms is not None and threshold_ms < PLAUSIBLE_THRESHOLD_MS[0]
    if too_eager and max(map(_length_ms, false_stops)) < SOUND_THRESHOLD_MS < min(map(_length_ms, ignored)):
        longer = first_change(snapshot, [lift("interrupt_min_ms", SOUND_THRESHOLD_MS)])
        return Remedy(apart_from_threshold, longer, "Here, though, one threshold lies between the two kinds of sound.")

    words = min(MOST_WORDS, max([SOUND_WORDS, *(count + 1 for count in _word_counts(false_stops))]))
    by_words = first_change(snapshot, [lift("interrupt_min_words", words)])
    if by_words is None:
        too_patient = (threshold_ms or 0) > PLAUSIBLE_THRESHOLD_MS[1]
        for_ignored = first_change(snapshot, to_yield) if too_patient else apart_from_threshold
        return Remedy(for_ignored, None, "No setting here tells the two apart, so choose which fault matters more.")
    if any(count < words for count in _word_counts(ignored)):
        advice = (
            "Requiring more words cures only the false stop: the interruption had too few words to pass as well. "
            "No setting cures both, so choose which fault matters more."
        )
        return Remedy(None, by_words, advice)
    if snapshot.platform == "vapi":
        # There the words replace the duration.
        return Remedy(by_words, by_words, "Let the words decide instead.")
    advice = (
        "Requiring more words cures the false stop. It cannot cure the ignored interruption where words count only "
        "once a sound has outlasted the threshold, as on the cascade; that takes a change of its own, made with it."
    )
    return Remedy(first_change(snapshot, to_yield), by_words, advice)
