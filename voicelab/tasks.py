from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from voicelab.celery import app
from voicelab.profiles.models import SealedForm


@app.task
def clear_expired_sessions() -> None:
    SessionStore.clear_expired()
    SealedForm.objects.filter(expires_at__lt=timezone.now()).delete()


app.add_periodic_task(timedelta(days=1).total_seconds(), clear_expired_sessions.s(), name="clear expired sessions")
