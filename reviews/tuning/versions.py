"""Two versions of one agent, compared on the calls that each has already taken. Nothing is dialled."""

from django.core.exceptions import ValidationError
from django.db.models import Min

from calls.models import Agent
from reviews.models import Review
from reviews.tuning.comparing import MEASURES, Observation, compare
from reviews.tuning.runs.experiment import Arm, Challenge, ExperimentResult

MOST_CALLS_A_VERSION = 500
VERSIONS_LISTED = 50


def versions_of(agent: Agent) -> list[str]:
    """Oldest first."""
    calls = agent.calls.exclude(agent_version="").values("agent_version").annotate(since=Min("started_at"))
    return [row["agent_version"] for row in calls.order_by("-since")[:VERSIONS_LISTED]][::-1]


def compare_versions(agent: Agent, old: str = "", new: str = "") -> ExperimentResult:
    """By default the last two. A test call is compared only with others of its scenario."""
    known = versions_of(agent) if agent.pk else []
    if not (old or new) and len(known) > 1:
        old, new = known[-2:]
    if old == new or not {old, new} <= set(known):
        raise ValidationError(f"Name two versions of “{agent}” that have calls. It has: {', '.join(known) or 'none'}.")
    comparison = compare(_observed(agent, old), _observed(agent, new), targets=agent.workspace.targets)
    return ExperimentResult(baseline=Arm(name=old), challenges=(Challenge(arm=Arm(name=new), comparison=comparison),))


def _observed(agent: Agent, version: str) -> list[Observation]:
    calls = agent.calls.filter(agent_version=version, status="done")
    reviews = Review.objects.current().filter(call__in=calls.values("pk")[:MOST_CALLS_A_VERSION])
    measures = (measure.key for measure in MEASURES if measure.key != "pass_rate")
    columns = ("call__snapshot__scenario__name", "call__snapshot__settings", "verdict", *measures)
    return [
        Observation(figures[columns[0]] or "", figures, figures["verdict"])
        for figures in reviews.values(*columns)
        # A call under a draft or --set was not that version as it runs.
        if all(item["source"] != "draft" for item in (figures[columns[1]] or {}).values())
    ]
