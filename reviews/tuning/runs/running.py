"""Moves a run on as its calls are reviewed. Each step is a short task, so a run survives its workers.

A step and the calls that it places are one transaction under the run's lock. Whatever interrupts it leaves neither,
and the sweep takes it again.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Sum

from calls.models import Call
from calls.record.snapshot import Snapshot
from calls.session.caveats import Caveats
from calls.session.dialling import hang_up, place_test_call
from calls.vendors.pricing import PriceList, used_by
from calls.vendors.spending import cost_of
from reviews.models import Review
from reviews.report import Report
from reviews.tuning.models import Run, RunCall
from reviews.tuning.runs.experiment import ExperimentPlan
from reviews.tuning.runs.measure import MeasurePlan
from reviews.tuning.runs.plan import Finished, FixedPlan, NextCall, Plan
from reviews.tuning.runs.suite import SuitePlan
from reviews.tuning.runs.tune import TunePlan
from voicelab.directory.finding import find_line, get_or_create_contact
from voicelab.frozen import Frozen
from voicelab.profiles.models import Draft
from voicelab.runtime.commits import queue_task
from voicelab.workspaces.models import Workspace

logger = logging.getLogger(__name__)

PLANS: dict[str, type[Plan]] = {
    Run.Kind.TUNE: TunePlan,
    Run.Kind.EXPERIMENT: ExperimentPlan,
    Run.Kind.SUITE: SuitePlan,
    Run.Kind.MEASURE: MeasurePlan,
}
MOST_RUNNING = 10
POLL_S = 0.3
# The database is away or busy, which is no fault of the run's.
OUTAGES = (OperationalError, InterfaceError)


def plan_of(run: Run) -> Plan:
    return PLANS[run.kind].model_validate(run.plan)


def finished_calls(run: Run) -> list[Finished]:
    steps = _finished_steps(run).select_related("call").annotate(report=F("call__reviews__detail__report"))
    return [
        Finished(
            step.arm,
            step.note,
            step.call,
            Snapshot.model_validate(step.call.snapshot),
            Report.model_validate_json(step.report),
        )
        for step in steps[: run.calls_counted]
        if step.call
    ]


def _finished_steps(run: Run) -> QuerySet[RunCall]:
    return run.steps.filter(call__status=Call.Status.DONE, call__hang_up_requested=False, call__reviews__is_latest=True)


def calls_done(run: Run) -> int:
    return _finished_steps(run).count() if run.calls_counted is None else run.calls_counted


def result_of(run: Run) -> Frozen | None:
    if run.status == Run.Status.RUNNING:
        return plan_of(run).result(run, finished_calls(run))
    return PLANS[run.kind].result_type.model_validate_json(run.result) if run.result else None


def store_result(run: Run) -> None:
    if result := plan_of(run).result(run, finished_calls(run)):
        run.result = result.model_dump_json()
        run.save(update_fields=["result"])


@transaction.atomic
def start(
    workspace: Workspace, name: str, plan: Plan, *, user: User | None, max_cost: float = 0, draft: Draft | None = None
) -> Run:
    """Places the first call too, so that whatever is wrong with the run is raised here and nothing is stored."""
    if not 0 <= max_cost < math.inf:
        raise ValidationError(f"The budget must be a number of dollars, 0 or more, not {max_cost}.")
    if Run.objects.filter(workspace=workspace, status=Run.Status.RUNNING).count() >= MOST_RUNNING:
        raise ValidationError(f"{MOST_RUNNING} runs are already going. Let one finish, or cancel it.")
    run = Run.objects.create(
        workspace=workspace,
        kind=next(kind for kind, plan_type in PLANS.items() if isinstance(plan, plan_type)),
        name=name[:255],
        plan=plan.model_dump(mode="json"),
        max_cost=max_cost,
        draft=draft,
        started_by=user,
    )
    _step(run, plan, [])
    return run


@transaction.atomic
def advance(run_id: int) -> None:
    """Safe to repeat: until another call has been reviewed, it does nothing."""
    run = Run.objects.select_for_update().filter(pk=run_id, status=Run.Status.RUNNING).first()
    if run is None:
        return
    calls = Call.objects.filter(run_step__run=run)
    reviewed = calls.filter(Exists(Review.objects.filter(call=OuterRef("pk"))))
    spoiled = reviewed.exclude(status=Call.Status.DONE, hang_up_requested=False).defer("snapshot").last()
    placed, reviews = run.steps.count(), reviewed.count()
    if calls.count() < placed:
        _end(run, Run.Status.FAILED, "One of its calls was deleted.")
    elif spoiled and spoiled.hang_up_requested:
        _end(run, Run.Status.CANCELLED, "One of its calls was hung up.")
    elif spoiled:
        _end(run, Run.Status.FAILED, f"A call ended as {spoiled.status}. {spoiled.failure}".strip())
    elif reviews == placed or (reviews and run.plan.get("at_once", 1) > 1):
        with _undone_if_it_fails(run) as causes:
            _step(run, plan_of(run), finished_calls(run))
        if causes:
            _end(run, Run.Status.FAILED, " ".join(causes))


def sweep() -> None:
    """In case a review's message was lost, or the worker that took it died."""
    for run_id in Run.objects.filter(status=Run.Status.RUNNING).values_list("pk", flat=True):
        advance(run_id)


@transaction.atomic
def cancel(run: Run) -> None:
    """Its finished calls are kept. Those under way are hung up, and count for nothing."""
    run.refresh_from_db(from_queryset=Run.objects.select_for_update())
    if run.status == Run.Status.RUNNING:
        _end(run, Run.Status.CANCELLED, "")


def wait_for(run: Run, on_call: Callable[[Finished], None]) -> None:
    """Block until the run ends, reporting each call as it is reviewed. It outlasts a restart of the database."""
    reported: set[UUID] = set()
    while True:
        try:
            run.refresh_from_db()
            if Review.objects.filter(call__run_step__run=run).count() > len(reported):
                for done in finished_calls(run):
                    if done.call.pk not in reported:
                        on_call(done)
                        reported.add(done.call.pk)
            if run.status != Run.Status.RUNNING:
                return
        except Run.DoesNotExist:
            raise ValidationError("The run was deleted before it ended.") from None
        except OUTAGES:
            connection.close()
        time.sleep(POLL_S)


def on_review_written(review_id: int, **_: object) -> None:
    waiting = Run.objects.filter(status=Run.Status.RUNNING, steps__call__reviews=review_id)
    for run_id in waiting.values_list("pk", flat=True):
        queue_task("reviews.tuning.tasks.advance_run", run_id)


def _step(run: Run, plan: Plan, finished: list[Finished]) -> None:
    placed = run.steps.count()
    due = plan.next_calls(run, finished, placed)
    for number, following in enumerate(due, placed + 1):
        call = _place(run, plan, following, number)
        run.steps.create(workspace_id=run.workspace_id, call=call, arm=following.arm, note=following.note)
    if not due and len(finished) == placed:
        _end(run, Run.Status.DONE, "")


def _place(run: Run, plan: Plan, following: NextCall, number: int) -> Call:
    workspace, audience = run.workspace, plan.audience
    line = find_line(workspace, audience.line) if audience.line else None
    if line and line.pk is None:
        raise ValidationError(f"The line {line.number} was deleted.")
    return place_test_call(
        workspace,
        scenario=following.script,
        draft=following.draft,
        overrides=following.overrides,
        agent=following.agent or audience.agent,
        side_by_side=isinstance(plan, FixedPlan) and plan.at_once > 1,
        purpose=audience.purpose,
        line=line,
        contact=get_or_create_contact(workspace, audience.contact) if audience.contact else None,
        user=run.started_by,
        label=f"{run.name[:200]}, call {number}",
        before_dialling=partial(_keep_to_budget, run),
    )


def _keep_to_budget(run: Run, caveats: Caveats) -> None:
    # Whoever runs an agent already pays for its calls, so the daily cap is enough unless they give a budget.
    if caveats.cost is None or (caveats.answerer == "agent" and not run.max_cost):
        return
    calls = Call.objects.filter(run_step__run=run)
    spent = cost_of(used_by(calls.exclude(status__in=Call.OPEN)), PriceList.of(run.workspace_id))
    spent += calls.filter(status__in=Call.OPEN).aggregate(promised=Sum("likely_cost", default=0.0))["promised"]
    if spent + caveats.cost.dollars > run.max_cost:
        raise ValidationError(f"{caveats.cost} That would pass the run's budget of ${run.max_cost:.2f}.")


def _end(run: Run, status: Run.Status, reason: str) -> None:
    run.status, run.reason, run.calls_counted = status, reason, _finished_steps(run).count()
    run.save(update_fields=["status", "reason", "calls_counted"])
    for call in Call.objects.filter(run_step__run=run, status__in=Call.OPEN):
        hang_up(call)
    with _undone_if_it_fails(run) as unstored:
        store_result(run)
    with _undone_if_it_fails(run) as unconcluded:
        plan_of(run).conclude(run, finished_calls(run))
    if causes := unstored or unconcluded:
        run.status = Run.Status.FAILED if status == Run.Status.DONE else status
        run.reason = f"{reason} It could not be wound up. {' '.join(causes)}".strip()
        run.save(update_fields=["status", "reason"])


@contextmanager
def _undone_if_it_fails(run: Run) -> Iterator[list[str]]:
    """Fills the list with why. A fault that would recur at every sweep must end its run, not hold up all the others."""
    causes: list[str] = []
    try:
        with transaction.atomic():
            yield causes
    except OUTAGES:
        raise
    except ValidationError as error:
        causes += error.messages
    except Exception:
        logger.exception("Run %s failed", run.pk)
        causes.append("Something failed; the Lab's log says what.")
    if causes:
        run.refresh_from_db()
