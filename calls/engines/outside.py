"""Someone else's agent, behind any outgoing transport."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Self

import numpy as np
from django.core.exceptions import ValidationError

from calls.agents.dials import dial_for
from calls.audio.playback import Piece
from calls.engines.base import CallFault, Engine, Link
from calls.models import Agent, Call
from calls.record.events import AudioHeld, Event, Notice
from calls.record.snapshot import Snapshot
from calls.transports.lag import NOTABLE_LOCAL_LAG_S, LagWatch
from calls.transports.outgoing.base import Clear, OutgoingTransport, PlaybackMark, Received, transport_for
from voicelab.audio.pcm import Audio, level_db, samples, seconds

MOST_BUFFERED_S = 600
MOST_EVENTS = 10_000
MOST_NOTICES = 20
# On a continuous transport, a frame this quiet is skipped while playback is this far behind.
QUIET_DB = -50
BEHIND_S = 0.01
NOTABLE_CHANGE_MS = 4


class OutsideAgent(Engine):
    def __init__(self, transport: OutgoingTransport) -> None:
        self._transport = transport
        self._outbox: asyncio.Queue[Callable[[], Awaitable[None]]] = asyncio.Queue()
        # What is still to play, among the marks to return once playback reaches them.
        self._buffer: deque[Piece | PlaybackMark] = deque()
        self._buffered_samples = self._events = 0
        self._notices: set[str] = set()
        self._plays_until = self._queued_s = self._held_ms = 0.0
        self._lag = LagWatch(NOTABLE_LOCAL_LAG_S)
        self._agent_hung_up = False

    @classmethod
    def build(cls, call: Call, snapshot: Snapshot) -> Self:
        address, agent = snapshot.agent_url or "", call.agent
        if snapshot.agent and not (agent and agent.address == address):
            raise CallFault(f"The agent “{snapshot.agent}” was deleted or moved while the call waited.")
        settings = {key: setting.value for key, setting in snapshot.settings.items()}
        try:
            dial = dial_for(agent or Agent(workspace_id=call.workspace_id, address=address), str(call.pk), settings)
            return cls(transport_for(dial))
        except ValidationError as error:
            raise CallFault(" ".join(error.messages)) from error
        except ValueError as error:
            raise CallFault(str(error)) from error

    async def ring(self, link: Link) -> None:
        self._link = link
        self._transport.now_s = lambda: link.now_s
        with self._secrets_hidden():
            await self._transport.connect()

    def answer(self) -> None:
        self._link.spawn(self._send_outbox())
        self._link.spawn(self._receive())

    def hear(self, audio: Audio) -> None:
        self._outbox.put_nowait(partial(self._send_audio, audio, self._link.now_s, time.monotonic()))
        self._return_marks()
        if self._agent_hung_up and not self._buffer:
            self._link.hang_up("The agent hung up.")

    def press(self, digit: str) -> None:
        self._outbox.put_nowait(partial(self._transport.send_key, digit))

    @property
    def is_idle(self) -> bool:
        """Whether to hang up on silence is the agent's own affair."""
        return False

    async def close(self) -> None:
        await self._transport.close()

    @contextmanager
    def _secrets_hidden(self) -> Iterator[None]:
        try:
            yield
        except CallFault as fault:
            raise CallFault(self._transport.dial.secrets.hidden_in(str(fault))) from None

    async def _send_outbox(self) -> None:
        with self._secrets_hidden():
            while True:
                send = await self._outbox.get()
                await send()

    async def _send_audio(self, audio: Audio, at_s: float, queued_at: float) -> None:
        """Audio that leaves late is answered late, which must not be put down to the agent."""
        for slip in self._lag.fell_behind(at_s, at_s + time.monotonic() - queued_at):
            self._link.note(slip)
        await self._transport.send_audio(audio)

    async def _receive(self) -> None:
        with self._secrets_hidden():
            async for received in self._transport.receive():
                self._obey(received)
        self._agent_hung_up = True

    def _obey(self, received: Received) -> None:
        if isinstance(received, np.ndarray):
            self._play(received)
        elif isinstance(received, Clear):
            self._link.clear()
            self._plays_until = 0.0
        elif isinstance(received, PlaybackMark):
            self._buffer.append(received)
        elif isinstance(received, AudioHeld):
            self._note_held(received)
        else:
            self._note(received)
        self._return_marks()

    def _play(self, audio: Audio) -> None:
        if not len(audio):
            return
        if self._transport.is_continuous:
            now = time.monotonic()
            if self._plays_until - now > BEHIND_S and level_db(audio) < QUIET_DB:
                return
            self._queued_s = max(0.0, self._plays_until - now)
            self._plays_until = now + self._queued_s + seconds(audio)
        self._buffered_samples += len(audio)
        if self._buffered_samples > samples(MOST_BUFFERED_S):
            raise CallFault(f"The agent sent more than {MOST_BUFFERED_S} s of audio ahead of playback.")
        self._buffer.append(self._link.play(audio))

    def _note_held(self, by_transport: AudioHeld) -> None:
        """Together with the time that the audio then queues here."""
        held_ms = round(by_transport.held_ms + 1000 * self._queued_s)
        if abs(held_ms - self._held_ms) >= NOTABLE_CHANGE_MS:
            self._held_ms = held_ms
            self._link.note(AudioHeld(at_s=by_transport.at_s, held_ms=held_ms))

    def _note(self, event: Event) -> None:
        if isinstance(event, Notice):
            text = self._transport.dial.secrets.hidden_in(event.text)
            if text in self._notices or len(self._notices) >= MOST_NOTICES:
                return
            self._notices.add(text)
            event = Notice(at_s=event.at_s, text=text)
        self._events += 1
        if self._events > MOST_EVENTS:
            raise CallFault(f"The agent reported more than {MOST_EVENTS:,} events in one call.")
        self._link.note(event)

    def _return_marks(self) -> None:
        while self._buffer and (isinstance(first := self._buffer[0], PlaybackMark) or first.done):
            self._buffer.popleft()
            if isinstance(first, PlaybackMark):
                self._outbox.put_nowait(partial(self._transport.send_mark, first.name))
            else:
                self._buffered_samples -= len(first.audio)
