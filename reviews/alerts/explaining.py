"""What a drift alert says: what changed, by how much, since when, what moved with it, and which calls show it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Any

from django.urls import reverse
from django.utils.formats import date_format
from django.utils.timezone import localtime

from reviews.alerts.drift import SIGNALS, Shift
from reviews.alerts.history import LiveCall
from reviews.analysis.stages import UNEXPLAINED, WORDING
from reviews.models import ReviewDetail
from reviews.overview.answerers import Answerer
from reviews.report import Report

CALLS_LINKED = 3
# On each side of the onset, for the version and the stages.
CALLS_READ = 20
# A stage is named if it accounts for this much of the longer wait.
LEAST_STAGE_SHARE = 0.3
SHARE_OF = {
    "failures": "calls",
    "verdicts": "checked calls",
    "cut_ins": "turns",
    "ignored_interruptions": "interruptions",
}


def explain(
    answerer: Answerer, shifts: Sequence[Shift], earlier: Sequence[LiveCall], since: Sequence[LiveCall]
) -> dict[str, Any]:
    """The title, detail and facts of the item in Needs you."""
    lead, earlier, first = shifts[0], earlier[-CALLS_READ:], since[:CALLS_READ]
    version, version_before = _new_version(earlier, first)
    stage = _slower_stage(lead, earlier, first) if lead.signal == "wait" else None
    began = date_format(localtime(since[0].at), "j M Y, H:i T")
    sentences = [
        f"Since {began}: {'; '.join(map(_in_words, shifts))}.",
        f"That is over {lead.latest_calls} calls, against the {lead.earlier_calls} before.",
    ]
    noun = "profile revision" if answerer.by_engine else "version"
    if version:
        sentences.append(f"It came with {noun} {version}{f', after {version_before}' if version_before else ''}.")
    else:
        sentences.append(f"No new {noun} came with it." if first[0].version else "The calls name no version.")
    if stage:
        wording = WORDING[stage["name"]]
        moved = f"from {stage['before_ms']:,} ms to {stage['after_ms']:,} ms"
        sentences.append(f"The stage that grew most is {wording.phrase}, {moved}. {wording.where_to_look}")
    elif lead.signal == "wait":
        sentences.append("No stage that the agent times accounts for it.")
    facts = {
        "agent": answerer.agent.name if answerer.agent else None,
        "since": since[0].at.isoformat(),
        "changes": [
            shift.model_dump() | {"before": round(shift.before, 3), "after": round(shift.after, 3)} for shift in shifts
        ],
        "version": version,
        "version_before": version_before,
        "stage": stage,
        "calls": [
            {"id": str(call.call_id), "url": reverse("reviews:call", args=[call.call_id])}
            for call in _clearest(lead, since)
        ],
    }
    title = f"{answerer.name}: {_in_words(lead)}{f' with {noun} {version}' if version else ''}"
    return {"title": title, "detail": " ".join(sentences), "facts": facts}


def _in_words(shift: Shift) -> str:
    label = SIGNALS[shift.signal].label
    if shift.signal == "wait":
        return f"{label} rose from {shift.before:.2f} s to {shift.after:.2f} s"
    if shift.signal == "score":
        return f"mean {label} fell from {shift.before:.0f} to {shift.after:.0f}"
    return f"{label} rose from {shift.before:.0%} to {shift.after:.0%} of {SHARE_OF[shift.signal]}"


def _new_version(earlier: Sequence[LiveCall], since: Sequence[LiveCall]) -> tuple[str | None, str | None]:
    """The version of most calls since, if few of the earlier ones had it, and the one that it followed."""
    version, count = Counter(call.version for call in since).most_common(1)[0]
    others = [call.version for call in earlier if call.version != version]
    if not version or count <= len(since) / 2 or len(others) < 0.75 * len(earlier) or not others:
        return None, None
    return version, others[-1] or None


def _slower_stage(wait: Shift, earlier: Sequence[LiveCall], since: Sequence[LiveCall]) -> dict[str, Any] | None:
    before, after = _stages_ms(earlier), _stages_ms(since)
    if not before or not after:
        return None
    name = max(after, key=lambda stage: after[stage] - before.get(stage, 0))
    if after[name] - before.get(name, 0) < LEAST_STAGE_SHARE * 1000 * (wait.after - wait.before):
        return None
    return {"name": name, "before_ms": round(before.get(name, 0)), "after_ms": round(after[name])}


def _stages_ms(calls: Sequence[LiveCall]) -> dict[str, float]:
    """Each stage's median over the replies that were timed in stages. A reply without a stage spent no time in it."""
    stored = ReviewDetail.objects.filter(review__in=[call.review_id for call in calls]).values_list("report", flat=True)
    replies = [reply for text in stored for reply in Report.model_validate_json(text).replies]
    timed = [reply for reply in replies if reply.group == "reply" and reply.stages_ms]
    taken: defaultdict[str, list[float]] = defaultdict(list)
    for reply in timed:
        for stage, took_ms in (*reply.stages_ms.items(), (UNEXPLAINED, reply.unexplained_ms or 0)):
            taken[str(stage)].append(took_ms)
    return {stage: median([*times_ms, *[0] * (len(timed) - len(times_ms))]) for stage, times_ms in taken.items()}


def _clearest(shift: Shift, calls: Sequence[LiveCall]) -> list[LiveCall]:
    badness = SIGNALS[shift.signal].badness
    measured = [(badness(value), call) for call in calls if (value := call.figures[shift.signal]) is not None]
    return [call for _, call in sorted(measured, key=lambda pair: -pair[0])[:CALLS_LINKED]]
