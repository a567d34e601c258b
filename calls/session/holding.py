"""Holds a running call on any transport, with the engine that its snapshot names, and closes its record."""

import asyncio
import logging
from functools import partial

from django.utils.module_loading import import_string

from calls.engines.base import CallFault, Engine
from calls.models import Call
from calls.record.journal import Journal
from calls.record.records import outcome_of
from calls.record.snapshot import Snapshot
from calls.session.runner import Runner
from calls.transports.base import Transport

logger = logging.getLogger(__name__)

# By name, so that a call loads only its own engine's SDK.
ENGINES = {
    "cascade": "calls.engines.cascade.engine.CascadeEngine",
    "openai_realtime": "calls.engines.speech_to_speech.openai_realtime.OpenAIRealtime",
    "gemini_live": "calls.engines.speech_to_speech.gemini_live.GeminiLive",
    "outside": "calls.engines.outside.OutsideAgent",
}


def build_engine(call: Call, snapshot: Snapshot) -> Engine:
    engine: type[Engine] = import_string(ENGINES[snapshot.engine or ""])
    return engine.build(call, snapshot)


async def hold_call(call: Call, transport: Transport) -> None:
    """However it ends, the call keeps its audio so far and the reason."""
    snapshot, journal = call.read_snapshot(), Journal(call)
    status, failure = Call.Status.INTERRUPTED, "The Lab was stopped during the call."
    try:
        engine = await journal.database.run(partial(build_engine, call, snapshot))
    except Exception as error:
        if not isinstance(error, CallFault):
            logger.exception("The engine of call %s could not be built", call.pk)
        await journal.finish(Call.Status.FAILED, f"The engine could not start: {error}")
        await transport.close()
        return
    runner = Runner(transport, engine, snapshot, journal)
    runner.spawn(journal.keep(runner.end))
    try:
        status, failure = outcome_of(await runner.run())
    finally:
        await asyncio.shield(journal.finish(status, failure))
