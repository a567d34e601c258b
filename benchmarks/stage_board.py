"""Mark to screen: from `Marks.enter` in one process until a socket of a real web process receives that stage.

    python -m benchmarks.stage_board                 # embedded
    python -m benchmarks.stage_board --distributed   # starts PostgreSQL and Redis on loopback

Publisher, web process and watchers share this machine, and so one monotonic clock.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from uuid import uuid4

import django
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from tests.support.backends import Postgres, Redis
from tests.support.waiting import wait_until
from voicelab.web.network import LOOPBACK, free_port, is_listening

# One turn: each stage, and the seconds from the first.
TURN = {"received": 0, "preparing": 0, "memory": 0, "model": 0.04, "writing": 0.3, "done": 1.0}


class Screen(asyncio.Protocol):
    """Stamps bytes as they arrive and parses them afterwards, so that no screen waits for another."""

    def __init__(self, url, token):
        self.protocol = ClientProtocol(parse_uri(url))
        self.token = token
        self.arrivals = []

    def connection_made(self, transport):
        request = self.protocol.connect()
        request.headers["Authorization"] = f"Bearer {self.token}"
        self.protocol.send_request(request)
        transport.writelines(self.protocol.data_to_send())

    def data_received(self, data):
        self.arrivals.append((time.monotonic(), data))

    def first_seen(self):
        seen = {}
        for at, data in self.arrivals:
            self.protocol.receive_data(data)
            for event in self.protocol.events_received():
                if isinstance(event, Frame) and event.opcode is Opcode.TEXT:
                    entry = json.loads(event.data)
                    for stage in entry["entered"]:
                        seen.setdefault((entry["request_id"], stage), at)
        return seen


def publish_turns(workspace_id, conversations, turns_per_s, seconds):
    """Runs in a process of its own. Returns when each stage was marked, by conversation."""
    django.setup()
    from calls.assistant.board.publishing import written
    from calls.assistant.stages import Stage, TurnScope
    from calls.assistant.turn.marks import Marks

    # A worker has long since made its first connections.
    Marks(TurnScope(workspace_id, conversations[0])).finish()
    written().result()
    time.sleep(0.3)
    chance = random.Random(1)
    turns = [
        Marks(TurnScope(workspace_id, conversations[number % len(conversations)]))
        for number in range(int(turns_per_s * seconds))
    ]
    # Scattered, except that one conversation's turns never overlap.
    jitter_s = min(1, len(conversations) / turns_per_s - TURN["done"]) * 0.9
    starts = [number / turns_per_s + chance.uniform(0, jitter_s) for number in range(len(turns))]
    steps = [
        (start + at, marks, stage) for start, marks in zip(starts, turns, strict=True) for stage, at in TURN.items()
    ]
    began = time.monotonic()
    for at, marks, stage in sorted(steps, key=lambda step: step[0]):
        if (wait_s := began + at - time.monotonic()) > 0:
            time.sleep(wait_s)
        marks.enter(Stage(stage))
    written().result()
    marked = {conversation: {} for conversation in conversations}
    for marks in turns:
        marked[marks.scope.conversation_id] |= {
            (str(marks.request_id), stage): at for stage, at in marks.entered.items()
        }
    return marked


async def measure(port, token, watchers, publisher_arguments):
    conversations = publisher_arguments[1]
    loop = asyncio.get_running_loop()
    screens, transports = [], []
    for number in range(watchers):
        conversation = conversations[number % len(conversations)]
        screen = Screen(f"ws://{LOOPBACK}:{port}/ws/stages/{conversation}/", token)
        transport, _ = await loop.create_connection(lambda screen=screen: screen, LOOPBACK, port)
        screens.append((conversation, screen))
        transports.append(transport)
    while not all(any(b'"seq"' in data for _, data in screen.arrivals) for _, screen in screens):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        marked = await asyncio.to_thread(pool.apply, publish_turns, publisher_arguments)
    await asyncio.sleep(0.5)
    for transport in transports:
        transport.close()
    delays_ms = []
    for conversation, screen in screens:
        seen = screen.first_seen()
        delays_ms += [(seen[mark] - at) * 1000 for mark, at in marked[conversation].items()]
    return delays_ms


def prepare_lab():
    django.setup()
    from django.contrib.auth.models import User
    from django.core.management import call_command

    from voicelab.workspaces.founding import create_workspace
    from voicelab.workspaces.tokens import issue_token

    call_command("migrate", verbosity=0)
    workspace = create_workspace("Benchmark")
    return workspace, issue_token(workspace, User.objects.create_superuser("benchmark"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--distributed", action="store_true")
    parser.add_argument("--watchers", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(VOICELAB_HOME=home, SECRET_KEY=uuid4().hex, DJANGO_SETTINGS_MODULE="voicelab.settings")
        for name, server in {"DATABASE_URL": Postgres, "REDIS_URL": Redis}.items():
            os.environ.pop(name, None)
            if options.distributed:
                os.environ[name] = stack.enter_context(server()).new_url()
        workspace, token = prepare_lab()
        port = free_port()
        web = stack.enter_context(subprocess.Popen([sys.executable, "-m", "voicelab", "web", "--port", str(port)]))
        stack.callback(web.terminate)
        wait_until(lambda: is_listening(LOOPBACK, port), "the web process")
        for count, turns_per_s in ((options.watchers, 20), (1, 0.8)):
            conversations = [workspace.conversation_set.create(id=uuid4(), kind="chat").pk for _ in range(count)]
            arguments = (workspace.pk, conversations, turns_per_s, options.seconds)
            delays_ms = asyncio.run(measure(port, token, options.watchers, arguments))
            print(
                f"{options.watchers} watchers on {count} conversation(s), {turns_per_s * len(TURN):g} marks/s: "
                f"median {statistics.median(delays_ms):.1f} ms, p95 {statistics.quantiles(delays_ms, n=20)[-1]:.1f} ms "
                f"({len(delays_ms)} deliveries)"
            )


if __name__ == "__main__":
    main()
