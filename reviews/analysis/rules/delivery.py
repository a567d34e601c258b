"""Replies that did not arrive whole: the agent stalled in one, or its audio dropped out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby

from reviews.analysis import phrases
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import Code, Finding
from reviews.timeline import Speech

# Anything shorter is a dropout, or a breath.
SHORTEST_STALL_S, SHORTEST_QUIET_STALL_S = 1.5, 3.0
# A voice that stops this soon after a sound of the caller's may have stopped for it.
YIELDS_WITHIN_S = 1.5
# Without words, anything briefer may be a filler before the silence, or a prompt after it.
LONGER_THAN_A_PROMPT_S, LONGER_THAN_AN_OKAY_S = 2.5, 1.2
UNFINISHED = re.compile(r"(\b(an?|the|and|or|but|of|to|your|our|my|because|if)[\s.…]*|[,;:–—-]\s*)$")
IDLE_PROMPT = re.compile(r"\b(you (still )?(there|with me|hear me)|anyone there|didn't hear)\b|^hello$")
STALL_ADVICE = (
    "The reply had begun, so no setting of turn-taking helps. Look in the agent's log at this moment for a model or "
    "speech stream that stopped, or a tool called in mid-sentence."
)
CHOPPY_ADVICE = (
    "Audio came more slowly than it was played, or packets were lost. Look at the speech service's speed, the "
    "playback buffer, the machine's load and the network."
)


def stalled_replies(call: ReconciledCall) -> Iterator[Finding]:
    for turn, until_s in stalls(call).items():
        said = f" after {phrases.quoted('…' + ' '.join(turn.text.split()[-6:]))}" if turn.text else ""
        yield Finding(
            code=Code.STALLED_REPLY,
            at_s=rounded_s(turn.end_s),
            end_s=rounded_s(until_s),
            evidence=f"The agent broke off{said}, and said nothing for {until_s - turn.end_s:.1f} s.",
            advice=STALL_ADVICE,
        )


def stalls(call: ReconciledCall) -> dict[Speech, float]:
    """Each turn that broke off for no sound of the caller's, and when somebody next spoke."""
    voice, found = call.timeline.voice, {}
    stopped = {overlap.voice for overlap in call.timeline.overlaps if overlap.voice_stopped}
    for turn, following in zip(voice, (*voice[1:], None), strict=False):
        caller = _next_sound(call, turn.end_s - YIELDS_WITHIN_S)
        after = min(filter(None, (following, caller)), key=lambda speech: speech.start_s, default=None)
        if after is None or after.start_s - turn.end_s < SHORTEST_STALL_S or turn in stopped or turn in call.fillers:
            continue
        if _was_unfinished(call, turn, after, went_on=after is following) and call.trusted(turn.end_s, after.start_s):
            found[turn] = after.start_s
    return found


def choppy_audio(call: ReconciledCall) -> Iterator[Finding]:
    """Once for each of the caller's turns whose reply suffered."""
    dropouts = [
        (from_s, until_s)
        for from_s, until_s in call.timeline.dropouts
        if call.trusted(from_s, until_s)
        and not ((caller := _next_sound(call, from_s - YIELDS_WITHIN_S / 3)) and caller.start_s < until_s)
    ]
    if len(dropouts) < 2:
        return
    starts_s = [turn.start_s for turn in call.timeline.caller]
    for _, group in groupby(dropouts, lambda dropout: bisect_right(starts_s, dropout[0])):
        gaps = list(group)
        times = "once" if len(gaps) == 1 else f"{len(gaps)} times"
        yield Finding(
            code=Code.CHOPPY_AUDIO,
            at_s=rounded_s(gaps[0][0]),
            end_s=rounded_s(gaps[-1][1]),
            evidence=f"The agent dropped out in mid-sound {times} in this reply, "
            f"for {sum(until_s - from_s for from_s, until_s in gaps):.1f} s in all.",
            advice=CHOPPY_ADVICE,
        )


def _next_sound(call: ReconciledCall, from_s: float) -> Speech | None:
    """The caller's first sound that ends after this moment."""
    sounds = call.caller_sounds
    index = bisect_left(sounds, from_s, key=lambda speech: speech.start_s)
    return next((speech for speech in sounds[max(index - 1, 0) : index + 1] if speech.end_s > from_s), None)


def _was_unfinished(call: ReconciledCall, turn: Speech, after: Speech, *, went_on: bool) -> bool:
    """The sound and the words are each too weak alone: clips are trimmed, and Whisper rounds sentences off."""
    was_cut, is_long = turn.end_s in call.timeline.cuts_s, after.start_s - turn.end_s >= SHORTEST_QUIET_STALL_S
    # On one track the caller may have stopped it unheard, and an agent that stops in error goes on sooner than this.
    was_cut = was_cut and (is_long or not call.timeline.is_one_track)
    said, said_next = turn.text or "", phrases.plain(after.text or "")
    if UNFINISHED.search(said):
        return was_cut or (went_on and is_long)
    if not went_on or phrases.ends_by_asking_to_hold(said) or IDLE_PROMPT.search(said_next):
        return False
    both_long = min(speech.end_s - speech.start_s for speech in (turn, after)) >= LONGER_THAN_A_PROMPT_S
    ended_abruptly = turn.end_s in call.timeline.abrupt_ends_s and not phrases.hands_over(said)
    # A noise gate clips a lone "okay" as sharply as a stall would.
    was_cut = was_cut and turn.end_s - turn.start_s >= LONGER_THAN_AN_OKAY_S
    return was_cut or (ended_abruptly and is_long and both_long)
