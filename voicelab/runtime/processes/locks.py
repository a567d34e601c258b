"""Who runs a home's processes, and who is relying on them. The kernel frees these locks when their holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from voicelab.storage.home import Home, read_note


@contextmanager
def try_to_own(home: Home, description: str) -> Iterator[bool]:
    """Give True to the one process that may start this home's children."""
    with (home.run / "owner.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            owned = False
        else:
            owned = True
            lock.truncate(0)
            print(f"{description} (process {os.getpid()})", file=lock, flush=True)
        yield owned


def owner_of(home: Home) -> str:
    return read_note(home.run / "owner.lock")


class Guests:
    """The commands that are using a home's processes. A context manager that counts this one among them."""

    def __init__(self, home: Home) -> None:
        self._path = home.run / "guests.lock"

    def __enter__(self) -> "Guests":
        self._lock = self._path.open("a")
        fcntl.flock(self._lock, fcntl.LOCK_SH)
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.close()

    def wait_for_the_others(self) -> None:
        """Return once the others have left. Newcomers then wait outside until this one leaves too."""
        fcntl.flock(self._lock, fcntl.LOCK_EX)
