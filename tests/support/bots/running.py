"""Starts a bot in the plug-in's own environment, which uv makes the first time."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tests.support.servers import answers
from tests.support.threads import in_thread
from tests.support.waiting import wait_until
from voicelab.modelserver.catalog import DEFAULT_MODELS, DEFAULT_VOICE
from voicelab.web.network import LOOPBACK, free_port

PLUGIN = Path(__file__).parents[3] / "plugin"
STARTS_WITHIN_S = 240
REPLIES = (
    "A full service covers the brakes, the gears and the chain, and we give everything a thorough clean as well.",
    "We open at nine in the morning and close at six in the evening, on every day of the week except Sunday.",
    "Most jobs cost between forty and ninety dollars, and they are usually finished within two working days.",
    "Anything that you bring back unused within thirty days is refunded in full, as long as you kept the receipt.",
    "You can pay by card, with cash or from your phone, whichever is easiest for you when you come to collect.",
    "The shop is on Mill Street, just opposite the public library, and there is free parking behind the building.",
    "Saturday tends to be our busiest time, so it is a good idea to book a few days ahead if you possibly can.",
    "One of our mechanics will look it over first and ring you with an estimate before starting on any work.",
    "Spare parts normally arrive the next afternoon, although unusual sizes sometimes take up to a week longer.",
    "If anything else comes to mind later, just give us another call and somebody here will be glad to help.",
)


@dataclass(frozen=True)
class BotConfig:
    # Its /v1 address.
    model_server: str
    silence_s: float = 0.5
    # Pipecat's own default, in place of the silence window.
    smart_turn: bool = False
    has_plugin: bool = True
    greeting: str = "Hello, how can I help?"
    instructions: str = "You answer a shop's phone. Reply in one short sentence."
    # `replies` in turn, in place of the chat model. The LiveKit bot is always so.
    is_scripted: bool = False
    # Transcripts while the caller is still speaking, as a streaming service gives them.
    has_interims: bool = False
    replies: tuple = REPLIES
    temperature: float = 0
    max_reply_tokens: int = 20
    voice: str = DEFAULT_VOICE
    models: dict = field(default_factory=DEFAULT_MODELS.copy)
    # For the plug-in: VOICELAB_URL, VOICELAB_TOKEN, VOICELAB_AGENT, VOICELAB_VERSION.
    variables: dict = field(default_factory=lambda: {"VOICELAB_TRUST_CALLERS": "1"})


@contextmanager
def _running(name, config, *arguments, **variables):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("VOICELAB_", "VIRTUAL_ENV"))}
    subprocess.run(["uv", "sync", "-q", "--frozen", "--python", sys.executable], cwd=PLUGIN, env=inherited, check=True)
    environment = {**inherited, **config.variables, **variables, "BOT_CONFIG": json.dumps(asdict(config))}
    command = [PLUGIN / ".venv/bin/python", Path(__file__).with_name(name), *arguments]
    with subprocess.Popen(command, env=environment, start_new_session=True) as bot:
        try:
            yield bot
        finally:
            with suppress(ProcessLookupError):
                os.killpg(bot.pid, signal.SIGKILL)


@contextmanager
def pipecat_bot(config):
    """Gives its address on each transport."""
    port = free_port()
    host = f"{LOOPBACK}:{port}"
    with _running("pipecat_bot.py", config, str(port)) as bot:
        wait_until(lambda: bot.poll() is not None or answers(f"http://{host}/health"), "Pipecat", STARTS_WITHIN_S)
        assert bot.poll() is None, "the bot stopped as it started"
        yield {
            "media_streams": f"ws://{host}/ws",
            "pipecat_websocket": f"pipecat+ws://{host}/ws-client",
            "small_webrtc": f"pipecat+http://{host}/api/offer",
        }


@contextmanager
def livekit_bot(config):
    """A real worker on a stand-in server. Gives its address, and the variables that let a Lab call it."""
    from tests.support.far_ends.livekit_server import KEY, SECRET, LiveKitServer

    server = LiveKitServer()
    with in_thread(server):
        keys = {"LIVEKIT_URL": server.url, "LIVEKIT_API_KEY": KEY, "LIVEKIT_API_SECRET": SECRET}
        with _running("livekit_bot.py", config, **keys) as bot:
            wait_until(lambda: bot.poll() is not None or server.worker is not None, "LiveKit", STARTS_WITHIN_S)
            assert bot.poll() is None, "the worker stopped as it started"
            yield f"livekit+{server.url}/{server.agent_name}", keys
