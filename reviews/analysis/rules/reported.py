"""What follows from a platform's account of the call as a whole."""

from collections.abc import Iterator, Sequence

from calls.record.events import Event, PlatformReported
from reviews.analysis.reconcile import ReconciledCall
from reviews.report import Code, Finding
from voicelab.profiles.controls.platforms import platform_name

UNPLACED_ADVICE = "The export does not show which reply that was. Review it together with its recording."


def account_of(call: ReconciledCall) -> PlatformReported | None:
    return next(iter(call.events(PlatformReported)), None)


def unplaced_waits_s(call: ReconciledCall) -> list[float]:
    return [wait_ms / 1000 for account in call.events(PlatformReported) for wait_ms in account.waits_ms]


def unanswered(events: Sequence[Event]) -> Finding | None:
    """Whatever was heard on such a call was ringing or a voicemail, so this is its only finding."""
    account = next((event for event in events if isinstance(event, PlatformReported) and event.unanswered), None)
    if account is None:
        return None
    return Finding(
        code=Code.NOT_ANSWERED,
        evidence=f"Nobody answered: {platform_name(account.reported_by)} reports “{account.unanswered}”.",
        advice="There was no conversation to judge, so the call has no score.",
    )


def slow_unplaced_waits(call: ReconciledCall) -> Iterator[Finding]:
    """With a recording, its own waits are judged instead."""
    account, waits_s, targets = account_of(call), unplaced_waits_s(call), call.targets
    if account is None or not waits_s or call.has_tracks:
        return
    lead = f"As reported by {platform_name(account.reported_by)}, and not measured, the caller waited"
    for wait_s in waits_s:
        if wait_s > targets.slow_s:
            evidence = f"{lead} {wait_s:.1f} s for one reply; over {targets.slow_s:g} s is slow."
            yield Finding(code=Code.SLOW_REPLY, evidence=evidence, advice=UNPLACED_ADVICE)
