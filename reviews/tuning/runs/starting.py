"""Checks what a run is asked to do, and starts it. Pages, the API and commands all come through here."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from calls.agents.finding import find_agent
from calls.agents.snapshots import made_for, narrowest_layer, takes_no_settings
from calls.models import Agent
from calls.models.agents import MOST_CALLS_AT_ONCE
from calls.scenarios.files.shapes import MOST_REPEATS, NamedCaller, Thresholds
from calls.scenarios.script import Script
from calls.scenarios.shipped import default_script, find_script
from calls.session.dialling import check_playable
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs.experiment import Arm, ExperimentPlan
from reviews.tuning.runs.measure import MeasurePlan
from reviews.tuning.runs.plan import Audience
from reviews.tuning.runs.running import start
from reviews.tuning.runs.suite import SuitePlan
from reviews.tuning.runs.tune import TunePlan
from reviews.tuning.runs.tuning_scripts import sets_of
from reviews.tuning.suites.parts import MOST_CALLS, SuitePart, agreed
from voicelab.directory.finding import get_or_create_line
from voicelab.directory.models import Line
from voicelab.profiles.briefs.brief import check_settings
from voicelab.profiles.drafts import create_draft, dated_name
from voicelab.profiles.models import Draft
from voicelab.workspaces.models import Workspace

# The first, and three with changes. The confirmation and its baseline are two more.
USUAL_TUNING_ROUNDS = 4
MOST_TUNING_CALLS = 100
USUAL_CALLS_A_SIDE = 6
MOST_CALLS_A_SIDE = 100
MOST_ARMS = 6


@transaction.atomic
def start_tuning(
    workspace: Workspace,
    *,
    draft: Draft | None = None,
    line: Line | None = None,
    settings: Mapping[str, Any] | None = None,
    agent: Agent | None = None,
    scenarios: Sequence[str | Script] = (),
    max_calls: int | None = None,
    max_cost: float = 0,
    user: User | None = None,
) -> Run:
    """Tunes a new draft that starts as `draft` with `settings` over it, for the same profile or else for `line`'s."""
    own = _scripts(workspace, scenarios) if scenarios else ()
    sets = sets_of(own)
    if max_calls is None:
        max_calls = min(USUAL_TUNING_ROUNDS * len(sets[0]) + 2 * len(sets[1]), MOST_TUNING_CALLS)
    _check_range("max_calls", max_calls, len(sets[0]), MOST_TUNING_CALLS)
    audience = Audience.of([draft] if draft else [], line, agent)
    scope, target = (draft.scope, draft.target) if draft else narrowest_layer(line, agent)
    subject = draft.name if draft else str(agent or line or "the default profile")
    tuned = create_draft(
        workspace,
        name=dated_name(workspace, f"Tuned from {subject}"),
        scope=scope,
        target=target,
        settings={**(draft.settings if draft else {}), **(settings or {})},
        user=user,
        **made_for(agent),
    )
    scripts, sizes = tuple(script for each in sets for script in each), tuple(map(len, sets))
    plan = TunePlan(audience=audience, start=tuned.settings, max_calls=max_calls, scripts=scripts, sizes=sizes)
    return start(workspace, f"Tuning {subject}", plan, user=user, max_cost=max_cost, draft=tuned)


def start_experiment(
    workspace: Workspace,
    drafts: Sequence[Draft] = (),
    *,
    agents: Sequence[Agent] = (),
    settings: Mapping[str, Any] | None = None,
    at_once: int | None = None,
    against_live: bool = False,
    scenarios: Sequence[str | Script] = (),
    line: Line | None = None,
    calls_a_side: int = USUAL_CALLS_A_SIDE,
    max_cost: float = 0,
    user: User | None = None,
) -> Run:
    """Its sides are several agents, or else one agent's drafts and `settings`.

    The first side is the baseline. The live settings go first if asked, or if there is only one other side.
    """
    arms = [Arm(name=draft.name, draft_id=draft.pk, revision=draft.revision) for draft in drafts]
    if overrides := check_settings(workspace, settings or {}):
        arms.append(
            Arm(name=", ".join(f"{key}={str(item)[:40]}" for key, item in overrides.items()), overrides=overrides)
        )
    if len(agents) > 1:
        if arms:
            raise ValidationError("Compare several agents, or the drafts of one, but not both at once.")
        arms = [Arm(name=str(agent), agent=agent.reference) for agent in agents]
    elif against_live or len(arms) == 1:
        arms.insert(0, Arm(name="Live settings"))
    for agent in agents:
        # The first call may be of another side, so what is wrong with this one is found now.
        if not agent.scheme.takes_settings and (drafts or overrides):
            raise takes_no_settings(agent)
    _check_range("The number of sides", len(arms), 2, MOST_ARMS)
    _check_range("calls_a_side", calls_a_side, 1, MOST_CALLS_A_SIDE)
    audience = Audience.of(drafts, line, agents[0] if len(agents) == 1 else None)
    scripts = _scripts(workspace, scenarios or [default_script(workspace, calls_an_agent=bool(agents))])
    if len(scripts) >= calls_a_side:
        raise ValidationError(f"{len(scripts)} scenarios need at least {len(scripts) + 1} calls a side to be compared.")
    plan = ExperimentPlan(
        audience=audience,
        arms=tuple(arms),
        scripts=scripts,
        calls_a_side=calls_a_side,
        at_once=_at_once(agents, at_once),
    )
    return start(workspace, " against ".join(arm.name for arm in reversed(arms)), plan, user=user, max_cost=max_cost)


def find_suite(workspace: Workspace, name: str) -> Suite:
    suites = Suite.objects.filter(workspace=workspace)
    if found := suites.filter(name=name).first():
        return found
    known = ", ".join(suites.values_list("name", flat=True)) or "none"
    raise ValidationError(f"There is no suite named {name!r}. The workspace's suites are: {known}.")


def start_suite(
    workspace: Workspace,
    suite: Suite | None = None,
    *,
    parts: Sequence[SuitePart] = (),
    name: str = "",
    scenarios: Sequence[str | Script] = (),
    callers: Sequence[NamedCaller] = (),
    repeat: int | None = None,
    thresholds: Mapping[str, float] | None = None,
    settings: Mapping[str, Any] | None = None,
    agent: Agent | None = None,
    at_once: int | None = None,
    max_cost: float | None = None,
    user: User | None = None,
) -> Run:
    """A stored suite, `parts` read from files, or one made up of the arguments. What is given overrides both."""
    is_as_stored = not (parts or scenarios or callers or repeat or thresholds or settings or agent)
    if repeat is not None:
        _check_range("repeat", repeat, 1, MOST_REPEATS)
    if suite:
        stored = SuitePart(suite.shape(), _scripts(workspace, scenarios)) if scenarios else SuitePart.stored(suite)
        if not stored.scripts:
            raise ValidationError(f"The suite {suite} has no scenarios.")
        parts = [stored, *parts]
    elif scenarios or not parts:
        given = scenarios or [default_script(workspace, calls_an_agent=bool(agent))]
        parts = [*parts, SuitePart.of(_scripts(workspace, given))]
    calls = (script for part in parts for script in part.calls(thresholds or {}, callers, repeat))
    scripts = tuple(islice(calls, MOST_CALLS + 1))
    if not 0 < len(scripts) <= MOST_CALLS:
        raise ValidationError(
            f"A run places from 1 to {MOST_CALLS:,} calls: its scenarios, times callers, times repeats."
        )
    for script in {script.name: script for script in scripts}.values():
        check_playable(workspace, script)
    if agent is None and (named := agreed(parts, "agent")):
        agent = find_agent(workspace, named)
    line = get_or_create_line(workspace, number) if (number := agreed(parts, "line")) else None
    plan = SuitePlan(
        audience=Audience(line=line.number if line else None, agent=agent and agent.reference),
        scripts=scripts,
        # Each script has its part's limits already.
        thresholds=parts[0].limits(thresholds or {}) if len(parts) == 1 else Thresholds(min_score=None),
        overrides=check_settings(workspace, settings or {}),
        at_once=_at_once([agent] if agent else [], at_once),
        suite_id=suite.pk if suite and is_as_stored else None,
    )
    budget = max_cost if max_cost is not None else sum(part.shape.max_cost for part in parts)
    return start(workspace, f"Suite {suite or name}".strip(), plan, user=user, max_cost=budget)


def start_measuring(workspace: Workspace, *, max_cost: float = 0, user: User | None = None) -> Run:
    return start(workspace, "Measuring the price of instructions", MeasurePlan(), user=user, max_cost=max_cost)


def _scripts(workspace: Workspace, names: Sequence[str | Script]) -> tuple[Script, ...]:
    given = (each if isinstance(each, Script) else find_script(workspace, each) for each in names)
    return tuple({script.model_dump_json(): script for script in given}.values())


def _at_once(agents: Sequence[Agent], asked: int | None) -> int:
    """The Lab's own engines share its processors, so calls side by side would slow each other."""
    if asked is not None:
        _check_range("at_once", asked, 1, MOST_CALLS_AT_ONCE)
    # A phone number may have only one line.
    usual = 1 if any(agent.is_phone_number for agent in agents) else MOST_CALLS_AT_ONCE
    return min(asked or usual, min((agent.calls_at_once for agent in agents), default=1))


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise ValidationError(f"{name} must be from {least} to {most}, not {value}.")
