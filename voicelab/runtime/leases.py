"""Work that one process holds at a time, and that a sweeper takes back when its holder dies or its message is lost."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from threading import Event, Thread
from typing import Any, TypeVar

from django.db import DatabaseError, connections, models
from django.db.models import QuerySet
from django.utils import timezone


class LeasedRow(models.Model):
    # Past this, an offer is taken for lost, and whoever claimed the row for dead.
    lease_until = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True


Row = TypeVar("Row", bound=LeasedRow)


def lease(rows: QuerySet[Row], length: timedelta, **fields: Any) -> datetime | None:
    """Claim or renew, in one conditional UPDATE, so that of two rivals one wins. The lease's end, or None if lost."""
    until = timezone.now() + length
    return until if rows.update(lease_until=until, **fields) else None


@contextmanager
def renewing(rows: QuerySet[Row], length: timedelta) -> Iterator[None]:
    """Keeps a lease through work that cannot stop to renew it, such as a download."""
    done = Event()

    def renew() -> None:
        while not done.wait(length.total_seconds() / 4):
            with suppress(DatabaseError):
                lease(rows, length)
            connections.close_all()

    thread = Thread(target=renew, name="lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def expired(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(lease_until__lt=timezone.now())


def take_back(rows: QuerySet[Row], length: timedelta, *, at_most: int | None = None, **fields: Any) -> Iterator[Row]:
    """Each expired row that this sweeper was the first to lease anew, for it to offer again."""
    overdue = expired(rows)
    return (row for row in overdue[:at_most] if lease(overdue.order_by().filter(pk=row.pk), length, **fields))
