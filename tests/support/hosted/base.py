"""What the stand-ins for hosted platforms share: an account with one agent, its calls, and ways to misbehave."""

import hashlib
import hmac
import io
import random
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import count, pairwise

import numpy as np
import soundfile
from aiohttp import web

from tests.support.far_ends.base import SECRET
from tests.support.far_ends.sockets import SocketEnd
from tests.support.hosted.conforming import Nonconforming

AGENT_ID, AGENT_NAME = "agent-0001-front", "Front desk: main"
WEBHOOK_SECRET = "a-webhook-secret-of-some-length"
PROMPT = "You answer for a dental clinic."
LONG_AGO_S = 1_700_000_000
MODEL_MS = 250


@dataclass
class PastCall:
    id: str
    started_s: float
    is_finished: bool = True
    # None where nothing was recorded.
    audio: bytes | None = b""
    lines: list = field(default_factory=lambda: [(False, 0.0, 0.1, "Hello."), (True, 0.1, 0.2, "Hi.")])
    variables: dict = field(default_factory=dict)
    # What the platform says of each reply: the whole wait, of which its model took MODEL_MS. Nought if it timed none.
    wait_ms: float = 0
    # When each was called, and its name. Only the stand-in for Vapi reports them.
    tools: list = field(default_factory=list)

    @property
    def timed_replies(self):
        return sum(asked[0] and not answer[0] for asked, answer in pairwise(self.lines)) if self.wait_ms else 0


def short_wav(seed):
    file = io.BytesIO()
    soundfile.write(file, np.random.default_rng(seed).uniform(-0.01, 0.01, (2000, 2)), 8000, format="WAV")
    return file.getvalue()


def signature(secret, message):
    return hmac.new(secret.encode(), message, hashlib.sha256).hexdigest()


def merged(document, changes):
    return document | {
        name: merged(document.get(name) or {}, value) if isinstance(value, dict) else value
        for name, value in changes.items()
    }


class HostedEnd(SocketEnd):
    """A subclass gives `platform`, `routes`, `key_of`, `settings`, `edit` and `webhook`."""

    takes_keys = False

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.calls, self.asked, self._links, self._numbers = {}, Counter(), {}, count(1)
        # With a `random.Random`, it throttles, fails, reorders, repeats and lets links expire.
        self.chaos = None
        # Takes a request, and gives an answer to send in place of the real one, or None.
        self.interfere = lambda request: None
        self.keys_seen_by_storage = 0
        # The settings and the variables of the latest test call.
        self.call_settings, self.variables = {}, {}
        self.key = SECRET

    @property
    def secrets(self):
        return {"api_key": SECRET, "api_address": self.address}

    @property
    def wrong_secrets(self):
        return self.secrets | {"api_key": f"not-{SECRET}"}

    @property
    def leftovers(self):
        """What was made for a test call and is still there."""
        return []

    def add_calls(self, number, *, ago_s=3600, apart_s=1.0, **fields):
        added = [
            PastCall(f"call-{next(self._numbers):08}", round(time.time()) - ago_s - apart_s * index, **fields)
            for index in range(number)
        ]
        self.calls |= {call.id: call for call in added}
        return added

    def add_test_call(self):
        [self.test_call] = self.add_calls(1, ago_s=0, variables=self.variables)
        return self.test_call

    def misbehave(self, seed=1):
        self.chaos = random.Random(seed)

    @asynccontextmanager
    async def serving(self, tls=None):
        routes = [web.route(method, path, self._guarded(handle)) for method, path, handle in self.routes()]
        storage = [web.get("/{link}", self._stored), web.get("/socket/{link}", self._converse)]
        async with self.http_server(routes, tls) as api, self.http_server(storage, tls) as other:
            self.address, self._storage = f"http{api}", other
            yield f"{self.platform}:{AGENT_ID}"

    def _guarded(self, handle):
        async def guarded(request):
            self.asked[handle.__name__] += 1
            if self.key_of(request) != self.key:
                return web.json_response({"message": f"Invalid key {self.key_of(request)}"}, status=401)
            if (instead := self.interfere(request)) is not None:
                return instead
            if self._by_chance(0.1):
                return web.Response(status=429, headers={"Retry-After": self.chaos.choice(["0", "30"])})
            if self._by_chance(0.1):
                return web.Response(status=self.chaos.choice([500, 502, 503]), text="<html>Bad gateway</html>")
            try:
                answer = handle(
                    await request.json() if request.can_read_body else {}, request.query, **request.match_info
                )
            except Nonconforming as fault:
                return web.json_response({"message": str(fault)}, status=400)
            return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)

        return guarded

    def _by_chance(self, share):
        return self.chaos is not None and self.chaos.random() < share

    def found(self, among, key):
        if key not in among:
            raise web.HTTPNotFound
        return among[key]

    def page_of(self, calls, cursor, size):
        """Its calls, and the next cursor. Misbehaving, a page is shuffled and may repeat a call."""
        if cursor and not cursor.startswith("at-"):
            raise web.HTTPBadRequest(text="The cursor has expired.")
        start = int((cursor or "at-0").removeprefix("at-"))
        page = calls[max(0, start - self._by_chance(0.5)) : start + size]
        return self.shuffled(page), f"at-{start + size}" if start + size < len(calls) else None

    def shuffled(self, page):
        return self.chaos.sample(page, len(page)) if self.chaos else page

    def audio_of(self, call):
        if call.audio is None or not call.is_finished:
            raise web.HTTPNotFound
        return call.audio or short_wav(int(call.id[-8:]))

    def link_to(self, call):
        """On another origin, and good for one download."""
        link = f"link-{next(self._numbers)}"
        if not self._by_chance(0.2):
            self._links[link] = call
        return f"http{self._storage}/{link}?signature=s1gn3d"

    def socket_link(self):
        self._links[link := f"socket-{next(self._numbers)}"] = None
        return f"ws{self._storage}/socket/{link}?signature=s1gn3d"

    async def _stored(self, request):
        self.require_secret(request)
        return web.Response(body=self.audio_of(self._call_linked))

    def require_secret(self, request):
        self.keys_seen_by_storage += SECRET in f"{request.headers} {request.url}"
        with suppress(KeyError):
            self._call_linked = self._links.pop(request.match_info["link"])
            if request.query.get("signature") == "s1gn3d":
                return
        raise web.HTTPForbidden(text="Request has expired")
