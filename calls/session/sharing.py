"""Holds a scripted call. Calls of a run to an outside agent cost the Lab little, so one process holds several."""

import asyncio
import logging
from functools import partial
from uuid import UUID

import uvloop
from django.db import connections

from calls.models import Call
from calls.record.records import claim_call
from calls.scenarios.rehearsal import rehearse, scripted_transport
from calls.scenarios.script import Script
from calls.session.dialling import waiting_calls
from calls.session.holding import hold_call
from calls.transports.base import Transport
from voicelab.audio.pcm import Audio
from voicelab.inference.servers import Endpoints
from voicelab.runtime.database_thread import DatabaseThread

logger = logging.getLogger(__name__)

MOST_CALLS_A_PROCESS = 10
# Calls start this far apart, so that they do not all connect, speak and end at the same moments.
APART_S = 0.2


class _Rehearsals:
    """Makes each script's speech once for all the calls that play it, and lets them go one at a time."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._made: dict[str, list[Audio]] = {}

    async def __call__(self, endpoints: Endpoints, script: Script) -> list[Audio]:
        async with self._turn:
            if (key := script.model_dump_json(exclude={"repetition"})) in self._made:
                await asyncio.sleep(APART_S)
            else:
                latest = list(self._made.items())[1 - MOST_CALLS_A_PROCESS :]
                self._made = {**dict(latest), key: await rehearse(endpoints, script)}
            return self._made[key]


def hold_scripted_call(call_id: UUID | str) -> None:
    if call := claim_call(call_id):
        rehearsals = _Rehearsals()
        transport = scripted_transport(call, rehearsals)
        # The call has threads of its own for the database, and PostgreSQL counts an idle connection too.
        connections.close_all()
        uvloop.run(_hold_with_others(call, transport, rehearsals) if call.side_by_side else hold_call(call, transport))


async def _hold_with_others(call: Call, transport: Transport, rehearsals: _Rehearsals) -> None:
    database, claim_next = DatabaseThread("sharing"), partial(_claim_next, rehearsals)
    held = {asyncio.create_task(hold_call(call, transport))}
    try:
        while held:
            ended, held = await asyncio.wait(held, timeout=APART_S)
            for task in ended:
                if error := task.exception():
                    logger.error("A call failed unexpectedly", exc_info=error)
            if 0 < len(held) < MOST_CALLS_A_PROCESS and (claimed := await database.run(claim_next)):
                held.add(asyncio.create_task(hold_call(*claimed)))
    finally:
        await database.aclose()


def _claim_next(rehearsals: _Rehearsals) -> tuple[Call, Transport] | None:
    """Only from the head of the line, so that a call which needs a process to itself soon gets one."""
    try:
        head = waiting_calls().order_by("created_at").values_list("pk", "side_by_side").first()
        call = claim_call(head[0]) if head and head[1] else None
        return (call, scripted_transport(call, rehearsals)) if call else None
    except Exception:
        # The calls already held must go on. The sweeper closes one that was claimed.
        logger.exception("No further call could be taken")
        connections.close_all()
        return None
