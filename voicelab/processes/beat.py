"""Periodic tasks, queued by every `default` worker so that no single process has to stay up for them."""

import logging
import time
from datetime import timedelta
from typing import Any, NoReturn
from urllib.parse import quote

from celery.beat import ScheduleEntry, Scheduler
from celery.schedules import schedule
from django.core.cache import caches

from voicelab.celery import app

logger = logging.getLogger(__name__)

LONGEST_SLEEP_S = 1
RETRY_S = 5


class SharedScheduler(Scheduler):
    def setup_schedule(self) -> None:
        self.merge_inplace(self.app.conf.beat_schedule)
        # Nothing remembers the last run, so intervals start due: a Lab that restarts daily still does daily work.
        for entry in self.schedule.values():
            if isinstance(entry.schedule, schedule):
                entry.last_run_at = self.app.now() - entry.schedule.run_every

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        """Queue the task, unless another worker just has."""
        period = getattr(entry.schedule, "run_every", timedelta(minutes=1))
        if caches["shared"].add(f"periodic:{quote(entry.name)}", True, period.total_seconds() * 0.8):
            super().apply_entry(entry)


def run_beat() -> NoReturn:
    scheduler = SharedScheduler(app)
    while True:
        try:
            time.sleep(max(0, min(scheduler.tick(), LONGEST_SLEEP_S)))
        except Exception as error:
            logger.warning("Could not queue periodic tasks: %s", error)
            time.sleep(RETRY_S)
            scheduler = SharedScheduler(app)
