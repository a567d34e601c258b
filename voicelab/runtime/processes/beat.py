"""Periodic tasks, queued by every `default` worker so that no single process has to stay up for them."""

import logging
import time
from datetime import timedelta
from typing import Any, NoReturn
from urllib.parse import quote

from celery.beat import ScheduleEntry, Scheduler
from django.core.cache import caches

from voicelab.runtime.celery import app

logger = logging.getLogger(__name__)

LONGEST_SLEEP_S = 1
RETRY_S = 5


class SharedScheduler(Scheduler):
    def setup_schedule(self) -> None:
        self.merge_inplace(self.app.conf.beat_schedule)
        # Nothing remembers the last run, so intervals start due: a Lab that restarts daily still does daily work.
        for entry in self.schedule.values():
            if interval := _interval_of(entry):
                entry.last_run_at = self.app.now() - interval

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        """Queue the task, unless another worker just has."""
        period = _interval_of(entry) or timedelta(minutes=1)
        if caches["shared"].add(f"periodic:{quote(str(entry.name))}", True, period.total_seconds() * 0.8):
            super().apply_entry(entry)


def _interval_of(entry: ScheduleEntry) -> timedelta | None:
    """None for a crontab."""
    return getattr(entry.schedule, "run_every", None)


def run_beat() -> NoReturn:
    scheduler = SharedScheduler(app)
    while True:
        try:
            time.sleep(max(0, min(scheduler.tick(), LONGEST_SLEEP_S)))
        except Exception as error:
            logger.warning("Could not queue periodic tasks: %s", error)
            time.sleep(RETRY_S)
            scheduler = SharedScheduler(app)
