"""Keeps child processes running, and leaves none behind."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Self

logger = logging.getLogger(__name__)

WATCH_S = 0.2
LONGEST_BACKOFF_S = 30


class Child:
    """A Python module run in a process group of its own, so that its descendants can be stopped with it."""

    def __init__(
        self, name: str, arguments: Sequence[str], output: IO[str] | None = None, variables: Mapping[str, str] = {}
    ) -> None:
        self.name = name
        self._arguments = arguments
        self._output = output
        self._variables = variables
        self._process: subprocess.Popen[bytes] | None = None
        self._started_at = 0.0
        self._backoff_s = 0.0
        self.deaths = 0

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        self._started_at = time.monotonic()
        self._process = subprocess.Popen(
            # -P: a folder named `calls` or `reviews` where the user stands must not shadow ours.
            [sys.executable, "-P", "-m", "voicelab.runtime.processes.tethered", *self._arguments],
            stdin=subprocess.PIPE,
            stdout=self._output,
            stderr=self._output,
            env={**os.environ, **self._variables},
            process_group=0,
        )

    def revive(self) -> None:
        """Start again if dead: at once after a long life, and ever more slowly after short ones."""
        lived_s = time.monotonic() - self._started_at
        if self._process is not None and not self.running:
            logger.warning("The %s stopped with status %s. Starting it again.", self.name, self._process.returncode)
            self.kill()
            self.deaths += 1
            self._backoff_s = 0 if lived_s > LONGEST_BACKOFF_S else min(2 * self._backoff_s + 1, LONGEST_BACKOFF_S)
        if self._process is None and lived_s >= self._backoff_s:
            self.start()

    def send(self, number: signal.Signals) -> None:
        if self._process is not None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        if self._process is not None:
            self._process.communicate()
            self._process = None


class Supervisor:
    """A context manager that restarts dead children from a thread, and stops them all on the way out."""

    def __init__(self, grace_s: float = 4) -> None:
        self.grace_s = grace_s  # Between SIGTERM and SIGKILL.
        self.children: list[Child] = []
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    def add(self, child: Child) -> None:
        child.start()
        self.children.append(child)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        try:
            self._watcher.join()
            for child in self.children:
                child.send(signal.SIGTERM)
            deadline = time.monotonic() + self.grace_s
            while any(child.running for child in self.children) and time.monotonic() < deadline:
                time.sleep(0.02)
        finally:
            for child in self.children:
                child.kill()

    def _watch(self) -> None:
        while not self._stopping.wait(WATCH_S):
            for child in self.children:
                try:
                    child.revive()
                except OSError as error:
                    logger.error("Could not start the %s: %s", child.name, error)
