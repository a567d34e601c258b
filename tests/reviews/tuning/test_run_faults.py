"""Whatever befalls its workers, its messages or the database, a run ends and dials no call twice."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Barrier

import pytest
from django.core.exceptions import ValidationError
from django.db import OperationalError, connection

from calls.models import Call
from calls.scenarios.shipped import find_scenario
from reviews.tuning import tasks
from reviews.tuning.models import Run, Suite
from reviews.tuning.runs import running, starting
from reviews.tuning.runs.tune import TunePlan
from tests.reviews.tuning.world import answer, play
from voicelab.profiles.models import Draft
from voicelab.runtime.celery import app

MISTUNED = {"end_silence_ms": 3500}


class Killed(BaseException):
    """Like a signal, it gets past every handler, and the database rolls back what was not committed."""


@contextmanager
def failing_at(statement_number, fault):
    numbers = count(1)

    def execute_or_fail(execute, sql, *arguments):
        if "SAVEPOINT" not in sql and next(numbers) == statement_number:
            raise fault
        return execute(sql, *arguments)

    with connection.execute_wrapper(execute_or_fail):
        yield


def interruptions_of(work, fault):
    """Fail `work` at its first statement, then at its second, and so on until it gets through. Yields after each."""
    for statement_number in count(1):
        try:
            with failing_at(statement_number, fault):
                work()
        except fault:
            yield
        else:
            assert statement_number > 5
            return


@pytest.mark.parametrize("fault", [Killed, OperationalError])
def test_a_step_interrupted_at_any_statement_leaves_nothing_and_is_taken_again(workspace, fault):
    run = starting.start_tuning(workspace, settings=MISTUNED, max_calls=2)

    for calls_so_far in (1, 2):
        answer(run)
        drafted = Draft.objects.get().settings
        for _ in interruptions_of(tasks.sweep_runs, fault):
            assert (Run.objects.get().status, Call.objects.count()) == ("running", calls_so_far)
            assert Draft.objects.get().settings == drafted

    assert (Run.objects.get().status, Call.objects.count()) == ("done", 2)


def test_a_scheduler_that_dies_does_not_use_up_the_suites_period(workspace):
    Suite.objects.create(workspace=workspace, name="nightly", every_hours=24).scenarios.add(
        find_scenario(workspace, "questions")
    )

    for _ in interruptions_of(tasks.start_due_suites, Killed):
        assert not Call.objects.exists()

    assert (Run.objects.count(), Call.objects.count()) == (1, 1)


def test_a_lost_message_repeated_to_several_workers_at_once_places_one_call(transactional_db, workspace, monkeypatch):
    sent, together = [], Barrier(4)
    monkeypatch.setattr(app, "send_task", lambda name, arguments, **_: sent.append(name))
    run = starting.start_tuning(workspace, settings=MISTUNED)
    answer(run)

    def work(task):
        together.wait()
        try:
            task()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as workers:
        list(workers.map(work, [tasks.sweep_runs, lambda: tasks.advance_run(run.pk)] * 2))

    assert Call.objects.count() == sent.count("calls.tasks.dial") == 2


def test_a_run_that_cannot_go_on_fails_and_holds_up_no_other(workspace):
    sound, broken = (starting.start_suite(workspace) for _ in range(2))
    Run.objects.filter(pk=broken.pk).update(plan={"written by": "another version"})
    answer(sound)
    answer(broken)

    tasks.sweep_runs()

    assert dict(Run.objects.values_list("pk", "status")) == {sound.pk: "done", broken.pk: "failed"}


def test_a_run_whose_draft_cannot_be_rolled_back_can_still_be_cancelled_and_says_so(workspace, monkeypatch):
    def refuse(*_):
        raise ValidationError("That voice is gone.")

    run = starting.start_tuning(workspace, settings=MISTUNED)
    play(run, calls=1)
    monkeypatch.setattr(TunePlan, "conclude", refuse)

    running.cancel(run)

    assert (run.status, run.reason) == ("cancelled", "It could not be wound up. That voice is gone.")
    assert not Call.objects.filter(status__in=Call.OPEN).exists()


def test_a_command_follows_its_run_through_a_restart_of_the_database(transactional_db, workspace, monkeypatch):
    monkeypatch.setattr(app, "send_task", lambda name, arguments, **_: None)
    run, seen = starting.start_suite(workspace), []
    play(run)

    with failing_at(2, OperationalError):
        running.wait_for(run, seen.append)

    assert [done.call for done in seen] == [Call.objects.get()]


@pytest.mark.parametrize("dollars", [float("nan"), float("inf"), -1])
def test_a_budget_that_would_limit_nothing_is_refused(workspace, dollars):
    with pytest.raises(ValidationError, match="number of dollars"):
        starting.start_measuring(workspace, max_cost=dollars)
