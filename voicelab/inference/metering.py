"""Counting what is sent to model servers, whether or not anybody comes to hear the result."""

from collections.abc import Callable

# Given counts under the names of a usage event's fields.
Meter = Callable[[dict[str, int]], None]


def unmetered(counts: dict[str, int]) -> None:
    """Outside a call, there is no record to count them on."""
