"""Whether each part of the Lab is working."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from http.client import HTTPException
from urllib.request import ProxyHandler, build_opener

from django.conf import settings
from django.core.cache import caches
from django.db import Error as DatabaseError
from django.db import connection
from redis import RedisError

from voicelab.runtime.celery import QUEUES
from voicelab.storage.home import Home
from voicelab.storage.secrets import key_fingerprints

logger = logging.getLogger(__name__)

HEARTBEAT_S = 2
HEARTBEAT_LIFE_S = 10


def beat_heart(queue: str) -> None:
    """Say that a worker is taking tasks from this queue."""
    try:
        caches["shared"].set(f"worker:{queue}", key_fingerprints()[0], HEARTBEAT_LIFE_S)
    except (OSError, RedisError) as error:
        logger.warning("The %s worker could not report that it is alive: %s", queue, error)


def forget_heartbeats() -> None:
    caches["shared"].delete_many([f"worker:{queue}" for queue in QUEUES])


def _has_worker(queue: str) -> bool:
    return bool(caches["shared"].get(f"worker:{queue}"))


def _workers_share_the_secret_key() -> bool:
    """A worker with a key of its own could read none of the keys saved through this process."""
    fingerprints = caches["shared"].get_many([f"worker:{queue}" for queue in QUEUES]).values()
    return set(fingerprints) <= set(key_fingerprints())


def _database_answers() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
        return cursor.fetchone() is not None


def _broker_answers() -> bool:
    # The shared cache lives where the queues do: in Redis, or in the home.
    caches["shared"].set("probe", True)
    return True


def _model_server_answers() -> bool:
    url = f"{settings.MODEL_SERVER_URL.rstrip('/').removesuffix('/v1')}/health"
    with build_opener(ProxyHandler({})).open(url, timeout=3) as response:
        return bool(response.status == 200)


CHECKS: dict[str, Callable[[], bool]] = {
    "database": _database_answers,
    "broker": _broker_answers,
    "model_server": _model_server_answers,
    **{f"{queue}_worker": partial(_has_worker, queue) for queue in QUEUES},
    "same_secret_key": _workers_share_the_secret_key,
    "first_data": lambda: not Home(settings.VOICELAB_HOME).starting_file.exists(),
}


def passes(name: str) -> bool:
    try:
        return CHECKS[name]()
    except (OSError, HTTPException, DatabaseError, RedisError):
        return False


def failing(names: Iterable[str] = CHECKS) -> list[str]:
    return [name for name in names if not passes(name)]
