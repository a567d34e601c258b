"""Whose calls may be pooled: one saved agent's, the Lab's own engine's, or those that name neither."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.db.models import OuterRef, QuerySet, Subquery
from django.urls import reverse

from calls.models import Agent
from reviews.models import Review
from voicelab.workspaces.models import Workspace

# An agent's name has no colon, so these can be no agent's.
ENGINE, UNNAMED = ":engine", ":none"


@dataclass(frozen=True)
class Answerer:
    workspace_id: int
    agent: Agent | None = None
    by_engine: bool = False

    @classmethod
    def of(cls, review: Review) -> "Answerer":
        return cls(review.workspace_id, review.agent, review.by_engine and review.agent is None)

    @classmethod
    def named(cls, workspace: Workspace, reference: str) -> "Answerer | None":
        if reference in (ENGINE, UNNAMED):
            return cls(workspace.pk, by_engine=reference == ENGINE)
        agent = Agent.objects.filter(workspace=workspace, name=reference).first()
        return cls(workspace.pk, agent) if agent else None

    @property
    def reference(self) -> str:
        return self.agent.name if self.agent else ENGINE if self.by_engine else UNNAMED

    @property
    def name(self) -> str:
        return self.agent.name if self.agent else "The Lab's engine" if self.by_engine else "Calls with no saved agent"

    @property
    def url(self) -> str:
        if self.agent:
            return self.agent.get_absolute_url()
        return f"{reverse('overview:home')}?{urlencode({'agent': self.reference, 'workspace': self.workspace_id})}"

    @property
    def columns(self) -> dict[str, Any]:
        return {"workspace_id": self.workspace_id, "agent": self.agent, "by_engine": self.by_engine}

    def reviews(self) -> QuerySet[Review]:
        # `by_engine=True` would be written as a bare column, by which SQLite searches no index.
        return Review.objects.current().filter(
            workspace=self.workspace_id, agent=self.agent, by_engine__in=[self.by_engine]
        )


def recent_answerers(workspace: Workspace, since: datetime, **kind: bool) -> list[Answerer]:
    """Those with a call since then, the latest first. `kind` may be `is_test`."""
    recent = {"called_at__gte": since, **kind}
    its_reviews = Review.objects.current().filter(workspace=workspace, agent=OuterRef("pk"), by_engine__in=[False])
    last_call = Subquery(its_reviews.filter(**recent).values("called_at")[:1])
    agents = Agent.objects.filter(workspace=workspace).annotate(last_call=last_call)
    found: dict[Answerer, Any] = {Answerer(workspace.pk, agent): agent.last_call for agent in agents}
    for other in (Answerer(workspace.pk, by_engine=True), Answerer(workspace.pk)):
        found[other] = other.reviews().filter(**recent).values_list("called_at", flat=True).first()
    return sorted((answerer for answerer, at in found.items() if at), key=found.__getitem__, reverse=True)
