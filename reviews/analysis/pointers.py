"""The last word on each finding's advice: no change that the call shows to be useless, and no fault left bare."""

from collections.abc import Iterable, Iterator

from calls.record.snapshot import Snapshot
from reviews.analysis.platforms import platform_of
from reviews.report import Code, Finding, Proof, Proved

WHERE_TO_LOOK = {
    Code.IGNORED_INTERRUPTION: "Look in the agent's log for whether it heard the caller while it spoke, and whether "
    "it then cleared the audio that was queued.",
    Code.FALSE_STOP: "Look at whether the agent waits for words before it yields, and at noise on the caller's line.",
    Code.CUT_IN: "Look in the agent's log for what it took to be the end of the caller's turn.",
    Code.REPETITION: "Look at whether the model is sent its own earlier replies, and at fixed messages.",
    Code.STOCK_PHRASE: "Look for the phrase in the prompt's examples and in fixed messages.",
    Code.WRONG_SCRIPT: "Look at the language that the prompt asks for, and at what the transcriber gave the model.",
    Code.LONG_INSTRUCTIONS: "Move what few calls need from the prompt to a knowledge base.",
}


def with_pointers(findings: Iterable[Finding], snapshot: Snapshot, proofs: Iterable[Proof]) -> Iterator[Finding]:
    platform = platform_of(snapshot)
    unheeded = {proof.key for proof in proofs if proof.verdict == Proved.CONTRADICTED}
    on_platform = {}
    if platform:
        unheeded = {setting.name for setting in platform.settings if setting.snapshot_key in unheeded}
        on_platform = {Code.IGNORED_INTERRUPTION: platform.on_ignoring, Code.FALSE_STOP: platform.on_false_stops}
    for finding in findings:
        if finding.change and finding.change.key in unheeded:
            advice = f"The call did not honour {finding.change.key}. Check that the agent receives it and applies it."
            yield finding.model_copy(update={"change": None, "advice": advice})
        elif finding.code in WHERE_TO_LOOK and not (finding.change or finding.advice):
            advice = f"{WHERE_TO_LOOK[finding.code]} {on_platform.get(finding.code, '')}"
            yield finding.model_copy(update={"advice": advice.strip()})
        else:
            yield finding
