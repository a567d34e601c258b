"""The filters of the list of calls."""

import json
from collections import Counter
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from calls.agents.finding import of_agent, of_agent_named
from calls.models import Agent, Call
from reviews.display.figures import FAIR_SCORE, GOOD_SCORE
from reviews.models import FindingRow, Review
from reviews.overview.answerers import ENGINE, UNNAMED, Answerer
from reviews.report import Code, Verdict
from voicelab.profiles.controls import CONTROLS
from voicelab.workspaces.access import current_workspace
from voicelab.workspaces.models import Workspace

TAGS_OFFERED, TAGS_AMONG_CALLS = 12, 100


def answered_by(workspace: Workspace, reference: str) -> Q:
    """`reference` is an `Answerer`'s."""
    if reference in (ENGINE, UNNAMED):
        return Q(agent=None) & (of_agent(None) if reference == ENGINE else ~of_agent(None))
    return of_agent_named(workspace, reference)


class AgentFilter(admin.SimpleListFilter):
    title = parameter_name = "agent"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        workspace = current_workspace(request)
        others = (Answerer(workspace.pk, by_engine=True), Answerer(workspace.pk))
        names = Agent.objects.filter(workspace=workspace).values_list("name", "name")
        return [*names, *((other.reference, other.name) for other in others)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Call]) -> QuerySet[Call]:
        return queryset.filter(answered_by(current_workspace(request), value)) if (value := self.value()) else queryset


class ReviewFilter(admin.SimpleListFilter):
    # For each value: its label, and what the call's latest review must meet.
    options: dict[str, tuple[str, Q]]

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(value, label) for value, (label, _) in self.options.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Call]) -> QuerySet[Call]:
        if not (value := self.value()):
            return queryset
        reviews = Review.objects.current().filter(self.condition(value), workspace=current_workspace(request))
        return queryset.filter(pk__in=reviews.values("call"))

    def condition(self, value: str) -> Q:
        return self.options[value][1] if value in self.options else Q(pk__in=())


class VerdictFilter(ReviewFilter):
    title = parameter_name = "verdict"
    options = {verdict.value: (verdict.capitalize(), Q(verdict=verdict.value)) for verdict in Verdict}


class ScoreFilter(ReviewFilter):
    title = parameter_name = "score"
    options = {
        "poor": (f"Under {FAIR_SCORE}", Q(score__lt=FAIR_SCORE)),
        "fair": (f"{FAIR_SCORE} to {GOOD_SCORE - 1}", Q(score__gte=FAIR_SCORE, score__lt=GOOD_SCORE)),
        "good": (f"{GOOD_SCORE} or more", Q(score__gte=GOOD_SCORE)),
    }


class WaitFilter(ReviewFilter):
    title, parameter_name = "median wait", "wait_over"
    options = {str(wait_s): (f"Over {wait_s} s", Q(median_wait_s__gt=wait_s)) for wait_s in (1, 2, 3, 5)}


class TagFilter(ReviewFilter):
    """Offers the commonest tags of the latest calls. Any other can be put in the address."""

    title = parameter_name = "tag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        latest = Review.objects.current().filter(workspace=current_workspace(request))[:TAGS_AMONG_CALLS]
        counts = Counter(tag for tags in latest.values_list("tags", flat=True) for tag in json.loads(tags))
        offered = {*(tag for tag, _ in counts.most_common(TAGS_OFFERED)), *request.GET.getlist("tag")}
        return [(tag, tag) for tag in sorted(offered)]

    def condition(self, value: str) -> Q:
        return Q(tags__icontains=json.dumps(value))


class FindingFilter(ReviewFilter):
    title, parameter_name = "finding", "code"
    options = {code.value: (code.label, Q()) for code in Code}

    def condition(self, value: str) -> Q:
        return Q(pk__in=FindingRow.objects.filter(**{self.parameter_name: value}).values("review"))


class SettingFilter(FindingFilter):
    title, parameter_name = "setting to change", "setting"
    offered = ("end_silence_ms", "interrupt_min_ms", "interrupt_min_words", "interrupt_sensitivity", "instructions")
    options = {key: (CONTROLS[key].label, Q()) for key in offered}
