from reviews.lifecycle import backlog, opinions
from voicelab.runtime.celery import app, preload

SWEEP_EVERY_S = 10

preload("reviews", "voicelab.audio.decoding", "reviews.listening.hearing")


@app.task(acks_late=True)
def review_call(call_id: str) -> None:
    """Safe to repeat: only a worker that claims the pending review writes it."""
    backlog.write_review(call_id)


@app.task
def sweep_reviews() -> None:
    backlog.sweep()


@app.task(acks_late=True)
def ask_opinion(call_id: str) -> None:
    opinions.write_opinion(call_id)


app.add_periodic_task(SWEEP_EVERY_S, sweep_reviews.s(), name="sweep reviews", expires=SWEEP_EVERY_S)
