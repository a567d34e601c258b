"""Tests the connection to an agent: a moment's silent call, of which nothing is kept."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from pydantic import JsonValue

from calls.audio.clock import WallClock
from calls.engines.base import CallFault
from calls.record.events import SettingsExchanged
from calls.transports.outgoing.base import Dial, OutgoingTransport, transport_for
from voicelab.audio.pcm import FRAME_S, FRAME_SAMPLES, level_db, silence

LISTEN_S = 3
ANSWER_TIMEOUT_S = 25
AUDIBLE_DB = -50


@dataclass
class Probed:
    heard_audio: bool = False
    # What the agent said of itself, if anything.
    settings: dict[str, JsonValue] = field(default_factory=dict)
    version: str | None = None
    platform: str | None = None


async def probe(dial: Dial, listen_s: float = LISTEN_S) -> Probed:
    """Raises CallFault, naming the cause."""
    try:
        transport = transport_for(dial)
    except ValueError as error:
        raise CallFault(str(error)) from error
    try:
        await asyncio.wait_for(transport.connect(), ANSWER_TIMEOUT_S)
        return await _listen(transport, listen_s)
    except TimeoutError as error:
        raise CallFault(f"The agent did not answer within {ANSWER_TIMEOUT_S} s.") from error
    except CallFault as fault:
        raise CallFault(dial.secrets.hidden_in(str(fault))) from None
    finally:
        await transport.close()


async def _listen(transport: OutgoingTransport, listen_s: float) -> Probed:
    probed, sending = Probed(), asyncio.create_task(_send_silence(transport))
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(listen_s):
                async for received in transport.receive():
                    if isinstance(received, np.ndarray):
                        probed.heard_audio |= level_db(received) > AUDIBLE_DB
                    elif isinstance(received, SettingsExchanged) and received.side == "confirmed":
                        probed.settings |= received.settings
                        probed.version, probed.platform = received.version, received.platform
            if not probed.heard_audio:
                raise CallFault("The agent answered, and hung up without a sound. Check its secrets and its own log.")
    finally:
        sending.cancel()
        await asyncio.gather(sending, return_exceptions=True)
    return probed


async def _send_silence(transport: OutgoingTransport) -> None:
    clock = WallClock()
    clock.start()
    for frames in count(1):
        await clock.until(frames * FRAME_S)
        await transport.send_audio(silence(FRAME_SAMPLES))
