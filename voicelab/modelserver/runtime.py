"""onnxruntime sessions that share a few cores, and the handle by which their runs are cut short."""

import os
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TypeVar

import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

_USABLE_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Models this small gain nothing from more.
THREADS = min(_USABLE_CORES, 4)
_FATAL_ONLY = 4

T = TypeVar("T")
# Work done a step at a time: each step yields a result, or None if it has none yet.
Steps = Generator[T | None, None, None]


def open_session(path: Path, *, threads: int = THREADS) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    # Every run has a new shape, so a remembered allocation plan is never reused.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


class Ticket:
    """One request's claim on the processor."""

    def __init__(self) -> None:
        self.finished = False
        self._options = onnxruntime.RunOptions()
        self._options.log_severity_level = _FATAL_ONLY

    @property
    def interrupted(self) -> bool:
        return bool(self._options.terminate)

    def interrupt(self) -> None:
        """End the current run at its next operator. May be called from any thread."""
        self._options.terminate = True

    def resume(self) -> None:
        self._options.terminate = False

    def attempt(self, run: Callable[[onnxruntime.RunOptions], T]) -> T | None:
        """The result of `run`, or None if it was interrupted."""
        try:
            return run(self._options)
        except (Fail, RuntimeError):
            if self.interrupted:
                return None
            raise

    def persist(self, run: Callable[[onnxruntime.RunOptions], T]) -> Generator[None, None, T]:
        """The result of `run`, giving way and starting it again whenever it is interrupted."""
        while (result := self.attempt(run)) is None:
            yield None
        return result
