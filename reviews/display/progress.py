"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class Progress(ExitStack):
    def __init__(self, total: int, unit: str, doing: str = "Reviewing") -> None:
        super().__init__()
        self._bar = None
        if sys.stderr.isatty():
            # The models' downloads draw theirs with tqdm too, so they stack under this one.
            from tqdm import tqdm

            self._bar = self.enter_context(tqdm(total=total, desc=doing, unit=unit, leave=False))

    def count(self) -> None:
        if self._bar is not None:
            self._bar.update()

    @contextmanager
    def step(self) -> Iterator[None]:
        """Makes way for what is printed about one item, and counts it."""
        if self._bar is None:
            yield
            return
        self._bar.update()
        with self._bar.external_write_mode():
            yield
