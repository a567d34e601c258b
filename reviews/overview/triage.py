"""What wants a decision, grouped by the setting that would fix it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from reviews.models import FindingRow, Review
from reviews.overview.models import Triage
from reviews.report import Code
from voicelab.profiles.controls import label_of
from voicelab.profiles.controls.platforms import platform_name
from voicelab.profiles.editing import differences
from voicelab.profiles.models import Change
from voicelab.workspaces import needs_you
from voicelab.workspaces.models import NeedsYouItem, Workspace

LOOK_BACK = timedelta(days=30)
SNOOZE = timedelta(days=1)
RECENT_CHANGES = 100


@dataclass
class FindingGroup:
    """Findings and alerts that one setting would fix; `setting` is empty for those that none would."""

    setting: str
    platform: str
    counts: dict[str, int] = field(default_factory=dict)
    on_test_calls: int = 0
    alerts: list[NeedsYouItem] = field(default_factory=list)
    latest_review_id: int = 0
    latest_review: Review | None = None
    # When a live profile last changed the setting, if that was after the latest of these findings.
    changed_at: datetime | None = None

    @property
    def findings(self) -> int:
        return sum(self.counts.values())

    @property
    def title(self) -> str:
        if self.platform:
            return f"{self.setting} on {platform_name(self.platform)}"
        return label_of(self.setting) or "Not tied to a setting"


def _recent(workspace: Workspace) -> QuerySet[FindingRow]:
    return FindingRow.objects.filter(workspace=workspace, called_at__gte=timezone.now() - LOOK_BACK).order_by()


def _of_calls_reviewed_by(review_id: int) -> Q:
    """Newer rules give an old call a new review, and that is nothing happening again."""
    earlier = Review.objects.filter(pk__lte=review_id, call__reviews=OuterRef("review"))
    return Q(review__lte=review_id) | Q(Exists(earlier))


def open_groups(workspace: Workspace) -> list[FindingGroup]:
    """Alerts first, then by the number of findings."""
    findings = _recent(workspace).filter(scored=True, model_limited=False)
    for triage in Triage.objects.filter(workspace=workspace):
        is_snoozed = triage.snoozed_until is not None and triage.snoozed_until > timezone.now()
        set_aside = Q() if is_snoozed else _of_calls_reviewed_by(triage.dismissed_through_review_id)
        findings = findings.exclude(set_aside, setting=triage.setting, platform=triage.platform)
    groups: dict[tuple[str, str], FindingGroup] = {}

    def group_of(setting: str, platform: str) -> FindingGroup:
        return groups.setdefault((setting, platform), FindingGroup(setting, platform))

    kinds = findings.values("setting", "platform", "code")
    for row in kinds.annotate(count=Count("pk"), tests=Count("pk", filter=Q(is_test=True)), latest=Max("review_id")):
        group = group_of(row["setting"], row["platform"])
        group.counts[Code(row["code"]).label] = row["count"]
        group.on_test_calls += row["tests"]
        group.latest_review_id = max(group.latest_review_id, row["latest"])
    for alert in needs_you.open_items(workspace):
        group_of(alert.setting, "").alerts.append(alert)
    reviews = Review.objects.in_bulk([group.latest_review_id for group in groups.values()])
    changed_at = _last_changes(workspace)
    for group in groups.values():
        group.latest_review = review = reviews.get(group.latest_review_id)
        if review and not group.platform and changed_at.get(group.setting, review.called_at) > review.called_at:
            group.changed_at = changed_at[group.setting]
    return sorted(groups.values(), key=lambda group: (not group.alerts, -group.findings, group.title))


def groups_set_aside(workspace: Workspace) -> list[tuple[FindingGroup, datetime | None]]:
    """Those with findings that a decision hides, each with the end of its snooze, or None if it is dismissed."""
    now = timezone.now()
    alike = _recent(workspace).filter(
        scored=True, model_limited=False, setting=OuterRef("setting"), platform=OuterRef("platform")
    )
    dismissed = Exists(alike.filter(review__lte=OuterRef("dismissed_through_review_id")))
    rows = Triage.objects.filter(Q(snoozed_until__gt=now) | Q(dismissed), workspace=workspace).order_by("setting")
    return [
        (FindingGroup(setting, platform), until if until and until > now else None)
        for setting, platform, until in rows.values_list("setting", "platform", "snoozed_until")
    ]


def _last_changes(workspace: Workspace) -> dict[str, datetime]:
    recent = Change.objects.filter(workspace=workspace, is_live=True).order_by("-pk")[:RECENT_CHANGES]
    return {
        difference.key: change.created_at
        for change in reversed(recent)
        for difference in differences(change.before, change.after)
    }


def model_limited_counts(workspace: Workspace) -> dict[str, int]:
    rows = _recent(workspace).filter(model_limited=True).values_list("code").annotate(Count("pk"))
    return {Code(code).label: count for code, count in rows}


@transaction.atomic
def snooze_findings(workspace: Workspace, setting: str, platform: str) -> None:
    _decide(workspace, setting, platform, snoozed_until=timezone.now() + SNOOZE)


@transaction.atomic
def dismiss_findings(workspace: Workspace, setting: str, platform: str) -> None:
    latest = FindingRow.objects.filter(workspace=workspace).aggregate(latest=Max("review"))["latest"]
    _decide(workspace, setting, platform, dismissed_through_review_id=latest)


def bring_back_findings(workspace: Workspace, setting: str, platform: str) -> None:
    """Ending a snooze leaves an earlier dismissal standing."""
    decided = Triage.objects.filter(workspace=workspace, setting=setting, platform=platform)
    if not decided.filter(snoozed_until__gt=timezone.now()).update(snoozed_until=None):
        decided.delete()


def _decide(workspace: Workspace, setting: str, platform: str, **decision: object) -> None:
    if FindingRow.objects.filter(workspace=workspace, setting=setting, platform=platform).exists():
        Triage.objects.update_or_create(workspace=workspace, setting=setting, platform=platform, defaults=decision)
