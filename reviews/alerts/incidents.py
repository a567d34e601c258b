"""Opens one incident when an agent's live calls get worse, and closes it when they recover."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews.alerts.drift import MOST_EARLIER, MOST_LATEST, Shift, find_drift, has_recovered, merged
from reviews.alerts.explaining import CALLS_READ, explain
from reviews.alerts.history import LiveCall, latest_calls, watched_reviews
from reviews.alerts.models import Incident
from reviews.models import Review
from reviews.overview.answerers import Answerer
from voicelab.storage.dependants import goes_with
from voicelab.workspaces.models import NeedsYouItem, Workspace
from voicelab.workspaces.needs_you import raise_item, reword_item, withdraw_item

CALLS_COMPARED = MOST_EARLIER + MOST_LATEST
INCIDENTS_REMEMBERED = 20
SWEPT_REVIEWS, SWEPT_FOR = 1000, timedelta(minutes=2)


def on_review_written(review_id: int, **_: object) -> None:
    _look_after(Review.objects.filter(pk=review_id))


def sweep() -> None:
    """For a worker that died between storing a review and looking."""
    latest = Review.objects.order_by("-pk").values("pk")[:SWEPT_REVIEWS]
    _look_after(Review.objects.filter(pk__in=latest, reviewed_at__gt=timezone.now() - SWEPT_FOR))


def _look_after(reviews: QuerySet[Review]) -> None:
    live = reviews.filter(is_test=False).select_related("agent").order_by()
    for answerer in {Answerer.of(review) for review in live}:
        look_at(answerer)


@transaction.atomic
def look_at(answerer: Answerer) -> None:
    # Two workers that finish reviews together take turns, or each would open an incident.
    workspace = Workspace.objects.select_for_update(no_key=True).filter(pk=answerer.workspace_id).first()
    if workspace is None:
        return
    incidents = list(Incident.objects.filter(**answerer.columns).order_by("-pk")[:INCIDENTS_REMEMBERED])
    reviews = _comparable(watched_reviews(answerer), incidents)
    if not (calls := latest_calls(reviews, CALLS_COMPARED)):
        return
    if incidents and incidents[0].until is None:
        _follow(incidents[0], answerer, reviews, calls)
        return
    settled_until = incidents[0].until if incidents else None
    settled = sum(call.at <= settled_until for call in calls) if settled_until else 0
    if drift := find_drift([call.figures for call in calls], not_before=settled):
        shifts = [shift.model_dump() for shift in drift.shifts]
        incident = Incident.objects.create(**answerer.columns, since=calls[drift.onset].at, shifts=shifts)
        wording = explain(answerer, drift.shifts, calls[: drift.onset], calls[drift.onset :])
        raise_item(workspace, incident.key, link=answerer.url, **wording)


def _comparable(reviews: QuerySet[Review], incidents: list[Incident]) -> QuerySet[Review]:
    """The calls of a past incident are no standard, unless it was accepted: then those before it are none."""
    for incident in incidents:
        if incident.is_accepted:
            return reviews.filter(called_at__gte=incident.since)
        if incident.until:
            reviews = reviews.exclude(called_at__range=(incident.since, incident.until))
    return reviews


def _follow(incident: Incident, answerer: Answerer, reviews: QuerySet[Review], calls: list[LiveCall]) -> None:
    known = [Shift.model_validate(shift) for shift in incident.shifts]
    since = [call for call in calls if call.at >= incident.since]
    item = NeedsYouItem.objects.filter(workspace=incident.workspace_id, key=incident.key)
    if item.exclude(dismissed_at=None).exists():
        incident.is_accepted, incident.until = True, calls[-1].at
        item.delete()
    elif not since or has_recovered(known, [call.figures for call in since]):
        incident.until = max(calls[-1].at, incident.since)
        withdraw_item(incident.workspace, incident.key)
    elif (drift := find_drift([call.figures for call in calls])) and (shifts := merged(known, drift.shifts)) != known:
        incident.shifts = [shift.model_dump() for shift in shifts]
        earlier = latest_calls(reviews.filter(called_at__lt=incident.since), CALLS_READ)
        first = reviews.filter(called_at__gte=incident.since).order_by("called_at").values("pk")[:MOST_LATEST]
        wording = explain(answerer, shifts, earlier, latest_calls(reviews.filter(pk__in=first), MOST_LATEST))
        reword_item(incident.workspace, incident.key, **wording)
    else:
        return
    incident.save()


@goes_with(Incident)
def items_about(incidents: QuerySet[Incident]) -> QuerySet[NeedsYouItem]:
    keys = [incident.key for incident in incidents.only("pk")]
    return NeedsYouItem.objects.filter(workspace__in=incidents.values("workspace"), key__in=keys)
