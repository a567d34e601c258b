"""Gathering a file's faults, so that its owner can mend several at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError

MAX_PROBLEMS = 20


class Problems:
    def __init__(self) -> None:
        self._messages: list[str] = []

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Note a refusal, with the place in the file that caused it, and carry on."""
        try:
            yield
        except ValidationError as error:
            self._messages += [f"{place}: {message}" for message in error.messages]
        except ValueError as error:
            self._messages.append(f"{place}: {error}")
        if len(self._messages) >= MAX_PROBLEMS:
            self._messages.append("There may be more.")
            self.raise_any()

    def raise_any(self) -> None:
        if self._messages:
            raise ValidationError([*self._messages, "Nothing was imported."])
