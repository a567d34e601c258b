"""An agent that took its own echo for the caller, or heard the caller and threw the words away."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby

from calls.backchannels import is_backchannel, spoken_words
from calls.record.events import AgentSaid, CallerSaid, WordsDiscarded
from reviews.analysis import phrases
from reviews.analysis.clocks import ON_EDGE_S
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import Code, Finding
from reviews.timeline import START, FaultKind, Speech

# An echo is no later than this, and an agent that stops this soon after a sound may have stopped for it.
LATEST_ECHO_S, YIELDS_WITHIN_S = 1.0, 1.5
# After a longer silence, an agent that speaks again is checking on the caller.
ANSWERS_WITHIN_S = 4.0
LONGER_THAN_A_BREATH_S = 1.0
ECHOED_WORDS = 3
# By sound alone: so many breaks in mid-word, or fresh starts in a row after a long pause or after any.
FEWEST_BREAKS, FEWEST_LONG_PAUSES, FEWEST_PAUSES = 2, 3, 8
ECHO_ADVICE = (
    "No setting of turn-taking cures this. Cancel echo on the caller's audio, against what the agent played, before "
    "speech is detected or transcribed."
)


def answered_echoes(call: ReconciledCall) -> Iterator[Finding]:
    has_echo = any(fault.kind is FaultKind.ECHO for fault in call.timeline.faults)
    if taken := [said for said in call.events(CallerSaid) if _was_its_own_sound(call, said, has_echo)]:
        moments_s = [said.at_s for said in taken]
        evidence = f"The agent took its own sound for the caller's {phrases.quoted(taken[0].text)}, and answered it."
    elif has_echo and not call.logs_the_caller and (moments_s := _unprompted_starts_s(call)):
        evidence = (
            "The agent's sound returns on the caller's track, and it started afresh when only that had been heard."
        )
    else:
        return
    yield Finding(
        code=Code.ANSWERS_OWN_ECHO,
        at_s=rounded_s(moments_s[0]),
        end_s=rounded_s(moments_s[-1]) if len(moments_s) > 1 else None,
        evidence=evidence + f" It did so {len(moments_s)} times." * (len(moments_s) > 1),
        advice=ECHO_ADVICE,
    )


def _was_its_own_sound(call: ReconciledCall, said: CallerSaid, has_echo: bool) -> bool:
    end_s, words = said.end_s or said.at_s, spoken_words(said.text)
    if not words or call.events(WordsDiscarded, said.at_s, end_s):
        return False
    if not call.events(AgentSaid, end_s, end_s + ANSWERS_WITHIN_S):
        return False
    # A caller who repeats the agent's words does so after hearing them, not as they begin.
    for line in call.events(AgentSaid, max(0.0, said.at_s - LATEST_ECHO_S), said.at_s):
        if len(words) >= ECHOED_WORDS and words[:ECHOED_WORDS] == spoken_words(line.text)[:ECHOED_WORDS]:
            return True
    return (
        has_echo
        and _any_between(call.timeline.voice, said.at_s - LATEST_ECHO_S, said.at_s)
        and not _any_between(call.caller_sounds, said.at_s - ON_EDGE_S, end_s + ON_EDGE_S)
        and not call.spoiled(said.at_s, end_s)
    )


def _unprompted_starts_s(call: ReconciledCall) -> list[float]:
    """A pause between two sentences sounds the same as one restart, so it takes several."""
    timeline = call.timeline
    pauses = [
        (from_s, until_s)
        for from_s, until_s in timeline.voice_pauses
        if until_s - from_s < ANSWERS_WITHIN_S and not _any_between(timeline.caller, from_s - YIELDS_WITHIN_S, until_s)
    ]
    breaks = [
        (from_s, until_s)
        for from_s, until_s in pauses
        if from_s in timeline.cuts_s and not _any_between(call.caller_sounds, from_s - YIELDS_WITHIN_S, until_s)
    ]
    found = set(breaks if len(breaks) >= FEWEST_BREAKS else ())
    for _, group in groupby(pauses, lambda pause: bisect_left(timeline.caller, pause[0], key=START)):
        run = list(group)
        long_pauses = sum(until_s - from_s >= LONGER_THAN_A_BREATH_S for from_s, until_s in run)
        if long_pauses >= FEWEST_LONG_PAUSES or len(run) >= FEWEST_PAUSES:
            found.update(run)
    return sorted(until_s for _, until_s in found)


def dropped_words(call: ReconciledCall) -> Iterator[Finding]:
    for discard in call.events(WordsDiscarded):
        end_s = discard.end_s or discard.at_s
        heard = (sound.text for sound in call.caller_sounds if sound.start_s <= end_s and discard.at_s < sound.end_s)
        words = discard.text if spoken_words(discard.text) else " ".join(filter(None, heard))
        if not spoken_words(words) or is_backchannel(words) or phrases.is_farewell(words):
            continue
        if words != discard.text:
            why, advice = (
                "The agent's transcriber found no words in it.",
                "Look at the transcriber: try a larger model.",
            )
        elif discard.reason == "hung_up":
            why, advice = "The agent hung up instead.", "Have the agent ask whether there is anything else first."
        else:
            why, advice = "The agent discarded it.", "Look at what the agent does with words spoken over its replies."
        yield Finding(
            code=Code.DROPPED_WORDS,
            at_s=rounded_s(discard.at_s),
            end_s=rounded_s(end_s),
            evidence=f"The caller said {phrases.quoted(words)}, which never reached the model. {why}",
            advice=advice,
            # Where two transcribers disagree over a short sound, the review's may be the one that is wrong.
            scored=words == discard.text,
        )


def _any_between(sounds: Sequence[Speech], from_s: float, until_s: float) -> bool:
    latest = bisect_left(sounds, until_s, key=START) - 1
    return latest >= 0 and sounds[latest].end_s > from_s
