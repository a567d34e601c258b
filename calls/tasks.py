from calls.record import retention, unwanted_files
from calls.session import sweeping
from voicelab.runtime.celery import app, preload

SWEEP_EVERY_S = 10
ERASE_EVERY_S = 3600
RETRY_ERASING_EVERY_S = 60

preload("calls", "calls.session.sharing", "calls.engines.cascade.engine", "calls.engines.outside", "httpcore2")


@app.task(acks_late=False)
def dial(call_id: str) -> None:
    """Safe to deliver twice: only one worker can claim a call."""
    # Deferred so that only the workers that hold calls load the audio stack.
    from calls.session.sharing import hold_scripted_call

    hold_scripted_call(call_id)


@app.task
def sweep_calls() -> None:
    sweeping.sweep()


@app.task
def erase_expired() -> None:
    retention.erase_expired()


@app.task
def erase_leftover_files() -> None:
    unwanted_files.erase_leftovers()


app.add_periodic_task(ERASE_EVERY_S, erase_expired.s(), name="erase expired", expires=ERASE_EVERY_S)
app.add_periodic_task(
    RETRY_ERASING_EVERY_S, erase_leftover_files.s(), name="erase leftover files", expires=RETRY_ERASING_EVERY_S
)
app.add_periodic_task(SWEEP_EVERY_S, sweep_calls.s(), name="sweep calls", expires=SWEEP_EVERY_S)
