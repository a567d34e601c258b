"""Hears again the clips that checks are in doubt about: first plainly, then told which phrase to expect."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from reviews.listening import hear_again
from reviews.listening.transcribers import built_in_transcriber
from reviews.report import CheckResult
from reviews.verdicts.consulted import Consulted, SecondHearing

# Bounds the work of each round. What lies beyond stays unjudged until the call is reviewed again.
MOST_HEARD_AGAIN_S = 300


def wanted_clips(checks: Sequence[CheckResult], consulted: Consulted) -> dict[str, list[tuple[float, float]]]:
    """By hint."""
    wanted = dict.fromkeys(
        (clip, check.subject if consulted.heard_again(clip) else "")
        for check in checks
        for clip in check.clips
        if check.passed is None or not consulted.heard_again(clip)
    )
    by_hint, total_s = defaultdict(list), 0.0
    for clip, hint in wanted:
        if not consulted.heard_again(clip, hint) and (total_s := total_s + clip[1] - clip[0]) <= MOST_HEARD_AGAIN_S:
            by_hint[hint].append(clip)
    return by_hint


def hear_doubts(
    recording: Path,
    check: Callable[[Consulted], Sequence[CheckResult]],
    consulted: Consulted,
    model: str,
    language: str | None = None,
) -> Consulted:
    """`check` gives the call's checks as they stand with what has been heard so far."""
    for _ in ("plainly", "with hints"):
        heard = [
            SecondHearing(start_s=speech.start_s, end_s=speech.end_s, text=speech.text or "", model=model, hint=hint)
            for hint, clips in wanted_clips(check(consulted), consulted).items()
            for speech in hear_again(recording, clips, built_in_transcriber(model, language, hint))
        ]
        consulted = consulted.model_copy(
            update={"second_hearings": (*consulted.second_hearings, *heard), "hearing_fault": ""}
        )
    return consulted
