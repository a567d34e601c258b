import gc
import os
import socket
import threading
import warnings
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from celery import signals
from django.conf import settings
from django.db import connection

from voicelab.runtime.celery import PRELOADS, QUEUES, app
from voicelab.runtime.housekeeping import tidy_home
from voicelab.runtime.processes.beat import run_beat
from voicelab.storage.home import Home
from voicelab.storage.scratch import keep_temporary_files_in
from voicelab.terminal import LabCommand
from voicelab.web import health

# A call paces audio, so it gets a process to itself. `default` tasks mostly wait, for HTTP or for other tasks.
POOLS = {"calls": ("prefork", 2), "reviews": ("prefork", 1), "default": ("threads", 8)}
# A review can wait for the processor. A call cannot.
REVIEW_NICENESS = 10


class Command(LabCommand):
    help = "Run a Celery worker for one queue. A `default` worker also queues the periodic tasks."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        defaults = ", ".join(f"{queue} {concurrency}" for queue, (_pool, concurrency) in POOLS.items())
        parser.add_argument("queue", choices=QUEUES)
        parser.add_argument("--concurrency", type=int, metavar="N", help=f"tasks at once (default: {defaults})")

    def handle(self, *, queue: str, concurrency: int | None, **options: Any) -> None:
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        # Eight lines from each worker would bury what `up` prints. It gives the same warning once.
        warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
        # Given whenever the broker is lost, about a later version's default. Our tasks are safe under either.
        warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced")
        app.loader.import_default_modules()
        for module in PRELOADS[queue]:
            import_module(module)
        tidy_home()
        connection.close()
        # A full collection would otherwise stall a call, and copy the pages that a pool's processes share.
        gc.collect()
        gc.freeze()

        def on_ready(sender: Any, **details: Any) -> None:
            health.beat_heart(queue)
            sender.timer.call_repeatedly(health.HEARTBEAT_S, health.beat_heart, (queue,))
            if queue == "default":
                threading.Thread(target=run_beat, name="beat", daemon=True).start()

        def on_fork(**details: Any) -> None:
            # A pool's process can be killed while its worker lives on.
            keep_temporary_files_in(Home(settings.VOICELAB_HOME).scratch)

        signals.worker_ready.connect(on_ready, weak=False)
        signals.worker_process_init.connect(on_fork, weak=False)
        # Any receiver at all stops Celery from replacing the logging that Django has set up.
        signals.setup_logging.connect(lambda **details: None, weak=False)
        if queue == "reviews":
            os.nice(REVIEW_NICENESS)
        if queue == "calls":
            # A call leaves megabytes of audio in reference cycles, and too few objects to prompt a full collection.
            signals.task_postrun.connect(lambda **details: gc.collect(), weak=False)
        pool, default_concurrency = POOLS[queue]
        app.worker_main(
            [
                "--quiet",
                "worker",
                f"--queues={queue}",
                f"--hostname={queue}-{os.getpid()}@{socket.gethostname()}",
                f"--pool={pool}",
                f"--concurrency={concurrency or default_concurrency}",
                "--without-gossip",
                "--without-mingle",
                "--without-heartbeat",
            ]
        )
