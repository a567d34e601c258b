from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from voicelab.runtime import housekeeping
from voicelab.runtime.celery import app
from voicelab.storage import embedded_database
from voicelab.web.forms.models import SealedForm


@app.task
def clear_expired_sessions() -> None:
    SessionStore.clear_expired()
    SealedForm.objects.filter(expires_at__lt=timezone.now()).delete()


@app.task
def tidy_home() -> None:
    housekeeping.tidy_home()
    embedded_database.scrub()


app.add_periodic_task(housekeeping.TIDY_EVERY_S, tidy_home.s(), name="tidy home", expires=housekeeping.TIDY_EVERY_S)
app.add_periodic_task(timedelta(days=1).total_seconds(), clear_expired_sessions.s(), name="clear expired sessions")
