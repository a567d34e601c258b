"""What follows a commit. Its failure never fails the request, whose work is already stored."""

import logging
from collections.abc import Callable

from django.db import transaction
from kombu.exceptions import OperationalError as BrokerError

from voicelab.runtime.celery import app

logger = logging.getLogger(__name__)

LAST_PRIORITY = 9


def after_commit(work: Callable[[], object]) -> None:
    # Django names a robust hook that fails by its __qualname__, and so raises after all if it is a `partial`.
    transaction.on_commit(lambda: work(), robust=True)  # noqa: TID251


def queue_task(name: str, *arguments: str | int, can_wait: bool = False) -> None:
    """Once the transaction commits, or at once outside one. The message may be lost, so the task needs a sweeper.

    A task that can wait goes behind every one on its queue that cannot.
    """

    def send() -> None:
        try:
            app.send_task(name, list(arguments), priority=LAST_PRIORITY if can_wait else None)
        except (BrokerError, OSError) as error:
            logger.warning("Could not queue %s, which is left to its sweeper: %s", name, error)

    after_commit(send)
