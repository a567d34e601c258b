"""Proof that a setting took effect: the call's behaviour, checked against its snapshot.

A contradiction accuses the engine, so each check leaves room for all that an honest one may do.
"""

from collections.abc import Callable, Iterator
from statistics import median

from calls.engines.turn_taking import GOES_ON_WITHIN_S, USUAL_INTERRUPT_MIN_MS
from calls.record.events import AgentSaid, CallerSaid, Ended, LanguageChanged, ToolCalled
from reviews.analysis.in_force import REPORTED
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import Code, Finding, OverlapRow, Proof, Proved
from reviews.timeline import OverlapKind
from voicelab.profiles.sources import BUILTIN

Outcome = tuple[Proved, str, float | None]

# A speech detector and the review place the edges of one sound a little differently.
EDGE_SLACK_S = 0.35
EDGE_SLACK_SHARE = 0.25
# Something that happens this much later than a threshold was decided by something else.
DECIDED_WITHIN_S = 1.5
TIMER_SLACK_S = 3.0
# Engines count tokens in their own ways.
TOKEN_SLACK_SHARE = 0.25


def proofs_of(call: ReconciledCall) -> list[Proof]:
    found = []
    for key, check in CHECKS.items():
        value = call.snapshot.value(key)
        if value and key not in call.snapshot.unsupported and not _is_assumed(call, key):
            verdict, evidence, at_s = check(call)
            at_s = None if at_s is None else rounded_s(at_s)
            found.append(Proof(key=key, value=value, verdict=verdict, evidence=evidence, at_s=at_s))
    return found


def contradictions(proofs: list[Proof]) -> Iterator[Finding]:
    for proof in proofs:
        if proof.verdict == Proved.CONTRADICTED:
            yield Finding(
                code=Code.SETTING_NOT_HONOURED,
                at_s=proof.at_s,
                evidence=f"{proof.key} is {proof.value}, but the call did not honour it. {proof.evidence}",
                advice="Another value would not help. Check that the agent receives this setting and applies it.",
            )


def _is_assumed(call: ReconciledCall, key: str) -> bool:
    """A default that an export left out is the Lab's guess, so the agent cannot be accused of ignoring it."""
    return not call.ran_in_lab and call.snapshot.settings[key].source == BUILTIN


def _untested(why: str) -> Outcome:
    return Proved.NOT_EXERCISED, why, None


def _earliest_honest_s(threshold_s: float) -> float:
    return threshold_s - max(EDGE_SLACK_S, EDGE_SLACK_SHARE * threshold_s)


def _silence_window(call: ReconciledCall) -> Outcome:
    window_s = (call.number("end_silence_ms") or 0) / 1000
    if call.snapshot.value("early_end_of_turn"):
        return _untested("Turns may end before the window closes, because early_end_of_turn is on.")
    replies = [reply for reply in call.replies if reply.group != "greeting"]
    waits = [(wait_s, reply.caller_end_s) for reply in replies if (wait_s := reply.trusted_wait_s) is not None]
    if not waits:
        return _untested("No wait was measured.")
    shortest_s, at_s = min(waits, key=lambda wait: wait[0])
    if (typical_s := median(wait_s for wait_s, _ in waits)) < _earliest_honest_s(window_s):
        return Proved.CONTRADICTED, f"Replies began after {typical_s:.2f} s at the median.", at_s
    # Where the agent has not confirmed the window, only waits that end just after it show that it was used.
    is_only_sent = call.snapshot.agent_url and call.snapshot.settings["end_silence_ms"].source != REPORTED
    if typical_s > window_s + EDGE_SLACK_S if is_only_sent else shortest_s > window_s + DECIDED_WITHIN_S:
        return _untested("Every reply took so long that the window cannot be seen in it.")
    return Proved.CONFIRMED, f"Replies began after {typical_s:.2f} s at the median.", at_s


def _interruption_threshold(call: ReconciledCall) -> Outcome:
    threshold_s = (call.number("interrupt_min_ms") or 0) / 1000
    if call.snapshot.value("interruptions_enabled") is False:
        return _untested("Interruptions are off.")
    overlaps = [overlap for overlap in call.overlaps if not overlap.unreliable]
    if call.snapshot.engine == "cascade" and 1000 * threshold_s <= USUAL_INTERRUPT_MIN_MS:
        overlaps = [overlap for overlap in overlaps if not _may_stop_it_at_once(call, overlap)]
    stops = [overlap for overlap in overlaps if overlap.voice_stopped]
    early = [overlap for overlap in stops if overlap.talk_over_s < _earliest_honest_s(threshold_s)]
    # Talking on through a sound as long as the threshold is no sign of stopping early.
    held = [sound for sound in overlaps if not sound.voice_stopped and sound.end_s - sound.at_s >= threshold_s]
    if len(early) * 2 > len(stops) + len(held):
        return Proved.CONTRADICTED, f"The agent stopped after {early[0].talk_over_s:.1f} s.", early[0].at_s
    for overlap in stops:
        if overlap not in early and overlap.talk_over_s <= threshold_s + DECIDED_WITHIN_S:
            return Proved.CONFIRMED, f"The agent stopped after {overlap.talk_over_s:.1f} s.", overlap.at_s
    for overlap in overlaps:
        lasted_s = overlap.end_s - overlap.at_s
        if not overlap.voice_stopped and overlap.kind != OverlapKind.NOISE and lasted_s < threshold_s:
            return Proved.CONFIRMED, f"The agent talked through {lasted_s:.1f} s of speech.", overlap.at_s
    return _untested("Nothing that the caller said over the agent tested it.")


def _may_stop_it_at_once(call: ReconciledCall, overlap: OverlapRow) -> bool:
    """The cascade does not wait out the threshold for a caller who goes on, nor for a short word that matters."""
    goes_on = any(0 <= overlap.at_s - reply.reply_start_s <= GOES_ON_WITHIN_S for reply in call.replies)
    is_short = 1000 * (overlap.end_s - overlap.at_s) < (call.number("interrupt_min_ms") or 0)
    return overlap.voice_stopped and (goes_on or (is_short and overlap.kind == OverlapKind.INTERRUPTION))


def _reply_length(call: ReconciledCall) -> Outcome:
    limit = call.number("max_reply_tokens") or 0
    counted = [(said.tokens, said.at_s) for said in call.events(AgentSaid) if said.tokens is not None]
    if not counted:
        return _untested("The replies' tokens were not counted.")
    tokens, at_s = max(counted)
    # The limit holds for each request, and every tool call makes another.
    if tokens > limit * (1 + TOKEN_SLACK_SHARE) * (1 + len(call.events(ToolCalled))):
        return Proved.CONTRADICTED, f"A reply ran to {tokens} tokens.", at_s
    if tokens >= limit - 1:
        return Proved.CONFIRMED, f"A reply stopped at {tokens} tokens.", at_s
    return _untested(f"The longest reply had only {tokens} tokens.")


def _pinned_language(call: ReconciledCall) -> Outcome:
    def differs(language: str) -> bool:
        return (
            language.partition("-")[0].casefold() != str(call.snapshot.value("language")).partition("-")[0].casefold()
        )

    for moved in call.events(LanguageChanged):
        if differs(moved.language):
            return Proved.CONTRADICTED, f"The call moved to {moved.language}.", moved.at_s
    for said in call.events(CallerSaid):
        if said.language and differs(said.language):
            return Proved.CONFIRMED, f"The caller spoke {said.language}, and the call did not follow.", said.at_s
    return _untested("The caller was heard in no other language.")


def _idle_timer(call: ReconciledCall) -> Outcome:
    limit_s = call.number("idle_hangup_s") or 0
    ended = call.events(Ended)
    if not call.has_tracks or not ended or call.correction:
        return _untested("The end of the call was not timed.")
    voice_end_s = max((speech.end_s for speech in call.timeline.voice), default=0.0)
    caller_end_s = max((speech.end_s for speech in call.caller_sounds), default=0.0)
    quiet_s = ended[-1].at_s - max(voice_end_s, caller_end_s)
    if ended[-1].by == "idle_timer":
        # The review may hear a caller whom the engine did not, so only the agent's silence can accuse it.
        early = ended[-1].at_s - voice_end_s < limit_s - TIMER_SLACK_S
        verdict = Proved.CONTRADICTED if early else Proved.CONFIRMED
        return verdict, f"The timer hung up after {quiet_s:.1f} s of silence.", ended[-1].at_s
    # After the caller's turn an engine may be busy, not idle. Noise that the review ignores may reset a timer once.
    if voice_end_s > caller_end_s and quiet_s > 2 * limit_s + TIMER_SLACK_S:
        return Proved.CONTRADICTED, f"The call went on through {quiet_s:.1f} s of silence.", voice_end_s
    return _untested("The call ended before the timer was due.")


def _length_timer(call: ReconciledCall) -> Outcome:
    limit_s = call.number("max_call_s") or 0
    ended = call.events(Ended)
    length_s = ended[-1].at_s if ended else call.timeline.duration_s
    by_timer = bool(ended) and ended[-1].by == "length_timer"
    if call.correction and call.correction.spoiled_s:
        return _untested("The clocks disagree.")
    if length_s > limit_s + TIMER_SLACK_S or (by_timer and length_s < limit_s - TIMER_SLACK_S):
        return Proved.CONTRADICTED, f"The call lasted {length_s:.0f} s.", length_s
    if by_timer:
        return Proved.CONFIRMED, f"The timer hung up at {length_s:.0f} s.", length_s
    return _untested("The call ended before the timer was due.")


CHECKS: dict[str, Callable[[ReconciledCall], Outcome]] = {
    "end_silence_ms": _silence_window,
    "interrupt_min_ms": _interruption_threshold,
    "max_reply_tokens": _reply_length,
    "language": _pinned_language,
    "idle_hangup_s": _idle_timer,
    "max_call_s": _length_timer,
}
