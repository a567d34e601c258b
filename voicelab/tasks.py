from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore

from voicelab.celery import app


@app.task
def clear_expired_sessions() -> None:
    SessionStore.clear_expired()


app.add_periodic_task(timedelta(days=1).total_seconds(), clear_expired_sessions.s(), name="clear expired sessions")
