"""Writes a running call down twice a second, off the audio's loop, so that a crash loses less than a second."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import Literal

import numpy as np
from django.db import Error, connections, transaction

from calls.models import Call, RecordingPart
from calls.record.events import Event, Usage
from calls.record.records import LEASE, append_events, finish_call, tokens_used
from calls.transports.base import Frame
from calls.vendors.spending import is_real, left_today
from voicelab.audio.pcm import seconds, to_pcm16
from voicelab.runtime.database_thread import DatabaseThread
from voicelab.runtime.leases import lease

logger = logging.getLogger(__name__)

FLUSH_EVERY_S = 0.5
# How long an ended call waits, with its unsaved part in memory, for the database to take writes again.
LONGEST_OUTAGE_S = 3600
CHECK_CAP_EVERY_FLUSHES = 4
PARTS_A_STATEMENT = 20


class Standing(Enum):
    GO_ON = auto()
    HANG_UP = auto()
    OVER_CAP = auto()
    # The record was closed or deleted by someone else.
    GONE = auto()
    UNSAVED = auto()


class Journal:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._running = Call.objects.filter(pk=call.pk, status=Call.Status.RUNNING)
        self._going_on = self._running.filter(hang_up_requested=False)
        # A thread of its own, so that no other call's query, nor a page's, can delay this one's.
        self.database = DatabaseThread("journal")
        self._frames: list[Frame] = []
        self._events: list[Event] = []
        self._unsaved_parts: dict[int, bytes] = {}
        self._parts_made = self._events_saved = self._writes = 0
        self._duration_s = 0.0
        self._is_behind = False

    def record(self, frame: Frame) -> None:
        self._frames.append(frame)
        self._duration_s += seconds(frame.caller)

    def note(self, event: Event) -> None:
        self._events.append(event)

    async def keep(self, end: Callable[[Literal["operator", "fault"], str], None]) -> None:
        """Flush until cancelled, calling `end` when the record asks for it or the daily cap is reached."""
        while True:
            standing = await self._flush()
            if standing in (Standing.HANG_UP, Standing.GONE):
                end("operator", "")
            elif standing is Standing.OVER_CAP:
                end("fault", "The call reached the workspace's daily cap, which is set under Daily cap.")
            await asyncio.sleep(FLUSH_EVERY_S)

    async def finish(self, status: Call.Status, failure: str) -> None:
        """If the record cannot be closed now, the sweeper closes it from what was saved."""
        deadline = time.monotonic() + LONGEST_OUTAGE_S
        try:
            while await self._flush() is Standing.UNSAVED:
                if time.monotonic() > deadline:
                    logger.error("The end of call %s could not be saved, and is lost", self._call.pk)
                    return
                await asyncio.sleep(FLUSH_EVERY_S)
            await self.database.run(partial(finish_call, self._call, status, failure=failure))
        except (Error, OSError) as error:
            logger.warning("Call %s is saved, but could not be closed yet: %s", self._call.pk, error)
        finally:
            self.database.close()

    async def _flush(self) -> Standing:
        if self._frames:
            caller = np.concatenate([frame.caller for frame in self._frames])
            voice = np.concatenate([frame.voice for frame in self._frames])
            self._unsaved_parts[self._parts_made] = to_pcm16(np.column_stack([caller, voice]))
            self._parts_made += 1
            self._frames.clear()
        events = self._events.copy()
        standing = await self.database.run(partial(self._write, self._unsaved_parts.copy(), events, self._events_saved))
        if standing is not Standing.UNSAVED:
            self._unsaved_parts.clear()
            del self._events[: len(events)]
            self._events_saved += len(events)
        return standing

    def _write(self, parts: dict[int, bytes], events: list[Event], first_seq: int) -> Standing:
        """Safe to repeat, since a commit can succeed and still be reported as failed."""
        call, running = self._call, self._running
        try:
            with transaction.atomic():
                goes_on = lease(self._going_on, LEASE, duration_s=self._duration_s)
                if not goes_on and not lease(running, LEASE, duration_s=self._duration_s):
                    return Standing.GONE
                RecordingPart.objects.bulk_create(
                    (RecordingPart(workspace_id=call.workspace_id, call=call, seq=n, pcm=parts[n]) for n in parts),
                    ignore_conflicts=True,
                    batch_size=PARTS_A_STATEMENT,
                )
                append_events(call, events, first_seq=first_seq)
                if any(isinstance(event, Usage) for event in events):
                    running.update(**tokens_used(call))
            self._is_behind = False
            if not goes_on:
                return Standing.HANG_UP
            checks_cap = call.likely_cost is not None and self._writes % CHECK_CAP_EVERY_FLUSHES == 0
            self._writes += 1
            real = is_real(call.source, call.is_test)
            is_over = checks_cap and left_today(call.workspace_id, real=real, with_promises=False) < 0
            return Standing.OVER_CAP if is_over else Standing.GO_ON
        except Error as error:
            if not self._is_behind:
                logger.warning("Call %s could not be saved and is kept in memory for now: %s", call.pk, error)
            self._is_behind = True
            # A nearly full disk may refuse the audio and still take this, which tells the sweeper that we are alive.
            with suppress(Error):
                lease(running, LEASE)
            connections.close_all()
            return Standing.UNSAVED
