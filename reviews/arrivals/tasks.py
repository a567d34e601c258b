from reviews.arrivals import scheduling
from voicelab.runtime.celery import app

SWEEP_EVERY_S = 5


@app.task(acks_late=True)
def fetch_call(arrival_id: int) -> None:
    from reviews.arrivals.fetching import fetch_now  # Loads the importers.

    fetch_now(arrival_id)


@app.task(acks_late=True)
def pull_calls(account_id: int) -> None:
    from reviews.arrivals.pulling import pull  # Loads the importers.

    pull(account_id)


@app.task
def sweep_accounts() -> None:
    scheduling.sweep()


app.add_periodic_task(SWEEP_EVERY_S, sweep_accounts.s(), name="sweep platform accounts", expires=SWEEP_EVERY_S)
