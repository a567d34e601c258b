from functools import partial

from django.db import transaction
from kombu.exceptions import OperationalError

from voicelab.runtime.celery import app
from voicelab.runtime.commits import after_commit, queue_task


def refuse(*arguments, **options):
    raise OperationalError("the broker is away")


def test_what_fails_after_a_commit_fails_nothing_else(transactional_db, monkeypatch, caplog):
    monkeypatch.setattr(app, "send_task", refuse)
    done = []

    with transaction.atomic():
        after_commit(partial(refuse))
        queue_task("calls.tasks.dial", "a call")
        after_commit(partial(done.append, "the rest"))
        assert done == []

    assert done == ["the rest"]
    assert "Could not queue calls.tasks.dial" in caplog.text


def test_only_calls_and_reviews_leave_the_default_queue():
    app.loader.import_default_modules()

    queues = {name: app.amqp.router.route({}, name)["queue"].name for name in app.tasks}

    assert {name: queue for name, queue in queues.items() if queue != "default"} == {
        "calls.tasks.dial": "calls",
        "reviews.tasks.review_call": "reviews",
    }
