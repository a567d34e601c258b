"""Closes a socket once the session or token that opened it has lost the rights with which it was let in."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from channels.db import database_sync_to_async
from django.db import Error as DatabaseError
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import Message, Receive, Scope, Send

from voicelab.workspaces.access import ADMISSIONS, Admission

CHECK_EVERY_S = 2.0


@dataclass
class _Verdict:
    """Shared by sockets that were let in alike, so that a wall of screens asks no more often than one."""

    stands: bool = True
    asked_at_s: float = 0.0


_verdicts: WeakValueDictionary[Admission, _Verdict] = WeakValueDictionary()


def close_when_signed_out(sockets: Any) -> Any:
    """Covers every handler that calls `workspace_ids_for_scope`, which notes what it granted in the scope."""

    async def watched(scope: Scope, receive: Receive, send: Send) -> None:
        admissions: list[Admission] = []
        is_closed = False

        async def send_while_open(message: Message) -> None:
            nonlocal is_closed
            if not is_closed:
                is_closed = message["type"] == "websocket.close"
                await send(message)

        async def watch() -> None:
            await _until_one_lapses(admissions)
            with suppress(RuntimeError, OSError):  # The other side left first.
                await send_while_open({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION})

        watching = asyncio.create_task(watch())
        try:
            await sockets({**scope, ADMISSIONS: admissions}, receive, send_while_open)
        finally:
            watching.cancel()

    return watched


async def _until_one_lapses(admissions: list[Admission]) -> None:
    verdicts: dict[Admission, _Verdict] = {}
    while all(verdict.stands for verdict in verdicts.values()):
        await asyncio.sleep(CHECK_EVERY_S)
        verdicts = {admission: _verdicts.setdefault(admission, _Verdict()) for admission in admissions}
        for admission, verdict in verdicts.items():
            if time.monotonic() - verdict.asked_at_s >= CHECK_EVERY_S:
                verdict.asked_at_s = time.monotonic()
                # A call in progress outlasts a database outage.
                with suppress(DatabaseError):
                    verdict.stands = await database_sync_to_async(admission.stands, thread_sensitive=False)()
