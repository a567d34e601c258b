"""The model server and the workers of one home, started together."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from django.conf import settings
from django.core.management import CommandError
from redis import RedisError

from voicelab.modelserver.errors import ModelUnavailable
from voicelab.modelserver.store import ensure_models
from voicelab.runtime.celery import QUEUES
from voicelab.runtime.first_run import prepare_home
from voicelab.runtime.processes.supervisor import Child, Supervisor
from voicelab.storage.embedded_database import scrub
from voicelab.storage.home import Home
from voicelab.web import health
from voicelab.web.network import LOOPBACK, free_port, is_listening

START_TIMEOUT_S = 300
DEATHS_ALLOWED_AT_START = 2
POLL_S = 0.05
SERVICE_CHECKS = [name for name in health.CHECKS if name != "first_data"]


@contextmanager
def supervised_services(home: Home, output: IO[str]) -> Iterator[Supervisor]:
    """Start them without waiting for them. The Lab counts as starting until `home.starting_file` is removed."""
    home.starting_file.touch()
    home.model_server_file.unlink(missing_ok=True)
    try:
        with Supervisor() as supervisor:
            if not settings.MODEL_SERVER_IS_EXTERNAL:
                _start_model_server(home, supervisor, output)
            prepare_home()
            scrub(any_size=True)
            _require_broker()
            health.forget_heartbeats()
            for queue in QUEUES:
                supervisor.add(Child(f"{queue} worker", ["voicelab", "worker", queue], output))
            yield supervisor
    finally:
        home.model_server_file.unlink(missing_ok=True)
        home.starting_file.unlink(missing_ok=True)


def _require_broker() -> None:
    try:
        health.CHECKS["broker"]()
    except (OSError, RedisError) as error:
        raise CommandError(f"Cannot reach the broker. Check that Redis is running, and REDIS_URL: {error}") from error


def _start_model_server(home: Home, supervisor: Supervisor, output: IO[str]) -> None:
    try:
        ensure_models()
    except ModelUnavailable as error:
        raise CommandError(str(error)) from error
    port = free_port()
    settings.MODEL_SERVER_URL = f"http://{LOOPBACK}:{port}/v1"
    home.model_server_file.write_text(settings.MODEL_SERVER_URL)
    supervisor.add(Child("model server", ["voicelab.modelserver", "--port", str(port)], output))


def wait_for(
    supervisor: Supervisor, checks: Iterable[str], log_place: str, listeners: Sequence[tuple[str, int]] = ()
) -> None:
    """Return once these health checks pass and these addresses accept connections, or say which part will not start."""
    deadline = time.monotonic() + START_TIMEOUT_S
    while (checks := health.failing(checks)) or not all(is_listening(*address) for address in listeners):
        for child in supervisor.children:
            if child.deaths > DEATHS_ALLOWED_AT_START:
                raise CommandError(f"The {child.name} keeps stopping as it starts. Its errors are {log_place}.")
        if "model_server" in checks and settings.MODEL_SERVER_IS_EXTERNAL:
            raise CommandError(
                f"No model server answers at {settings.MODEL_SERVER_URL}. "
                "Start it, or unset MODEL_SERVER_URL to have one started for you."
            )
        if time.monotonic() > deadline:
            raise CommandError(
                f"Still waiting for {', '.join(checks) or 'the web server'}. Any errors are {log_place}."
            )
        time.sleep(POLL_S)
