"""Replies that never came: callers left unheard, dead air, and calls that a fault ended."""

import math
from collections.abc import Iterator

from calls.record.events import AgentSaid, CallerSaid, Ended, ReplyKind
from reviews.analysis import phrases
from reviews.analysis.clocks import ON_EDGE_S
from reviews.analysis.recommendations import Adjustment, Steer, first_change, lift, lower
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.analysis.rules.blame import window_for_pauses_ms
from reviews.analysis.rules.delivery import stalls
from reviews.report import Code, Finding
from reviews.timeline import Speech, latest_begun, under_way

# Without words, a last turn this short is as likely "bye" as a question.
SHORT_FAREWELL_S = 1.0
# A caller who was asked something may think, or look for a card. The agent has this many long gaps to check on them.
GAPS_TO_THINK = 2
HAND_OVER = Steer("End each reply with a question or a next step, so that the caller knows it is their turn.")


def unheard_callers(call: ReconciledCall) -> Iterator[Finding]:
    turns = call.timeline.caller
    answered = {reply.caller for reply in call.timeline.replies} - call.put_off.keys()
    for turn, following in zip(turns, (*turns[1:], None), strict=False):
        until_s = following.start_s if following else call.timeline.duration_s
        filler = call.put_off.get(turn)
        gap_s = until_s - (filler or turn).end_s
        if turn in answered or gap_s < call.targets.unheard_after_s or not call.trusted(turn.end_s, until_s):
            continue
        words = call.caller_words(turn)
        if (not filler and _voice_went_on(call, turn, until_s)) or _needs_no_reply(
            turn, words, is_last=following is None
        ):
            continue
        said = f"said {phrases.quoted(words)}" if words else "spoke"
        then = "they spoke again" if following else "the call ended"
        if filler:
            got, change = "a filler, and no answer", None
            advice = "The agent put the caller off and did not come back. Look in the agent's log for a tool that hung."
        else:
            got, change = "no reply", first_change(call.snapshot, _ways_to_hear(call, turn))
            advice = "" if change else _why_no_setting_helps(call, turn)
        yield Finding(
            code=Code.UNHEARD_CALLER,
            at_s=rounded_s(turn.end_s),
            end_s=rounded_s(until_s),
            evidence=f"The caller {said} and had {got} in the {gap_s:.1f} s before {then}.",
            advice=advice,
            change=change,
        )


def failed_calls(call: ReconciledCall) -> Iterator[Finding]:
    if ended := next((ended for ended in call.events(Ended) if ended.by == "fault"), None):
        yield Finding(
            code=Code.CALL_FAILED,
            at_s=rounded_s(ended.at_s),
            evidence=f"A fault ended the call. {ended.reason}".strip(),
            advice="Put the fault right and call again: the figures cover only the part before it.",
        )


def never_answered(call: ReconciledCall) -> Iterator[Finding]:
    timeline = call.timeline
    if not timeline.is_recorded or timeline.voice or timeline.unattributed or call.events(AgentSaid):
        return
    heard = "only the caller speaks" if timeline.caller else "there is no speech"
    sounds = ", only ringing or other sounds" if timeline.fills and not timeline.caller else ""
    yield Finding(
        code=Code.NOT_ANSWERED,
        evidence=f"Nobody answered: {heard} in the recording{sounds}.",
        advice="Look at whether the call reached the agent, and whether the recorder kept both sides.",
    )


def long_gaps(call: ReconciledCall) -> Iterator[Finding]:
    """Silence after the caller or a filler is a wait, or goes unheard, so only that after an answer is left."""
    if not call.has_tracks:
        return
    turns = [(speech, False) for speech in call.timeline.caller]
    stalled = stalls(call)
    turns += [(speech, speech not in call.fillers and speech not in stalled) for speech in call.timeline.voice]
    end = Speech(call.timeline.duration_s, call.timeline.duration_s)
    last, after_answer = Speech(0.0, 0.0), True
    for speech, is_answer in [*sorted(turns, key=lambda turn: turn[0].start_s), (end, False)]:
        is_long = speech.start_s - last.end_s > call.targets.long_gap_s
        if after_answer and is_long and call.trusted(last.end_s, speech.start_s):
            yield from _dead_air(call, last, speech.start_s, closes=speech is end)
        if speech.end_s > last.end_s:
            last, after_answer = speech, is_answer


def hear_fainter_speech(call: ReconciledCall) -> Adjustment:
    if call.snapshot.engine == "gemini_live":
        # It has two levels, and 0.5 already selects the higher.
        return lift("interrupt_sensitivity", 0.5)
    present = call.number("interrupt_sensitivity")
    return lift("interrupt_sensitivity", min(1.0, round((0.5 if present is None else present) + 0.2, 2)))


def _voice_went_on(call: ReconciledCall, turn: Speech, until_s: float) -> bool:
    """Whether the agent was heard in the gap for longer than it takes to yield."""
    if (voice := latest_begun(call.timeline.voice, until_s)) is None:
        return False
    if voice.start_s > turn.start_s:
        return voice.end_s > turn.end_s
    return voice.end_s > turn.end_s and voice.end_s - turn.start_s > call.targets.ignored_after_s


def _needs_no_reply(turn: Speech, words: str | None, *, is_last: bool) -> bool:
    if not is_last:
        return False
    return phrases.is_farewell(words) if words else turn.end_s - turn.start_s < SHORT_FAREWELL_S


def _agent_took_down(call: ReconciledCall, turn: Speech) -> bool:
    return any(said.text.strip() for said in call.events(CallerSaid, turn.start_s - ON_EDGE_S, turn.end_s))


def _ways_to_hear(call: ReconciledCall, turn: Speech) -> Iterator[Adjustment | Steer]:
    """Keener hearing helps only if the words were missed, and an instruction only if they reached the model."""
    if (call.number("end_silence_ms") or 0) >= call.targets.unheard_after_s * 1000 / 2:
        yield lower("end_silence_ms", window_for_pauses_ms(call))
    taken_down = _agent_took_down(call, turn)
    # Without the agent's own transcript, nothing says whether it missed the words.
    if not taken_down and (call.ran_in_lab or call.logs_the_caller):
        # The cascade uses its sensitivity only while the agent is speaking.
        if call.snapshot.engine != "cascade" or under_way(call.timeline.voice, turn.start_s):
            yield hear_fainter_speech(call)
        if call.snapshot.value("noise_cancellation"):
            yield lower("noise_cancellation", False)
    if taken_down:
        yield Steer("Always answer the caller, if only to ask them to say it again.")


def _why_no_setting_helps(call: ReconciledCall, turn: Speech) -> str:
    if call.ran_in_lab and not _agent_took_down(call, turn):
        return (
            "The engine took down no words for this turn, and no setting of it can help. "
            "Check the caller's level in the recording, and the transcription model."
        )
    return "Look in the agent's log for whether it took down these words and, if it did, why no reply followed."


def _dead_air(call: ReconciledCall, last: Speech, until_s: float, *, closes: bool) -> Iterator[Finding]:
    """What would have filled a silence depends on what the agent said last."""
    gap_s, words = until_s - last.end_s, _logged_words(call, last) or last.text or ""
    options: list[Adjustment | Steer] = [lower("idle_hangup_s", math.floor(call.targets.long_gap_s))] if closes else []
    may_be_thinking = gap_s <= GAPS_TO_THINK * call.targets.long_gap_s and not closes
    scored = True
    if not last.end_s:
        after, advice = " at the start", "Look at whether the agent speaks first, and how long it takes to start up."
        options = [lift("greeting", "Hello, how can I help?")] if call.snapshot.value("greeting") == "" else []
    elif phrases.ends_by_asking_to_hold(words):
        after, advice = " after the agent asked the caller to hold", "Look in the agent's log for a slow or hung tool."
        options = []
    elif phrases.hands_over(words):
        if may_be_thinking:
            return
        after, advice = " after the agent's question", "Have the agent check on a caller who stays silent."
    elif words and may_be_thinking and _is_greeting(call, last):
        # A greeting hands over the turn, even if its closing question was misheard.
        return
    elif closes and phrases.says_goodbye(words):
        after, advice = " after the agent's goodbye", "Have the agent hang up once it has taken its leave."
    elif words and may_be_thinking and not _logged_words(call, last):
        # Only a question mark tells many a question from a statement, and a transcriber guesses at those.
        after, advice = "", "The transcript may have missed a question. Listen to the reply before it."
        scored = False
    elif words:
        after, advice = "", "Listen to whether the reply before it made clear whose turn it was."
        options.append(HAND_OVER)
    else:
        after, advice = "", "Without the words, nothing says whose turn it was. Listen to the reply before it."
        scored = not may_be_thinking
    change = first_change(call.snapshot, options)
    yield Finding(
        code=Code.LONG_GAP,
        at_s=rounded_s(last.end_s),
        end_s=rounded_s(until_s),
        evidence=f"Nobody spoke for {gap_s:.1f} s{after}.",
        advice="" if change else advice,
        scored=scored,
        change=change,
    )


def _is_greeting(call: ReconciledCall, speech: Speech) -> bool:
    kinds = [reply.kind for reply in call.replies if reply.reply_start_s == rounded_s(speech.start_s)]
    return ReplyKind.GREETING in kinds if kinds else speech == call.timeline.voice[0]


def _logged_words(call: ReconciledCall, speech: Speech) -> str:
    said = call.events(AgentSaid, speech.start_s - ON_EDGE_S, speech.end_s)
    return " ".join(event.text for event in said)
