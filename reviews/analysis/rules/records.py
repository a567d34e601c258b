"""Faults in the recording, the events or the set-up. They are never the agent's, so none is scored."""

from collections.abc import Iterator

from reviews.analysis.reconcile import ReconciledCall, rounded_s
from reviews.report import Code, Finding
from reviews.timeline import FaultKind

FAULT_CODES = {
    FaultKind.ECHO: Code.ECHO,
    FaultKind.CLIPPING: Code.CLIPPING,
    FaultKind.DAMAGED: Code.DAMAGED_AUDIO,
    FaultKind.ONE_TRACK: Code.ONE_TRACK,
    FaultKind.SWAPPED: Code.SWAPPED_CHANNELS,
    FaultKind.MISALIGNED: Code.TRACKS_MISALIGNED,
}


def recording_faults(call: ReconciledCall) -> Iterator[Finding]:
    for fault in call.timeline.faults:
        whole_call = not fault.at_s and not fault.spoiled_s
        withholds = fault.spoiled_s and fault.kind != FaultKind.ONE_TRACK
        yield Finding(
            code=FAULT_CODES[fault.kind],
            at_s=None if whole_call else rounded_s(fault.at_s),
            evidence=fault.detail,
            advice="The timings that it spoils are withheld." if withholds else "",
        )


def disagreeing_clocks(call: ReconciledCall) -> Iterator[Finding]:
    correction = call.correction
    if correction is None or correction.spoiled_s is None:
        return
    if correction.jump_s:
        from_s, until_s = correction.spoiled_s
        lacks = "lacks" if correction.jump_s < 0 else "has gained"
        subject = f"the {correction.track}'s track" if correction.track else "the recording"
        evidence = f"Against its events, {subject} {lacks} {abs(correction.jump_s):.1f} s here."
        moments: tuple[float | None, float | None] = rounded_s(from_s), rounded_s(until_s)
    elif correction.stretch == 1:
        evidence = "From here on, the recording and its events do not line up, and the recording is the shorter."
        moments = rounded_s(correction.spoiled_s[0]), None
    else:
        longer = "longer" if correction.stretch > 1 else "shorter"
        evidence = f"The recording is {abs(correction.stretch - 1):.0%} {longer} than its events."
        moments = None, None
    yield Finding(
        code=Code.CLOCKS_DISAGREE,
        at_s=moments[0],
        end_s=moments[1],
        evidence=evidence,
        advice="The affected timings are withheld. Check the recorder's sample rate, and that it keeps silence.",
    )


def stale_stamps(call: ReconciledCall) -> Iterator[Finding]:
    for stamp in call.stale_stamps:
        measured = "" if stamp.measured_wait_s is None else f"; the recording shows {stamp.measured_wait_s:.1f} s"
        yield Finding(
            code=Code.STALE_STAMP,
            at_s=stamp.at_s,
            evidence=f"The events imply a wait of {stamp.implied_wait_s:.0f} s{measured}. "
            "That is a fault in the data, not a slow reply.",
            advice="The agent probably timed this reply from the end of an earlier turn.",
        )


def starved_turns(call: ReconciledCall) -> Iterator[Finding]:
    moments_s = [reply.caller_end_s or reply.reply_start_s for reply in call.replies if reply.unreliable]
    moments_s += [overlap.at_s for overlap in call.overlaps if overlap.unreliable]
    if moments_s:
        yield Finding(
            code=Code.MACHINE_STARVED,
            at_s=min(moments_s),
            evidence=f"The audio clock ran late during {len(moments_s)} of this call's timings. "
            "They are marked unreliable and left out of the medians, the findings and the score.",
            advice="Call again when the machine is less busy.",
        )


def unsupported_controls(call: ReconciledCall) -> Iterator[Finding]:
    for key, reason in sorted(call.snapshot.unsupported.items()):
        yield Finding(code=Code.UNSUPPORTED_CONTROL, evidence=f"{key} was set but had no effect. {reason}")
