"""A simulated world, in which each call that a run places is given the review that its settings deserve."""

from calls.events import StepPlayed
from calls.models import Call
from reviews.tuning.runs import running
from tests.reviews.conversation import Conversation
from tests.reviews.written import review_as


def plain_world(snapshot):
    window_ms, threshold_s = snapshot.value("end_silence_ms"), snapshot.value("interrupt_min_ms") / 1000
    talk = Conversation().turns(7, window_ms / 1000 + 0.02, stages_ms={"end_silence": window_ms}, ready_after_ms=450)
    for _ in range(2):
        talk.interruption(threshold_s + 0.05).backchannel(stops=threshold_s < 0.3)
    return talk.cut_in(0.45) if window_ms < 450 else talk


def answer(run, world=plain_world, steps_played=99):
    """Hold and review the run's queued call, if it has one. Nothing tells the run."""
    call = Call.objects.filter(run_step__run=run, status="queued").first()
    if call:
        talk = world(snapshot := call.read_snapshot())
        logged = {event.step for event in talk.events if isinstance(event, StepPlayed)}
        steps = sorted(set(range(len(snapshot.scenario["steps"]))[:steps_played]) - logged)
        review_as(call, talk.log(*(StepPlayed(at_s=1, step=step, action="say") for step in steps)))
    return call


def play(run, world=plain_world, calls=99, steps_played=99):
    for _ in range(calls):
        if not answer(run, world, steps_played):
            break
        running.advance(run.pk)
    run.refresh_from_db()
    return running.result_of(run)
