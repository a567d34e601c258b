"""Writing and reading a call's reviews."""

import json
from collections.abc import Sequence
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction

from calls.models import Agent, Call
from calls.models.agents import MAX_VERSION_CHARS
from calls.record.events import Ended, Event, Notice, ReplyKind
from calls.record.records import events_of
from calls.search.indexing import index_call
from reviews.analysis.assess import assess
from reviews.analysis.figures import figures_of
from reviews.ingest.sources import reply_starts_s
from reviews.listening import Heard, arrange
from reviews.models import Consultation, FindingRow, Hearing, Review, ReviewDetail
from reviews.replay.material import MATERIAL, material_of
from reviews.replay.recommending import with_replayed_values
from reviews.report import Proved, Report
from reviews.signals import review_written
from reviews.timeline import OverlapKind, Timeline
from reviews.verdicts.consulted import Consulted
from voicelab.profiles.controls import ENGINE_NAMES
from voicelab.profiles.controls.platforms import PLATFORMS
from voicelab.profiles.drafts import mark_tested
from voicelab.runtime.commits import after_commit


def latest_report(call_id: UUID | str) -> Report | None:
    """None until the call has been reviewed."""
    stored = ReviewDetail.objects.filter(review__call=UUID(str(call_id)), review__is_latest=True).values_list(
        "report", flat=True
    )
    return next(map(Report.model_validate_json, stored), None)


def timeline_of(hearing: Hearing, events: Sequence[Event] = ()) -> Timeline:
    relabels = {float(at_s): OverlapKind(kind) for at_s, kind in hearing.relabels.items()}
    return arrange(Heard.model_validate(hearing.heard), relabels, reply_starts_s=reply_starts_s(events))


def consulted_on(call: Call) -> Consulted:
    return Consulted.model_validate(
        Consultation.objects.filter(call=call).values_list("consulted", flat=True).first() or {}
    )


def report_of(call: Call, hearing: Hearing | None, notice: str = "", consulted: Consulted | None = None) -> Report:
    """From the snapshot, the events and what was heard, and never from today's settings."""
    events = events_of(call)
    timeline = timeline_of(hearing, events) if hearing else Timeline(call.duration_s or 0.0)
    notices = [Notice(at_s=0, text=text) for text in (notice, hearing and hearing.words_fault) if text]
    snapshot = call.read_snapshot()
    logged = [*events, *notices, *_unlogged_failure(call, events, timeline.duration_s)]
    report = assess(timeline, snapshot, logged, consulted or consulted_on(call))
    if hearing is None:
        return report
    material = material_of(Heard.model_validate(hearing.heard), timeline, snapshot, events)
    return with_replayed_values(report, material, snapshot)


def _unlogged_failure(call: Call, events: Sequence[Event], at_s: float) -> list[Ended]:
    """A killed worker logs no ending, and an outside agent may report its failure only as it finishes the call."""
    endings = {event.by for event in events if isinstance(event, Ended)}
    failed = call.status == Call.Status.FAILED and "fault" not in endings
    killed = call.status == Call.Status.INTERRUPTED and bool(events) and not endings
    return [Ended(at_s=at_s, by="fault", reason=call.failure)] if failed or killed else []


@transaction.atomic
def store_review(call: Call, report: Report) -> Review:
    """Replace the call's review under this report's rules. Those under other rules are kept."""
    lock_call(call)
    call.reviews.exclude(rules_version=report.rules_version).update(is_latest=False)
    about_call = {"workspace_id": call.workspace_id, "called_at": call.started_at, "is_test": call.is_test}
    review, _ = Review.objects.update_or_create(
        call=call,
        rules_version=report.rules_version,
        defaults={
            **about_call,
            **figures_of(report),
            "verdict": report.verdict.value,
            "is_latest": True,
            "purpose": call.purpose,
            "line_id": call.line_id,
            "agent_id": call.agent_id,
            "by_engine": call.engine in ENGINE_NAMES and call.agent_id is None,
            "profile_revision": (call.snapshot.get("profile_revision") or "")[:100],
            "tags": json.dumps(call.snapshot.get("tags", [])),
            "waits_s": [r.wait_s for r in report.replies if r.group == "reply" and r.trusted_wait_s is not None],
        },
    )
    ReviewDetail(review=review, workspace_id=call.workspace_id, report=report.model_dump_json()).save()
    index_call(call, (line.text for line in report.transcript))
    _store_material(call)
    _note_what_the_agent_is(call)
    _credit_draft(call, report)
    FindingRow.objects.filter(review__call=call).delete()
    FindingRow.objects.bulk_create(
        FindingRow(
            review=review,
            code=finding.code,
            at_s=finding.at_s,
            scored=finding.scored,
            model_limited=finding.model_limited,
            setting=finding.change.key if finding.change else "",
            platform=(finding.change.platform if finding.change else "") or "",
            **about_call,
        )
        for finding in report.findings
    )
    after_commit(lambda: review_written.send_robust(sender=Review, review_id=review.pk))
    return review


@transaction.atomic
def relabel_overlap(call: Call, at_s: float, kind: OverlapKind | None) -> Review:
    """Say what an overlap really was, or with None withdraw the label, and recompute the review."""
    lock_call(call)
    hearing, report = Hearing.objects.filter(call=call).first(), latest_report(call.pk)
    moments_s = {overlap.at_s for overlap in (*report.interruptions, *report.backchannels)} if report else set()
    if hearing is None or at_s not in moments_s:
        raise ValidationError(f"This call's review has no overlap at {at_s} s.")
    hearing.relabels.pop(str(at_s), None)
    if kind is not None:
        hearing.relabels[str(at_s)] = kind.value
    hearing.save(update_fields=["relabels"])
    return store_review(call, report_of(call, hearing))


def _store_material(call: Call) -> None:
    """The replay reads hundreds of calls at once, and has no time to work out each one's timeline again."""
    hearings = Hearing.objects.filter(call=call)
    for hearing in hearings.only("heard", "relabels"):
        heard, events = Heard.model_validate(hearing.heard), events_of(call)
        material = material_of(heard, timeline_of(hearing, events), call.read_snapshot(), events)
        hearings.update(material=MATERIAL.dump_json(material).decode())


def _note_what_the_agent_is(call: Call) -> None:
    """Its own word for its version wins over the saved one, and its word for its platform fills a blank."""
    if call.snapshot.get("engine") != "outside":
        return
    said = list(call.events.filter(body__type="settings_exchanged").order_by("-seq").values_list("body", flat=True))
    if version := next(filter(None, (body.get("version") for body in said)), None):
        Call.objects.filter(pk=call.pk).update(agent_version=version[:MAX_VERSION_CHARS])
    if platform := next((body["platform"] for body in said if body.get("platform") in PLATFORMS), None):
        Agent.objects.filter(calls=call, platform="").update(platform=platform)


def _credit_draft(call: Call, report: Report) -> None:
    """It was tested if the caller got a reply and the call ran its course, on an agent known to have taken it."""
    if call.draft_id is None or call.status != Call.Status.DONE or call.hang_up_requested:
        return
    snapshot = call.read_snapshot()
    was_taken = not snapshot.agent_url or any(proof.verdict == Proved.CONFIRMED for proof in report.proofs)
    was_answered = any(reply.kind != ReplyKind.GREETING for reply in report.replies)
    if snapshot.draft and snapshot.draft.is_exact and was_taken and was_answered:
        mark_tested(snapshot.draft.id, snapshot.draft.revision)


def lock_call(call: Call) -> None:
    """Writers of one call's reviews take turns."""
    list(Call.objects.select_for_update(no_key=True).filter(pk=call.pk).order_by().values("pk"))
