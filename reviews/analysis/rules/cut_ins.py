"""Replies that came before the caller had finished."""

import math
from collections.abc import Iterator

from reviews.analysis.recommendations import Adjustment, first_change, lift, lower
from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.analysis.rules.blame import PAUSE_MARGIN_MS, window_for_pauses_ms
from reviews.report import Code, Finding
from reviews.timeline import CutIn
from voicelab.profiles.controls import CONTROLS

OVER_THE_CALLER = (
    "No silence window holds back a reply that is already on its way. Look at whether the agent checks that the caller "
    "is silent just before it plays a reply or its greeting."
)


def cut_ins(call: ReconciledCall) -> Iterator[Finding]:
    options = [lift("end_silence_ms", window_for_pauses_ms(call))]
    if call.snapshot.value("unfinished_silence_ms") == 0:
        options.append(lift("unfinished_silence_ms", CONTROLS["unfinished_silence_ms"].default))
    if call.snapshot.value("early_end_of_turn"):
        options.append(lower("early_end_of_turn", False))
    for cut in call.cut_ins:
        yield Finding(
            code=Code.CUT_IN,
            at_s=rounded_s(cut.voice_start_s),
            end_s=rounded_s(cut.caller_resumed_s) if cut.caller_resumed_s > cut.voice_start_s else None,
            evidence=_what_happened(cut),
            advice="" if cut.in_pause else OVER_THE_CALLER,
            change=first_change(call.snapshot, [*_more_patience(call, cut), *options]) if cut.in_pause else None,
        )


def _more_patience(call: ReconciledCall, cut: CutIn) -> Iterator[Adjustment]:
    """Where the agent knew that the caller had not finished, only the wait after such a pause need grow."""
    if call.snapshot.engine == "cascade" and call.held_pause(cut.pause_start_s):
        outlasting_ms = 1000 * (cut.caller_resumed_s - cut.pause_start_s) + PAUSE_MARGIN_MS
        yield lift("unfinished_silence_ms", math.ceil(outlasting_ms / 100) * 100)


def _what_happened(cut: CutIn) -> str:
    if not cut.in_pause:
        return "The agent started while the caller was speaking."
    pause = f"a pause of {cut.caller_resumed_s - cut.pause_start_s:.1f} s"
    if cut.caller_resumed_s < cut.voice_start_s:
        return f"The agent started just as the caller went on, after {pause}."
    after_s = cut.voice_start_s - cut.pause_start_s
    return f"The agent started {after_s:.1f} s into {pause}, and the caller had not finished."
