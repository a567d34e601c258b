"""What the far ends share: one agent, whose delay is counted in the caller's samples, and a way to call it."""

import asyncio
import json
from contextlib import asynccontextmanager

import numpy as np
from aiohttp import web

from calls.audio.clock import WallClock
from calls.record.snapshot import Snapshot
from calls.scenarios.script import Script
from calls.session.runner import Runner
from calls.transports.scripted import ScriptedTransport
from tests.support.lockstep import Tape, tone
from voicelab.audio.pcm import samples, silence
from voicelab.web.network import LOOPBACK

AUDIBLE = 0.01
CALLER_HZ, AGENT_HZ = 440, 660
SECRET = "a-secret-of-thirty-two-letters-or-more"


async def until(condition, timeout_s=30):
    async with asyncio.timeout(timeout_s):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


class FarEnd:
    """Greets, and answers `delay_ms` after each sound. After `fails_at_s` of the caller's audio it does `failure`."""

    # What a caller needs, and what is refused.
    secrets = {"headers": {"Authorization": f"Bearer {SECRET}"}}
    wrong_secrets = {"headers": {"Authorization": f"Bearer not-{SECRET}"}}
    takes_keys = True

    def __init__(self, delay_ms=300, speech=None, failure=None, fails_at_s=1.0):
        self.delay_ms, self.speech = delay_ms, tone(0.5, AGENT_HZ) if speech is None else speech
        self.failure, self.fails_at_s = failure, fails_at_s
        self.keys, self.opening = "", {}
        # Sockets, dialogs, peers or rooms that are still open.
        self.open_calls = 0
        self._heard = self._reply_at = 0
        self._tasks = []

    def reply_to(self, audio):
        """What to play next, as long as what was just heard."""
        start = self._heard
        self._heard += len(audio)
        if len(audible := np.flatnonzero(np.abs(audio) > AUDIBLE)):
            self._reply_at = start + audible[-1] + samples(self.delay_ms / 1000) - len(audio)
        if self.failure and start < samples(self.fails_at_s) <= self._heard:
            self.spawn(getattr(self, self.failure)())
        at = np.arange(start, self._heard) - self._reply_at
        return np.where((at >= 0) & (at < len(self.speech)), self.speech.take(at, mode="clip"), silence(len(at)))

    def reports_for(self, opening):
        self.opening = opening
        said = {"type": "voice_said", "at_s": 0.1, "text": "Hello."}
        return [
            json.dumps({"event": "settings", "settings": json.loads(opening["voicelab_settings"]), "version": "7"}),
            json.dumps({"event": "voicelab", "events": [said]}),
        ]

    def spawn(self, work):
        self._tasks.append(asyncio.create_task(work))

    def require_secret(self, request):
        if request.headers.get("Authorization") != f"Bearer {SECRET}":
            raise web.HTTPUnauthorized

    @asynccontextmanager
    async def http_server(self, routes, tls=None):
        """Gives "://host:port", after an "s" if it has TLS."""
        app = web.Application()
        app.add_routes(routes)
        runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, LOOPBACK, 0, ssl_context=tls).start()
        try:
            yield f"{'s' if tls else ''}://{LOOPBACK}:{runner.addresses[0][1]}"
        finally:
            for task in self._tasks:
                task.cancel()
            await runner.cleanup()


class PatientClock(WallClock):
    """Real time, except that it stands still while a busy machine has yet to send what the caller said."""

    def __init__(self, engine):
        super().__init__()
        self._outbox = engine._outbox

    async def until(self, due_s):
        await super().until(due_s)
        if self._outbox.qsize() > 2:
            await until(self._outbox.empty)
            self._began += self.now_s - due_s


async def call_in_real_time(engine, *steps, clock=None, tape=None):
    """The caller says a tone for each step."""

    async def tones(script):
        return [tone(0.4 * (step.action != "press"), CALLER_HZ) for step in script.steps]

    tape = tape or Tape()
    caller = ScriptedTransport(Script(name="test", steps=steps), tones, clock or PatientClock(engine))
    tape.ended = await Runner(caller, engine, Snapshot(), tape).run()
    return tape
