"""Replies that came late."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from calls.events import ReplyKind, WaitStage
from reviews.changes import Move, Steer, first_change, lift, lower
from reviews.platforms import platform_name
from reviews.reconcile import ReconciledCall, rounded_s
from reviews.report import Code, Finding, ReplyRow

SOUND_END_SILENCE_MS = 500
PAUSE_MARGIN_MS = 150
MEASURING_ERROR_S = 0.1
# What a reply needs beyond the silence window, so that a longer window does not itself miss the target.
REPLY_ROOM_MS = 800
UNEXPLAINED = "unexplained"
STAGE_NAMES = {
    WaitStage.END_SILENCE: "end-of-speech silence",
    WaitStage.TRANSCRIPTION: "transcription",
    WaitStage.RETRIEVAL: "retrieval",
    WaitStage.FIRST_TOKEN: "the model's first token",
    WaitStage.TOOL: "a tool call",
    WaitStage.FIRST_CLAUSE: "writing the first clause",
    WaitStage.SPEECH: "speech synthesis",
    WaitStage.PLAYBACK: "playback",
    UNEXPLAINED: "time that no stage explains",
}
SHORT_OPENING = Steer("Open every reply with a very short sentence.")


def slow_replies(call: ReconciledCall) -> Iterator[Finding]:
    for reply, following in zip(call.replies, (*call.replies[1:], None), strict=False):
        # A turn is slow once, however many fillers came before its answer.
        if reply.kind == ReplyKind.GREETING or (following and following.after_filler):
            continue
        wait_s = _wait_s(call, reply)
        if wait_s is not None and wait_s > call.targets.slow_s:
            at_s = reply.caller_end_s if reply.caller_end_s is not None else max(0.0, reply.reply_start_s - wait_s)
            lead = f"{_waited(call, reply)} {wait_s:.1f} s; over {call.targets.slow_s:g} s is slow."
            yield _blamed(call, Code.SLOW_REPLY, [reply], wait_s, lead, rounded_s(at_s), reply.reply_start_s)


def median_over_target(call: ReconciledCall) -> Iterator[Finding]:
    timed = [(reply, wait) for reply in call.replies if (wait := _wait_s(call, reply)) is not None]
    ordinary = [(reply, wait) for reply, wait in timed if reply.group == "reply"]
    if not ordinary:
        return
    replies, wait_s = [reply for reply, _ in ordinary], median(wait for _, wait in ordinary)
    target_s = call.targets.reply_s
    lead = f"{_waited(call, replies[0])} {wait_s:.2f} s at the median; the target is {target_s:g} s."
    if wait_s <= target_s:
        # A window as long as the target cannot meet it, though measuring error may put the median a hair under.
        if (call.number("end_silence_ms") or 0) < 1000 * target_s or wait_s < target_s - MEASURING_ERROR_S:
            return
        lead += " That is within measuring error, and the silence window alone uses up the target."
    yield _blamed(call, Code.MEDIAN_OVER_TARGET, replies, wait_s, lead, None, None)


def _wait_s(call: ReconciledCall, reply: ReplyRow) -> float | None:
    return reply.trusted_wait_s if call.has_tracks else reply.reported_wait_s


def _waited(call: ReconciledCall, reply: ReplyRow) -> str:
    if call.has_tracks:
        return "The caller waited"
    return f"As reported by {platform_name(reply.reported_by or 'the agent')}, and not measured, the caller waited"


def _blamed(
    call: ReconciledCall,
    code: Code,
    replies: Sequence[ReplyRow],
    wait_s: float,
    lead: str,
    at_s: float | None,
    end_s: float | None,
) -> Finding:
    stages_s = _median_stages_s(replies)
    first_token_s = stages_s.get(WaitStage.FIRST_TOKEN, 0.0)
    if first_token_s >= call.targets.model_share * wait_s:
        # Offering a control for the model's own delay would mislead.
        about = "about " if any(reply.first_token_estimated for reply in replies) else ""
        evidence = f"{lead} The model's first token took {about}{first_token_s:.1f} s of it."
        return Finding(code=code, at_s=at_s, end_s=end_s, evidence=evidence, model_limited=True)
    if all(reply.after_filler for reply in replies):
        evidence = f"{lead} Only a filler came sooner."
        advice = "The turn had ended by then, so no setting of turn-taking helps. Speed up the tool or the model."
        return Finding(code=code, at_s=at_s, end_s=end_s, evidence=evidence, advice=advice)
    longest_first = sorted(stages_s, key=stages_s.__getitem__, reverse=True)
    advice = ""
    if not longest_first:
        advice = "Nothing says which stage took the time, so start with the silence window."
    else:
        lead += f" The longest part was {STAGE_NAMES[longest_first[0]]}, {stages_s[longest_first[0]]:.1f} s."
        if longest_first[0] == UNEXPLAINED:
            advice = "Look at the network, the audio buffers and any step that the agent does not time."
    options = [option for stage in (*longest_first, WaitStage.END_SILENCE) for option in _ways_to_shorten(call, stage)]
    if not call.cut_ins:
        options.append(lift("early_end_of_turn", True))
    change = first_change(call.snapshot, [*options, SHORT_OPENING])
    return Finding(code=code, at_s=at_s, end_s=end_s, evidence=lead, advice=advice, change=change)


def _median_stages_s(replies: Sequence[ReplyRow]) -> dict[str, float]:
    samples_ms: dict[str, list[float]] = defaultdict(list)
    for reply in replies:
        for stage, ms in reply.stages_ms.items():
            samples_ms[stage].append(ms)
        if reply.unexplained_ms:
            samples_ms[UNEXPLAINED].append(reply.unexplained_ms)
        if not reply.stages_ms and reply.model_first_token_ms is not None:
            samples_ms[WaitStage.FIRST_TOKEN].append(reply.model_first_token_ms)
    # A stage that a reply lacks took no time in it.
    return {stage: median(ms + [0.0] * (len(replies) - len(ms))) / 1000 for stage, ms in samples_ms.items()}


def _ways_to_shorten(call: ReconciledCall, stage: str) -> list[Move | Steer]:
    match stage:
        case WaitStage.END_SILENCE:
            # With the window unknown, lowering it here would contradict the finding that raises it.
            unknown_and_cut = call.cut_ins and call.number("end_silence_ms") is None
            return [] if unknown_and_cut else [lower("end_silence_ms", window_for_pauses_ms(call))]
        case WaitStage.TRANSCRIPTION:
            return [lift("early_start", True)]
        case WaitStage.RETRIEVAL:
            return [lift("early_start", True), lower("turn_facts", 0)]
        case WaitStage.FIRST_TOKEN:
            return [lift("early_start", True), lower("turn_facts", 1)]
        case WaitStage.FIRST_CLAUSE | WaitStage.SPEECH:
            return [lift("clause_chunking", True), SHORT_OPENING]
        case WaitStage.TOOL:
            return [Steer("Before you use a tool, tell the caller in a few words that you are checking.")]
    return []


def window_for_pauses_ms(call: ReconciledCall) -> int:
    """The shortest sound window that outlasts the pauses in which this caller was cut off."""
    pause_ms = max((1000 * (cut.caller_resumed_s - cut.pause_start_s) for cut in call.cut_ins), default=0)
    wanted_ms = min(pause_ms + PAUSE_MARGIN_MS, call.targets.reply_s * 1000 - REPLY_ROOM_MS, 5000)
    return max(SOUND_END_SILENCE_MS, math.ceil(wanted_ms / 100) * 100)
