"""A simulated world, in which each call that a run places is given the review that its settings deserve."""

from functools import partial
from itertools import zip_longest

from calls.models import Call
from calls.record.events import StepPlayed
from calls.scenarios.script import Action, Script
from reviews.timeline import CutIn
from reviews.tuning.runs import running
from tests.support.conversation import Conversation
from tests.support.written import review_as

READY_MS = 450


def plain_world(snapshot):
    """Plays the call's own script, in its own words, to a voice that does just what its two settings say."""
    window_ms, threshold_s = snapshot.value("end_silence_ms"), snapshot.value("interrupt_min_ms") / 1000
    wait_s = max(window_ms, READY_MS) / 1000 + 0.02
    timed = {"stages_ms": {"end_silence": window_ms}, "ready_after_ms": READY_MS}
    talk, steps = Conversation(), Script.model_validate(snapshot.scenario).steps
    # The scenes of overlap begin with a turn too.
    talk.turn = partial(talk.turn, wait_s, **timed)
    for step, following in zip_longest(steps, steps[1:]):
        if step.action == Action.CUT_IN:
            talk.interruption(threshold_s + 0.05, step.text)
        elif step.action == Action.BACKCHANNEL:
            talk.backchannel(step.text, stops=threshold_s < 0.3)
        elif following and following.action == Action.GO_ON:
            # `turn` leaves a second of its own before the caller goes on.
            talk.unanswered(following.after_ms / 1000, step.text)
        else:
            talk.turn(ask=step.text)
        if step.action == Action.GO_ON and wait_s < step.after_ms / 1000:
            paused_s, resumed_s = talk.caller[-2].end_s, talk.caller[-1].start_s
            talk.cut_ins.append(CutIn(paused_s, paused_s + wait_s, resumed_s))
    return talk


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
