import gc
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

import uvicorn
from django.conf import settings
from django.db import connection

from voicelab.runtime.housekeeping import keep_home_tidy
from voicelab.terminal import LabCommand
from voicelab.web.network import DEFAULT_PORT, LOOPBACK, port_number

MAX_SOCKET_MESSAGE_BYTES = 1024 * 1024


class Command(LabCommand):
    help = "Run one web process. `up` runs this for you."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default=LOOPBACK)
        parser.add_argument("--port", type=port_number, default=DEFAULT_PORT)
        parser.add_argument("--certificate", metavar="PEM", help="serve HTTPS with the key and chain in this file")

    def handle(self, *, host: str, port: int, certificate: str | None, **options: Any) -> None:
        if connection.vendor == "postgresql":
            # Only here: each request runs on a new thread, whereas a pool does not survive a worker's fork.
            # A short reconnect_timeout keeps the pool from backing off for minutes while the database restarts.
            pool = {"min_size": 2, "max_size": settings.DATABASE_POOL_SIZE, "timeout": 5, "reconnect_timeout": 3}
            connection.settings_dict["OPTIONS"]["pool"] = pool
        application = import_module("voicelab.asgi").application
        # What start-up made lives for ever, and a full collection would walk it for 200 ms during some request.
        gc.collect()
        gc.freeze()
        keep_home_tidy()
        uvicorn.run(
            application,
            host=host,
            port=port,
            ssl_certfile=certificate,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
