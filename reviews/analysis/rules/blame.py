"""Where a wait went, and what could shorten it. A change is offered only for a part that the call shows to be long."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_high

from calls.record.events import PauseHeld, ReplyKind, WaitStage
from reviews.analysis.platforms import platform_of
from reviews.analysis.recommendations import (
    LEAST_SAVING_S,
    WINDOW_SLACK_S,
    Adjustment,
    Steer,
    first_change,
    lift,
    lower,
)
from reviews.analysis.reconcile import ReconciledCall
from reviews.analysis.rules.reported import account_of, unplaced_waits_s
from reviews.analysis.stages import UNEXPLAINED, WORDING
from reviews.report import Recommendation, ReplyRow

SOUND_END_SILENCE_MS = 500
BRIEF_PATIENCE_MS = 1200
PAUSE_MARGIN_MS = 150
# What a reply needs beyond the silence window, so that a longer window does not itself miss the target.
REPLY_ROOM_MS = 800
# No agent answers sooner, so such a reply was meant for earlier words and says nothing of the window.
QUICKEST_ANSWER_S = 0.25
# Of a wait, the share that is worth shortening, and the share that an unmeasured window must be able to fill.
NOTABLE_SHARE = 0.25
SUSPECT_SHARE = 0.6
LOOK_IN_THE_LOG = "Look in the agent's log for a tool call, a slow model or a retry."
SHORT_OPENING = Steer("Open every reply with a very short sentence.")
SAY_YOU_ARE_CHECKING = Steer("Before you use a tool, tell the caller in a few words that you are checking.")


@dataclass(frozen=True)
class Blame:
    evidence: str
    advice: str
    change: Recommendation | None = None
    model_limited: bool = False


class Blamer:
    """Holds what the whole call says of its silence window, against which each wait is judged."""

    def __init__(self, call: ReconciledCall, *, waits_grow: bool) -> None:
        self._call, self._waits_grow = call, waits_grow
        self._platform = platform_of(call.snapshot)
        self._sound_window_ms = window_for_pauses_ms(call)
        answers = [reply for reply in call.replies if reply.kind not in (ReplyKind.GREETING, ReplyKind.RESUMED)]
        timed = [(reply, wait_s) for reply in answers if (wait_s := call.wait_s(reply)) is not None]
        waits_s = [wait_s for _, wait_s in timed] or unplaced_waits_s(call)
        self._quickest_s = min((wait_s for wait_s in waits_s if wait_s >= QUICKEST_ANSWER_S), default=math.inf)
        self._first_sound_s = {reply.caller_end_s: wait_s for reply, wait_s in timed if not reply.after_filler}

    def blame(self, replies: Sequence[ReplyRow], wait_s: float, *, is_typical: bool = False) -> Blame:
        """A platform's stages for the whole call explain a typical wait, and no other."""
        account = account_of(self._call) if is_typical else None
        whole_call_s = {str(stage): ms / 1000 for stage, ms in account.median_stages_ms.items()} if account else {}
        stages_s = median_stages_s(replies) or whole_call_s
        first_token_s = stages_s.get(WaitStage.FIRST_TOKEN, 0.0)
        if first_token_s >= self._call.targets.model_share * wait_s:
            # Offering a control for the model's own delay would mislead.
            about = "about " if any(reply.first_token_estimated for reply in replies) else ""
            evidence = f"The model's first token took {about}{first_token_s:.1f} s of it."
            return Blame(evidence, WORDING[WaitStage.FIRST_TOKEN].where_to_look, model_limited=True)
        if replies and all(self._followed_a_prompt_filler(reply, wait_s) for reply in replies):
            advice = "The turn had ended by then, so no setting of turn-taking helps. Speed up the tool or the model."
            return Blame("Only a filler came sooner.", advice)
        if floor := self._held_by_a_floor(wait_s):
            return floor
        if WaitStage.END_SILENCE in stages_s:
            # Where turns end in two ways, the median may lie between them and match neither.
            silences_ms = [reply.stages_ms.get(WaitStage.END_SILENCE, 0.0) for reply in replies if reply.stages_ms]
            held_s = median_high(silences_ms) / 1000 if silences_ms else stages_s[WaitStage.END_SILENCE]
            return self._by_stage(stages_s, wait_s, held_s)
        return self._with_window_untimed(stages_s, wait_s)

    def _shorter_window(self, held_s: float) -> list[Adjustment]:
        """Nothing, if that would save no time or undo the cure for this call's cut-ins."""
        if held_s - self._sound_window_ms / 1000 < LEAST_SAVING_S:
            return []
        if self._platform:
            is_timed = all(setting.scale for setting in self._platform.standing_for("end_silence_ms"))
        else:
            is_timed = self._call.number("end_silence_ms") is not None
        if self._call.cut_ins and not is_timed:
            return []
        return [Adjustment("end_silence_ms", self._sound_window_ms, raises=False, held_s=held_s)]

    def _followed_a_prompt_filler(self, reply: ReplyRow, wait_s: float) -> bool:
        return reply.after_filler and self._first_sound_s.get(reply.caller_end_s, 0.0) < SUSPECT_SHARE * wait_s

    def _held_by_a_floor(self, wait_s: float) -> Blame | None:
        if not (self._platform and self._platform.wait_floor):
            return None
        floor = self._platform.setting(self._platform.wait_floor)
        floor_s = float(floor.value_in(self._call.snapshot) or 0)
        if floor.default is None or not wait_s - 2 * WINDOW_SLACK_S <= floor_s <= self._quickest_s + WINDOW_SLACK_S:
            return None
        move = lower(floor.name, floor.default, "The agent is more likely to start in a caller's pause.")
        evidence = f"Every reply is held back for {floor_s:g} s, however soon it is ready."
        return Blame(evidence, "", change) if (change := first_change(self._call.snapshot, [move])) else None

    def _with_window_untimed(self, stages_s: dict[str, float], wait_s: float) -> Blame:
        """A fixed window is in every wait, so it is no longer than the quickest, nor than what the stages leave."""
        room_s = min(self._quickest_s, wait_s - sum(stages_s.values()))
        window_ms = self._call.number("end_silence_ms")
        window_s = (window_ms or 0) / 1000
        if window_s <= room_s + WINDOW_SLACK_S and min(window_s, room_s) >= NOTABLE_SHARE * wait_s:
            return self._by_stage({**stages_s, WaitStage.END_SILENCE: window_s}, wait_s, window_s)
        timed = self._by_stage(stages_s, wait_s, 0.0) if stages_s else None
        evidence = timed.evidence if timed else "Its stages are unknown."
        could_be_long = room_s >= SUSPECT_SHARE * wait_s and not self._waits_grow
        if could_be_long and (window_ms is None or self._platform):
            change = first_change(self._call.snapshot, self._shorter_window(room_s))
            if change and self._longest_window_s(change) >= wait_s / 2:
                advice = f"No reply came in under {self._quickest_s:.1f} s, so the silence window may be the cause."
                return Blame(evidence, f"{advice} Check its present value first.", change)
            look = "Look at what every turn goes through: ending the turn, transcription, the model and speech."
            return timed or Blame(evidence, self._in_platforms_terms(look))
        if timed:
            return timed
        if self._quickest_s < SUSPECT_SHARE * wait_s:
            quickest = f"Another reply came in {self._quickest_s:.1f} s"
            evidence += f" {quickest}, so a fixed silence window cannot explain a wait this long."
        return Blame(evidence, self._in_platforms_terms(LOOK_IN_THE_LOG))

    def _longest_window_s(self, change: Recommendation) -> float:
        """What the setting is known or likely to be; unbounded where it is no length of time."""
        setting = self._platform.setting(change.key) if self._platform else None
        return float(setting.likely_value_in(self._call.snapshot) or 0) if setting and setting.scale else math.inf

    def _by_stage(self, stages_s: dict[str, float], wait_s: float, held_s: float) -> Blame:
        parts_s = {**stages_s, UNEXPLAINED: wait_s - sum(stages_s.values())}
        longest, *others = sorted(parts_s, key=parts_s.__getitem__, reverse=True)
        evidence = f"The longest part was {WORDING[longest].phrase}, {parts_s[longest]:.1f} s."
        if change := first_change(self._call.snapshot, self._ways_to_shorten(longest, held_s)):
            # Saying that it is checking fills the wait, but does not shorten it.
            return Blame(evidence, WORDING[longest].where_to_look if longest == WaitStage.TOOL else "", change)
        for stage in (stage for stage in others if parts_s[stage] >= NOTABLE_SHARE * wait_s):
            moves = [way for way in self._ways_to_shorten(stage, held_s) if isinstance(way, Adjustment)]
            if change := first_change(self._call.snapshot, moves):
                shortens = f"The change shortens a lesser part: {WORDING[stage].phrase}, {parts_s[stage]:.1f} s."
                return Blame(evidence, f"{WORDING[longest].where_to_look} {shortens}", change)
        return Blame(evidence, WORDING[longest].where_to_look)

    def _ways_to_shorten(self, stage: str, held_s: float) -> list[Adjustment | Steer]:
        match stage:
            case WaitStage.END_SILENCE if self._waited_for_more(held_s):
                return [] if self._call.cut_ins else [lower("unfinished_silence_ms", BRIEF_PATIENCE_MS)]
            case WaitStage.END_SILENCE:
                early = [] if self._call.cut_ins else [lift("early_end_of_turn", True)]
                return [*self._shorter_window(held_s), *early]
            case WaitStage.TRANSCRIPTION:
                return [lift("early_start", True)]
            case WaitStage.RETRIEVAL:
                return [lift("early_start", True), lower("turn_facts", 0)]
            case WaitStage.FIRST_TOKEN:
                return [lift("early_start", True), lower("turn_facts", 1)]
            case WaitStage.FIRST_CLAUSE:
                return [lift("clause_chunking", True), SHORT_OPENING]
            # A voice that streams starts no sooner on a shorter sentence.
            case WaitStage.SPEECH if self._call.snapshot.engine == "cascade":
                return [lift("clause_chunking", True), SHORT_OPENING]
            case WaitStage.TOOL:
                return [SAY_YOU_ARE_CHECKING]
        return []

    def _waited_for_more(self, held_s: float) -> bool:
        """Whether the silence was the longer one that follows a turn that sounded unfinished."""
        window_ms, patience_ms = (self._call.number(key) or 0 for key in ("end_silence_ms", "unfinished_silence_ms"))
        is_longer = patience_ms > window_ms and bool(self._call.events(PauseHeld))
        return is_longer and abs(held_s - patience_ms / 1000) < WINDOW_SLACK_S

    def _in_platforms_terms(self, advice: str) -> str:
        return f"{advice} {self._platform.on_waits}" if self._platform else advice


def median_stages_s(replies: Sequence[ReplyRow]) -> dict[str, float]:
    """Of the replies that have stages, unless most have none. One that lacks a stage spent no time in it."""
    samples_ms: dict[str, list[float]] = defaultdict(list)
    staged = [reply for reply in replies if reply.stages_ms or reply.model_first_token_ms is not None]
    for reply in staged if 2 * len(staged) >= len(replies) else ():
        for stage, ms in (reply.stages_ms or {WaitStage.FIRST_TOKEN: reply.model_first_token_ms or 0.0}).items():
            samples_ms[stage].append(ms)
    return {stage: median(ms + [0.0] * (len(staged) - len(ms))) / 1000 for stage, ms in samples_ms.items()}


def window_for_pauses_ms(call: ReconciledCall) -> int:
    """The shortest sound window that outlasts the pauses in which this caller was cut off."""
    pause_ms = max((1000 * (cut.caller_resumed_s - cut.pause_start_s) for cut in call.cut_ins), default=0)
    wanted_ms = min(pause_ms + PAUSE_MARGIN_MS, call.targets.reply_s * 1000 - REPLY_ROOM_MS, 5000)
    return max(SOUND_END_SILENCE_MS, math.ceil(wanted_ms / 100) * 100)
