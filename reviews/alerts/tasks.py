from reviews.alerts import incidents, sending
from voicelab.runtime.celery import app

DELIVER_EVERY_S = 15
LOOK_EVERY_S = 45


@app.task
def deliver_alerts() -> None:
    sending.deliver_owed()


@app.task
def look_for_drift() -> None:
    incidents.sweep()


app.add_periodic_task(DELIVER_EVERY_S, deliver_alerts.s(), name="deliver alerts", expires=DELIVER_EVERY_S)
app.add_periodic_task(LOOK_EVERY_S, look_for_drift.s(), name="look for drift", expires=LOOK_EVERY_S)
