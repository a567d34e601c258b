"""Grows the Lab to each size in turn, and measures it there."""

import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchmarks.scale.browsing import FEWEST_RUNS, Browsing
from benchmarks.scale.jobs import Jobs
from benchmarks.scale.results import Results
from calls.models import Call
from tests.support.lab import Lab
from tests.support.scale.filling import grow, settle
from tests.support.scale.subjects import Subjects
from tests.support.servers import answers
from tests.support.waiting import wait_until
from voicelab.runtime.celery import QUEUES
from voicelab.runtime.first_run import prepare_home
from voicelab.runtime.processes.locks import try_to_own
from voicelab.storage.home import Home
from voicelab.web import health


def measure(lab: Lab, new_database: Callable[[], dict[str, str]], options: Namespace) -> Results:
    results = Results()
    prepare_home()
    sizes = [size for size in sorted(options.sizes) if Call.objects.count() < 2 * size]
    if not sizes:
        sys.exit("The kept Lab has outgrown every size that was asked for.")
    with _seeming_whole(lab), lab.running("web", "--port", lab.port):
        wait_until(lambda: answers(f"{lab.url}/healthz/live"), "the web process")
        for size in sizes:
            with _step(f"Filling to {size:,} calls"):
                grow(size, options.seed)
                subjects = Subjects()
                settle()
            runs = options.runs if size == sizes[-1] else FEWEST_RUNS
            browsing = Browsing(lab.url, subjects, results, size, runs, options.only)
            jobs = Jobs(lab, subjects, results, size, options.only)
            with _step("Reading"):
                browsing.time_reads()
            with _step("Running tasks and commands"):
                jobs.time_tasks()
                jobs.time_commands(new_database, with_backup=size <= options.backup_up_to)
            with _step("Writing"):
                browsing.time_writes()
            subjects.clear_away()
    return results


@contextmanager
def _step(name: str) -> Iterator[None]:
    print(name, end=": ", file=sys.stderr, flush=True)
    started_s = time.perf_counter()
    yield
    print(f"{time.perf_counter() - started_s:.0f} s", file=sys.stderr)


@contextmanager
def _seeming_whole(lab: Lab) -> Iterator[None]:
    """A worker would dial the calls that are placed, so none runs. Heartbeats keep commands from starting one."""
    stop = threading.Event()

    def beat() -> None:
        while not stop.is_set():
            for queue in QUEUES:
                health.beat_heart(queue)
            stop.wait(health.HEARTBEAT_S)

    with try_to_own(Home(lab.home), "the benchmark"):
        (heart := threading.Thread(target=beat)).start()
        try:
            yield
        finally:
            stop.set()
            heart.join()
