"""The web process keeps each workspace's model services, so that no turn pays for connecting or for an index."""

import asyncio

from calls.assistant.services import ModelServices
from voicelab.inference.servers import Endpoints
from voicelab.runtime.database_thread import from_database

# Services that an edit has replaced stay open at least this long, for the turns that are still using them.
RETIRE_AFTER_S = 600

_kept: dict[tuple[asyncio.AbstractEventLoop, int], ModelServices] = {}
_keepers: set[asyncio.Task[None]] = set()


async def services_for(workspace_id: int, endpoints: Endpoints) -> ModelServices:
    key = (asyncio.get_running_loop(), workspace_id)
    if key not in _kept or _kept[key].endpoints != endpoints:
        built = await from_database(lambda: ModelServices(workspace_id))
        _kept[key] = built
        keeper = asyncio.create_task(_close_when_unused(key, built))
        _keepers.add(keeper)
        keeper.add_done_callback(_keepers.discard)
    return _kept[key]


async def _close_when_unused(key: tuple[asyncio.AbstractEventLoop, int], services: ModelServices) -> None:
    """Or when the loop ends, which cancels this."""
    try:
        while _kept.get(key) is services:  # noqa: ASYNC110
            await asyncio.sleep(RETIRE_AFTER_S)
        await asyncio.sleep(RETIRE_AFTER_S)
    finally:
        if _kept.get(key) is services:
            del _kept[key]
        await services.aclose()
