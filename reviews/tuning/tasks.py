from reviews.tuning import watching
from reviews.tuning.runs import running, scheduling
from voicelab.runtime.celery import app

SWEEP_EVERY_S = 15
WATCH_EVERY_S = 60


@app.task(acks_late=True)
def advance_run(run_id: int) -> None:
    running.advance(run_id)


@app.task
def sweep_runs() -> None:
    running.sweep()


@app.task
def start_due_suites() -> None:
    scheduling.start_due_suites()


@app.task
def watch_applies() -> None:
    watching.watch_applies()


app.add_periodic_task(SWEEP_EVERY_S, sweep_runs.s(), name="sweep runs", expires=SWEEP_EVERY_S)
app.add_periodic_task(WATCH_EVERY_S, start_due_suites.s(), name="start due suites", expires=WATCH_EVERY_S)
app.add_periodic_task(WATCH_EVERY_S, watch_applies.s(), name="watch applies", expires=WATCH_EVERY_S)
